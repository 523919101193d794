import { join } from "node:path";
import { expect, test } from "vitest";
import { drive } from "./driven.js";

test("a schedule is added, paused, run by hand, resumed and removed", async () => {
  const { ok, fleet, cwd, client } = await drive();
  const add = ["schedule", "add", "leap", "--cron", "0 2 29 2 *", "--tz", "Asia/Tokyo"];
  expect(await ok(...add, "--task", "Note", "--command", "echo ran > ran", "--dir", ".")).toContain(
    "-02-29 02:00",
  );
  await ok("schedule", "pause", "leap");
  expect(await ok("schedule", "list")).toMatch(/leap .*Asia\/Tokyo +paused +Note$/);
  const [id] = /task_\w+/.exec(await ok("schedule", "run", "leap"));
  await fleet.task({ id });
  expect(fleet.lines(join(cwd, "ran"))).toEqual(["ran"]);
  expect(await ok("schedule", "resume", "leap")).toMatch(new RegExp(`-02-29.*manual +${id}`, "s"));
  await ok("schedule", "remove", "leap");
  expect((await client.schedules.list()).items).toEqual([]);
});
