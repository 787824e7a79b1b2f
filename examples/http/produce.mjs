#!/usr/bin/env node
// Enqueues its argument, which is JSON, and prints the job once it has finished.
const url = process.env.API_URL ?? "http://localhost:8080";
const headers = { Authorization: `Bearer ${process.env.API_KEY ?? ""}` };

async function call(path, options) {
  const answer = await fetch(`${url}/v1${path}`, { headers, ...options });
  if (!answer.ok) throw new Error(await answer.text());
  return answer;
}

const body = JSON.stringify({ payload: JSON.parse(process.argv[2]) });
const { id } = await (await call("/queues/emails/jobs", { method: "POST", body })).json();
console.log(await (await call(`/jobs/${id}?wait=30s`)).text());
