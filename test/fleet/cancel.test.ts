import { expect, test } from "vitest";
import { ESCAPEES, readPids, stateOf, statesOf } from "../host/keeper/processes.js";
import { createFleet, outcomesOf } from "../support/fleet.js";
import { gate, lookForFirst, ownRedis, verdictsOf } from "./machines.js";

// The test's store is a connection of its own, as another machine's server has.

test("a kill from another machine ends a process and all that left its group", async () => {
  const fleet = await createFleet();
  const cwd = fleet.folder();
  await fleet.startWorker();
  const process = await fleet.addProcess(`${ESCAPEES}; wait`, { cwd });
  const pids = await readPids(cwd);
  await fleet.store.processes.kill(process.id);
  expect(await fleet.process(process)).toMatchObject({
    status: "killed",
    signal: "SIGTERM",
    runs: [{ outcome: "cancelled" }],
  });
  expect(statesOf(pids)).toBe("gone");
});

test("a reclaimed task that ignores TERM is killed before its successor starts on another machine", async () => {
  const fleet = await createFleet();
  const work = gate(fleet);
  await fleet.start(2);
  const task = await fleet.addTask({ command: `trap '' TERM; ${lookForFirst(work)}; ${work.command}` });
  await work.started();
  await fleet.store.tasks.act(task.id, "reclaim");
  await work.started(2);
  work.open();
  expect(verdictsOf(fleet, work)).toEqual(["alone"]);
  const done = await fleet.task(task);
  expect([outcomesOf(done), done.consecutiveFailures]).toEqual([["cancelled", "completed"], 0]);
});

test("a cancellation whose message is lost arrives with the heartbeat", async () => {
  const { url, port } = await ownRedis();
  const fleet = await createFleet({ redisUrl: url, settings: { lease: "5s" } });
  await fleet.redis.acl("SETUSER", "deaf", "on", ">password", "~*", "&*", "+@all", "-subscribe");
  const work = gate(fleet);
  await fleet.startWorker({ env: { REDIS_URL: `redis://deaf:password@127.0.0.1:${port}` } });
  const process = await fleet.addProcess(work.command);
  const { pid } = await work.started();
  expect(await fleet.redis.pubsub("CHANNELS")).toEqual([]);
  await fleet.store.processes.kill(process.id);
  expect(await fleet.process(process)).toMatchObject({ status: "killed" });
  expect(stateOf(pid)).toBe("gone");
});

test("work that was cancelled while its worker was dying is not run again", async () => {
  const fleet = await createFleet();
  const work = gate(fleet);
  const worker = await fleet.startWorker();
  const process = await fleet.addProcess(`trap '' TERM; ${work.command}`, { restartable: true });
  await work.started();
  await fleet.store.processes.kill(process.id);
  await fleet.store.fleet.leave(worker.id, "Its worker died.");
  expect(await fleet.process(process)).toMatchObject({ status: "killed", runs: [{ outcome: "cancelled" }] });
});

test("a daemon that a task started with setsid is gone when the task is done", async () => {
  const fleet = await createFleet();
  const path = fleet.folder();
  await fleet.start();
  const task = await fleet.task(await fleet.addTask({ command: ESCAPEES, workspace: { kind: "dir", path } }));
  expect([task.status, statesOf(await readPids(path))]).toEqual(["done", "gone"]);
});
