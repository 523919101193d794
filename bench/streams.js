import { once } from "node:events";
import { get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { TOKEN } from "../test/support/real-fleet.js";
import { residentMb } from "./rig/proc.js";
import { withRig } from "./rig/rig.js";
import { timeMs, times } from "./rig/sampling.js";

const STREAMS = 1000;
const EVENTS = 30;
const REST_MS = 50;

async function open(url) {
  const [stream] = await once(
    get(`${url}/v1/events`, { agent: false, headers: { authorization: `Bearer ${TOKEN}` } }),
    "response",
  );
  return stream.setEncoding("utf8").on("error", () => {});
}

const hears = (stream, text) =>
  new Promise((resolve) => {
    stream.on("data", function listen(chunk) {
      if (chunk.includes(text)) resolve(stream.off("data", listen));
    });
  });

async function fanOut({ fleet, redisUsage }, streams) {
  const before = await redisUsage();
  const delays = [];
  for (let index = 0; index < EVENTS; index++) {
    await sleep(REST_MS);
    const title = `Event ${streams.length}-${index}.`;
    const heard = streams.map((stream) => hears(stream, title));
    delays.push(
      await timeMs(() => Promise.all([fleet.client.tasks.create({ title, hold: true }), ...heard])),
    );
  }
  return { delays, cpuMs: ((await redisUsage()).cpuMs - before.cpuMs) / EVENTS };
}

export const measure = () =>
  withRig({}, async (rig) => {
    const server = await rig.fleet.startServer();
    const streams = [await open(server.url)];
    const one = await fanOut(rig, streams);
    const withOneMb = residentMb(server.pid);
    streams.push(...(await Promise.all(times(STREAMS - 1, () => open(server.url)))));
    const many = await fanOut(rig, streams);
    const withManyMb = residentMb(server.pid);
    for (const stream of streams) stream.destroy();
    return [
      {
        name: "A change reaches the last of 1,000 event streams; baseline: one stream",
        unit: "ms",
        drover: many.delays,
        baseline: one.delays,
      },
      {
        name: "Redis CPU per change with 1,000 streams; baseline: one",
        unit: "ms",
        drover: [many.cpuMs],
        baseline: [one.cpuMs],
      },
      {
        name: "The server's memory with 1,000 streams; baseline: one",
        unit: "MB",
        drover: [withManyMb],
        baseline: [withOneMb],
      },
    ];
  });
