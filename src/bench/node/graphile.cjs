// Graphile Worker as a contender: the twin of Host, Command and Tally on the JVM.
"use strict";

// It reads this as it loads, and would otherwise log a line for every job.
process.env.NO_LOG_SUCCESS = "1";

const readline = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");
const { makeWorkerUtils, run } = require("graphile-worker");

const QUEUE = "bench";
const MAX_JOBS = 1 << 22;

// Completions are batched, as on the Performance page of its docs. A local queue of -1 is none. It keeps no history.
const tuning = ({ jobs, localQueue }) => ({
  concurrentJobs: Number(jobs),
  maxPoolSize: 25,
  localQueue: { size: Number(localQueue) },
  completeJobBatchDelay: 0,
  failJobBatchDelay: 0,
});

const now = () => Math.round((performance.timeOrigin + performance.now()) * 1000);

let preset, utils, runner, tally;

function started({ n, due }) {
  if (due !== 0) tally.lateness.push(now() - due);
  tally.firstAt ||= now();
  tally.seen[n >> 3] |= 1 << (n & 7);
  tally.runs++;
}

const commands = {
  async Open({ url, setup }) {
    tally = { runs: 0, seen: Buffer.alloc(MAX_JOBS / 8), firstAt: 0, lateness: [] };
    preset = { worker: { connectionString: url, ...tuning(setup.properties) } };
    utils = await makeWorkerUtils({ preset });
    await utils.migrate();
  },

  async Work() {
    runner = await run({ preset, taskList: { [QUEUE]: started }, parsedCronItems: [], noHandleSignals: true });
  },

  // Node offers neither.
  CompileTime: () => 0,
  AwaitCompilers() {},

  CountRuns: () => tally.runs,

  async EnqueueAll({ jobs, perCall }) {
    const start = now();
    for (let first = 1; first <= jobs; first += perCall) {
      const length = Math.min(perCall, jobs + 1 - first);
      await utils.addJobs(Array.from({ length }, (_, i) => ({ identifier: QUEUE, payload: { n: first + i, due: 0 } })));
    }
    return now() - start;
  },

  async Trickle({ jobs, gapMicros, delayMicros }) {
    if (delayMicros !== 0) throw new Error("Graphile Worker has no delayed jobs in the benchmark");
    for (let n = 1; n <= jobs; n++) {
      if (gapMicros > 0) await sleep((gapMicros / 1000) * (0.5 + Math.random()));
      await utils.addJob(QUEUE, { n, due: now() });
    }
  },

  async Close() {
    await runner?.stop();
    runner = undefined;
    await utils.release();
    return { ...tally, seen: tally.seen.toString("base64") };
  },
};

async function main() {
  console.log = console.info = console.error;
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [, name, json] = line.match(/^\S*?(\w+) (.*)$/);
    const answer = await commands[name](JSON.parse(json));
    process.stdout.write(`= ${JSON.stringify(answer ?? null)}\n`);
  }
  // The input also ends when the harness dies, and then a running worker would keep this process alive.
  process.exit(0);
}

main();
