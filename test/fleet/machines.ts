import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { createFleet } from "../support/fleet.js";
import { spawnDrover } from "../support/real-fleet.js";
import { freePort, startRedis } from "../support/redis-server.js";
import { startRelay } from "../support/relay.js";

/** A real `drover` process of the test's fleet, for a test that signals it. */
export function spawnRole(fleet, args, { node = "server", env = {}, wrapper = [] } = {}) {
  fleet.folder(node);
  const role = spawnDrover(args, { env: { ...fleet.envOf(node), ...env }, cwd: fleet.root, wrapper });
  onTestFinished(() => role.kill());
  return role;
}

export async function spawnWorker(fleet, { node = "doomed", args = [], ...options } = {}) {
  const role = spawnRole(fleet, ["worker", ...args], { node, ...options });
  return Object.assign(role, { id: (await role.untilLogged("worker.joined")).workerId });
}

/** A real server and a real worker, and the statuses that a path has on the two. */
export async function spawnProbed(fleet) {
  const [serverPort, workerPort] = [await freePort(), await freePort()];
  const token = "token-of-this-test";
  const server = spawnRole(fleet, ["serve"], {
    env: { DROVER_PORT: String(serverPort), DROVER_TOKEN: token },
  });
  const worker = spawnRole(fleet, ["worker", "--health-port", String(workerPort)], { node: "probed" });
  const ask = (port, path, init) => fetch(`http://127.0.0.1:${port}${path}`, init);
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  return {
    server,
    worker,
    probe: (path) =>
      Promise.all([serverPort, workerPort].map(async (port) => (await ask(port, path)).status)),
    post: async (path, body) => {
      const reply = await ask(serverPort, path, { method: "POST", headers, body: JSON.stringify(body) });
      return { status: reply.status, body: await reply.json() };
    },
  };
}

export async function ownRedis(settings = []) {
  const redis = await startRedis(settings);
  onTestFinished(() => redis.close());
  return redis;
}

/** A fleet on a Redis of its own. A role that is given `env` reaches it through `relay`. */
export async function relayedFleet(options) {
  const redis = await ownRedis();
  const relay = await startRelay(redis.port);
  onTestFinished(() => relay.close());
  return {
    fleet: await createFleet({ ...options, redisUrl: redis.url }),
    relay,
    env: { REDIS_URL: relay.url },
  };
}

/** A command that notes each of its starts, and then waits until `open` is called. */
export function gate(fleet) {
  const folder = fleet.folder();
  const starts = () =>
    fleet.lines(join(folder, "starts")).map((line) => {
      const [pid, keeperPid, node] = line.split(" ");
      return { pid: Number(pid), keeperPid: Number(keeperPid), node };
    });
  return {
    folder,
    command: `echo $$ $PPID \${HOME##*/} >> ${folder}/starts; while [ -d ${folder} ] && [ ! -e ${folder}/go ]; do sleep 0.1; done`,
    starts,
    nodes: () => starts().map(({ node }) => node),
    /** Waits for the start with this number, from 1. */
    async started(number = 1) {
      await expect.poll(() => starts().length).toBeGreaterThanOrEqual(number);
      return starts()[number - 1];
    },
    open: () => writeFileSync(join(folder, "go"), ""),
  };
}

/** Appends "overlap" or "alone" to the file `verdicts`, by whether the gate's first start can still run. */
export const lookForFirst = ({ folder }) =>
  `if read pid _ < ${folder}/starts; then grep -qs '^State:.[RSD]' /proc/$pid/status && echo overlap || echo alone; fi 2> /dev/null >> ${folder}/verdicts`;

/** A worker joins a moment before it can hear a keeper's report. */
export const untilListening = (fleet, workers) =>
  expect.poll(async () => (await fleet.redis.pubsub("NUMSUB", fleet.key("changed:deaths")))[1]).toBe(workers);

export const verdictsOf = (fleet, { folder }) => fleet.lines(join(folder, "verdicts"));
export const workerIdsOf = async (fleet) => (await fleet.store.overview.status()).workers.map(({ id }) => id);

/** A worker that exists only in the store, for a test that makes its calls by hand. */
export const standIn = (more) => ({
  id: "worker_stand_in",
  pid: 1,
  host: "host",
  node: "node",
  pool: "default",
  queues: ["processes", "tasks"],
  concurrency: 1,
  leaseMs: 60_000,
  ...more,
});
