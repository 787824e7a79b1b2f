#!/usr/bin/env python3
"""Enqueues its argument, which is JSON, and prints the job once it has finished."""

import json
import os
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

URL = os.environ.get("API_URL", "http://localhost:8080")
HEADERS = {"Authorization": "Bearer " + os.environ.get("API_KEY", "")}

try:
    body = json.dumps({"payload": json.loads(sys.argv[1])}).encode()
    created = json.load(urlopen(Request(f"{URL}/v1/queues/emails/jobs", body, HEADERS)))
    print(urlopen(Request(f"{URL}/v1/jobs/{created['id']}?wait=30s", headers=HEADERS)).read().decode())
except HTTPError as refusal:
    sys.exit(refusal.read().decode())
