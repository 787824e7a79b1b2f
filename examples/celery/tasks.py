"""A Celery application whose broker is Rowcall.

Start a worker with `celery --app tasks worker`, and send it a task with `celery --app tasks call tasks.greet --args '["Ada"]'`.
"""

import os
from urllib.parse import quote, urlsplit

from celery import Celery

api = urlsplit(os.environ.get("API_URL", "http://localhost:8080"))
key_name = quote(os.environ.get("API_KEY_NAME", "any"), safe="")
secret = quote(os.environ.get("API_KEY", "any"), safe="")

app = Celery("tasks", broker=f"sqs://{key_name}:{secret}@{api.netloc}")
app.conf.broker_transport_options = {"region": "us-east-1", "is_secure": api.scheme == "https"}


@app.task
def greet(name):
    print(f"Hello, {name}")
