import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { say } from "../../src/agent/scripted/index.js";
import { createDeployment } from "../support/deployment.js";
import { outcomesOf } from "../support/fleet.js";

const LONG = { timeout: 400_000 };
const range = (length) => [...Array(length).keys()];

async function startFleet(options) {
  const fleet = await createDeployment(options);
  await Promise.all([
    fleet.startServer(),
    ...range(2).map(() => fleet.startDispatcher()),
    ...range(3).map(() => fleet.startWorker()),
  ]);
  const ran = join(fleet.root, "ran");
  return {
    fleet,
    client: fleet.client,
    note: (name) => `echo ${name} >> ${ran}`,
    noted: () => fleet.lines(ran),
  };
}

async function allOf(list, status, count) {
  const read = async () => (await list({ status, limit: 1000 })).items;
  await expect.poll(async () => (await read()).length, { timeout: 120_000, interval: 500 }).toBe(count);
  return read();
}

const workersOf = (records) => new Set(records.map(({ runs }) => runs[0].workerId));

test("200 mixed jobs on three worker processes and two dispatchers each run exactly once", LONG, async () => {
  const { fleet, client, note, noted } = await startFleet({ script: () => say("Done.") });
  const kindOf = (index) =>
    index % 50 === 0 ? "turn" : index % 50 === 1 ? "agent" : ["process", "command"][index % 2];
  const start = {
    process: (name) => client.processes.create({ command: note(name) }),
    command: (name) => client.tasks.create({ title: name, command: note(name) }),
    agent: (name) => client.tasks.create({ title: name }),
    turn: async (name) =>
      client.conversations.send((await client.conversations.create({})).id, { text: name }),
  };
  await Promise.all(range(200).map((index) => start[kindOf(index)](`job-${index}`)));

  const ended = [
    ...(await allOf(client.processes.list, "exited", 96)),
    ...(await allOf(client.tasks.list, "done", 100)),
  ];
  const turns = await allOf(client.turns.list, "completed", 8);
  const asked = fleet.model.requests.map(({ lastUserText }) => lastUserText.split("\n")[0]);
  expect([...noted(), ...asked].toSorted()).toEqual(
    range(200)
      .map((index) => `job-${index}`)
      .toSorted(),
  );
  expect(new Set([...ended, ...turns].map((record) => outcomesOf(record).join()))).toEqual(
    new Set(["completed"]),
  );
  expect(workersOf(ended).size).toBe(3);
});

test("a graph of 1,000 tasks finishes in dependency order on three workers", LONG, async () => {
  const { fleet, client, note, noted } = await startFleet();
  const steps = fc.sample(fc.noBias(fc.array(fc.integer({ min: 1, max: 80 }), { maxLength: 4 })), {
    seed: 5,
    numRuns: 1000,
  });
  const tasks = range(1000).map((index) => ({
    title: `Task ${index}`,
    key: `t${index}`,
    command: note(`t${index}`),
    // Later tasks are the more urgent, so only their dependencies keep them back.
    priority: index,
    dependsOn: steps[index].filter((step) => step <= index).map((step) => `t${index - step}`),
    workspace: { kind: "dir", path: fleet.root },
  }));
  await client.tasks.import(tasks.toReversed());
  await expect.poll(() => noted().length, { timeout: 300_000, interval: 500 }).toBe(1000);
  const done = await allOf(client.tasks.list, "done", 1000);

  expect(new Set(noted()).size).toBe(1000);
  const runOf = new Map(done.map(({ id, runs }) => [id, runs[0]]));
  const edges = done.flatMap(({ id, dependsOn }) => dependsOn.map((parentId) => [parentId, id]));
  expect(edges.length).toBeGreaterThan(1500);
  expect(edges.filter(([parentId, id]) => runOf.get(parentId).endedAt > runOf.get(id).startedAt)).toEqual([]);
  expect(done.filter(({ runs }) => runs.length !== 1)).toEqual([]);
  expect(workersOf(done).size).toBe(3);
});
