import { Redis } from "ioredis";
import { expect, test, vi } from "vitest";
import { loadScript } from "../../src/store/lua.js";
import { createFleet } from "../support/fleet.js";

/** The next call of the script is carried out, but its reply never comes. `meanwhile` runs before it is sent again. */
function loseReplyOf(name, meanwhile) {
  const { sha, source } = loadScript(name);
  const evalsha = Reflect.get(Redis.prototype, "evalsha");
  const spy = vi.spyOn(Redis.prototype, "evalsha").mockImplementation(async function (called, ...rest) {
    if (called !== sha) return evalsha.call(this, called, ...rest);
    spy.mockRestore();
    await this.eval(source, ...rest);
    await meanwhile();
    throw new Error("Connection is closed.");
  });
}

test("a dispatch that is sent again gives the next task a run of its own", async () => {
  const fleet = await createFleet();
  const tasks = [await fleet.addTask({ command: "echo first" })];
  loseReplyOf("tasks/dispatch", async () => tasks.push(await fleet.addTask({ command: "echo second" })));
  await fleet.store.tasks.dispatch();

  const runIds = await Promise.all(tasks.map(async ({ id }) => (await fleet.store.tasks.get(id)).runs[0].id));
  expect(new Set(runIds).size).toBe(2);
  await fleet.start();
  expect(await Promise.all(tasks.map((task) => fleet.task(task)))).toMatchObject([
    { status: "done", summary: "first" },
    { status: "done", summary: "second" },
  ]);
});
