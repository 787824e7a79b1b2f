#!/usr/bin/env python3
"""Works the queue "emails", up to ten jobs at a time."""

import json
import os
import sys
import time
from urllib.request import Request, urlopen

URL = os.environ.get("API_URL", "http://localhost:8080")
HEADERS = {"Authorization": "Bearer " + os.environ.get("API_KEY", "")}


def post(path: str, **fields: object) -> bytes:
    with urlopen(Request(f"{URL}/v1{path}", json.dumps(fields).encode(), HEADERS), timeout=30) as answer:
        return answer.read()


def send(email: dict[str, str], key: str) -> str:
    # A job can come twice. A mail service that is given the key drops the repeat.
    print("Sending to", email["to"], "with the key", key, flush=True)
    return "sent by python"


while True:
    try:
        for job in json.loads(post("/queues/emails/claims", max=10, wait="20s"))["jobs"]:
            try:
                action, outcome = "complete", {"result": send(job["payload"], job["idempotencyKey"])}
            except Exception as error:
                action, outcome = "fail", {"error": {"type": type(error).__name__, "message": str(error)}}
            post(f"/jobs/{job['id']}/{action}", receipt=job["receipt"], **outcome)
    except OSError as trouble:
        # Jobs that it still holds come back when their visibility lapses.
        print(trouble, file=sys.stderr)
        time.sleep(2)
