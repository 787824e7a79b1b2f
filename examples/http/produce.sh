#!/bin/sh
# Enqueues its argument, which is JSON, and prints the job once it has finished.
set -eu
url=${API_URL:-http://localhost:8080}
call() { curl --silent --show-error --fail-with-body --header "Authorization: Bearer ${API_KEY:-}" "$@"; }

created=$(call "$url/v1/queues/emails/jobs" --data-raw "{\"payload\": $1}") || { echo "$created" >&2; exit 1; }
call "$url/v1/jobs/$(echo "$created" | tr -cd 0-9)?wait=30s"
echo
