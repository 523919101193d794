// Runs real `drover` processes under a light, steady load with a short retention, and judges whether all that they
// use levels off. Codex is real and its model is scripted. Linux only. Needs the build.
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Redis } from "ioredis";
import { createRealFleet } from "../test/support/real-fleet.js";
import { startRedis } from "../test/support/redis-server.js";
import { judge } from "./soak/judge.js";
import { script, startLoad, startReceiver } from "./soak/load.js";
import { gaugesOf } from "./soak/gauges.js";

const SAMPLE_MS = 5000;

const { values: flags } = parseArgs({
  options: { minutes: { type: "string", default: "30" }, retention: { type: "string", default: "20s" } },
});
const minutes = Number(flags.minutes);
if (!(minutes >= 1)) {
  console.error("Usage: node bench/soak.js [--minutes 30] [--retention 20s]. It needs a minute at least.");
  process.exit(2);
}

const stopping = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stopping.abort());

const server = await startRedis();
const redis = new Redis(server.url);
const receiver = await startReceiver();
const fleet = await createRealFleet({
  redisUrl: server.url,
  script,
  settings: {
    retention: flags.retention,
    webhooks: [{ url: receiver.url, events: ["task.done", "turn.completed", "process.exited"] }],
    schedules: [{ id: "tick", cron: "*/10 * * * * *", tasks: [{ title: "Scheduled", command: "date" }] }],
  },
});

async function sample(gauges) {
  const samples = [];
  for (let elapsedMs = SAMPLE_MS; elapsedMs <= minutes * 60_000; elapsedMs += SAMPLE_MS) {
    await sleep(SAMPLE_MS, undefined, { signal: stopping.signal }).catch(() => {});
    if (stopping.signal.aborted) break;
    const values = await gauges.read();
    samples.push(values);
    if (elapsedMs % 60_000 === 0) console.error(`minute ${elapsedMs / 60_000}: ${JSON.stringify(values)}`);
  }
  return samples;
}

try {
  const roles = { server: await fleet.startServer(), dispatcher: await fleet.startDispatcher() };
  for (const name of ["worker 1", "worker 2"])
    roles[name] = await fleet.startWorker({ args: ["--concurrency", "2"] });
  const gauges = gaugesOf(fleet, roles, redis);
  const load = startLoad(fleet);
  const samples = await sample(gauges);
  const { done, faults } = await load.stop();

  const rows = gauges.rules.map(({ name, ...rule }) => [
    name,
    judge(
      samples.map((values) => values[name]),
      rule,
    ),
  ]);
  console.table(Object.fromEntries(rows));
  console.log(`In ${minutes} minutes, with retention ${flags.retention} and a scripted model:`, {
    ...done,
    "webhook requests": receiver.count(),
  });
  if (faults.length > 0) console.log("Work went wrong:", faults.slice(0, 10));
  const isLevel = rows.every(([, { verdict }]) => verdict !== "GROWS");
  const hasPassed = isLevel && faults.length === 0 && !stopping.signal.aborted;
  console.log(hasPassed ? "Passed." : stopping.signal.aborted ? "Stopped early." : "Failed.");
  process.exitCode = hasPassed ? 0 : 1;
} finally {
  await fleet.close();
  receiver.close();
  redis.disconnect();
  await server.close();
}
