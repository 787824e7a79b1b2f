#!/bin/sh
# Works the queue "emails", one job at a time.
set -u
url=${API_URL:-http://localhost:8080}
call() { curl --silent --show-error --fail-with-body --header "Authorization: Bearer ${API_KEY:-}" "$@"; }

while true; do
  claim=$(call "$url/v1/queues/emails/claims" --data '{"wait": "20s"}') || { echo "$claim" >&2; sleep 2; continue; }
  # A real script would read the answer with jq.
  receipt=$(printf '%s' "$claim" | sed -n 's/^{"jobs":\[{"id":\([0-9]*\),"receipt":"\([^"]*\)".*/\1 \2/p')
  if [ -n "$receipt" ]; then
    printf 'Sending %s\n' "$claim"
    call "$url/v1/jobs/${receipt% *}/complete" --data "{\"receipt\": \"${receipt#* }\", \"result\": \"sent by sh\"}"
  fi
done
