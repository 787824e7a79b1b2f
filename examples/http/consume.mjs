#!/usr/bin/env node
// Works the queue "emails", up to ten jobs at a time.
import { setTimeout as sleep } from "node:timers/promises";

const url = process.env.API_URL ?? "http://localhost:8080";
const headers = { Authorization: `Bearer ${process.env.API_KEY ?? ""}` };

async function post(path, fields) {
  const answer = await fetch(`${url}/v1${path}`, { method: "POST", headers, body: JSON.stringify(fields) });
  if (!answer.ok) throw new Error(await answer.text());
  return answer;
}

// A job can come twice. A mail service that is given the key drops the repeat.
async function send(email, key) {
  console.log("Sending to", email.to, "with the key", key);
  return "sent by node";
}

function work({ id, receipt, payload, idempotencyKey }) {
  return send(payload, idempotencyKey).then(
    (result) => post(`/jobs/${id}/complete`, { receipt, result }),
    (error) => post(`/jobs/${id}/fail`, { receipt, error: { type: error.name, message: error.message } }),
  );
}

for (;;) {
  try {
    const { jobs } = await (await post("/queues/emails/claims", { max: 10, wait: "20s" })).json();
    await Promise.all(jobs.map(work));
  } catch (trouble) {
    // Jobs that it still holds come back when their visibility lapses.
    console.error(trouble.message);
    await sleep(2000);
  }
}
