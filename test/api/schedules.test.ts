import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { READ_TOKEN, serve } from "./served.js";

const nightly = { id: "nightly", cron: "0 2 * * *", tz: "Europe/Berlin", tasks: [{ title: "Upgrade" }] };

function configFile(settings) {
  const folder = mkdtempSync(join(tmpdir(), "drover-config-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(
    join(folder, "drover.yaml"),
    typeof settings === "string" ? settings : JSON.stringify(settings),
  );
  return join(folder, "drover.yaml");
}

test("a schedule is created, updated, paused, run and removed", async () => {
  const { client, post, get, call } = await serve();
  const created = await post("/v1/schedules", nightly);
  expect(created).toMatchObject({
    status: 201,
    body: { ...nightly, overlap: "skip", catchUp: "once", paused: false, source: "api", firings: [] },
  });
  expect(created.body.nextAt).toMatch(/T0[01]:00:00.000Z$/);

  const updated = await post("/v1/schedules", { ...nightly, cron: "30 2 * * *" });
  expect(updated).toMatchObject({ status: 200, body: { nextAt: expect.stringContaining(":30:00") } });
  expect((await client.schedules.list()).items).toEqual([updated.body]);

  expect(await client.schedules.pause("nightly")).toMatchObject({ paused: true, nextAt: null });
  expect(await client.schedules.create(nightly)).toMatchObject({ paused: true, nextAt: null });
  expect((await client.schedules.list({ status: "paused" })).items).toHaveLength(1);
  expect((await client.schedules.list({ status: "active" })).items).toEqual([]);
  expect((await client.schedules.resume("nightly")).nextAt).toBe(created.body.nextAt);

  const { firings } = await client.schedules.run("nightly");
  expect(firings).toMatchObject([{ scheduleId: "nightly", kind: "manual", skipped: [], error: null }]);
  expect((await client.schedules.firings("nightly")).items).toEqual(firings);

  expect((await call("DELETE", "/v1/schedules/nightly", { token: READ_TOKEN })).status).toBe(403);
  await client.schedules.remove("nightly");
  expect((await get("/v1/schedules/nightly")).status).toBe(404);
  expect((await get("/v1/schedules/nightly/firings")).status).toBe(404);
  expect((await post("/v1/schedules/nightly/run")).status).toBe(404);
  expect(await client.tasks.get(firings[0].taskIds[0])).toMatchObject({ title: "Upgrade", status: "ready" });
});

test("a repeated request to run fires once, and firings are paged newest first", async () => {
  const { client } = await serve();
  await client.schedules.create({ ...nightly, overlap: "allow" });
  for (const idempotencyKey of ["a", "b", "a", "c"])
    await client.schedules.run("nightly", { idempotencyKey });

  const first = await client.schedules.firings("nightly", { limit: 2 });
  const second = await client.schedules.firings("nightly", { limit: 2, cursor: first.nextCursor });
  expect(second.nextCursor).toBeNull();
  expect([...first.items, ...second.items].flatMap(({ taskIds }) => taskIds)).toEqual(
    (await client.tasks.list()).items.map(({ id }) => id),
  );
  expect(first.items.length + second.items.length).toBe(3);
});

test("what could never fire is refused by name, and nothing is stored", async () => {
  const { client, post } = await serve();
  const cycle = [
    { title: "A", key: "a", dependsOn: ["b"] },
    { title: "B", key: "b", dependsOn: ["a"] },
  ];
  const cases = [
    [{ tz: "Mars/Olympus" }, /tz.*IANA/],
    [{ cron: "0 25 * * *" }, /hour field, "25"/],
    [{ tasks: [{ title: "A", profile: "nobody" }] }, /tasks.0.profile.*"nobody"/],
    [{ tasks: [{ title: "A", dependsOn: ["ghost"] }] }, /tasks.0.dependsOn.*"ghost"/],
    [{ tasks: cycle }, /cycle|circle/],
    [{ tasks: null }, /exactly one/],
    [{ tasks: null, message: { text: "Hi", conversationId: "conv_0" } }, /message.conversationId.*conv_0/],
    [{ tasks: null, process: { command: "true", watchPatterns: [{ regex: "(" }] } }, /process.watchPatterns/],
  ];
  for (const [change, words] of cases) {
    const { status, body } = await post("/v1/schedules", Object.assign({}, nightly, change));
    expect({ status, detail: body.detail }).toEqual({ status: 400, detail: expect.stringMatching(words) });
  }
  expect((await client.schedules.list()).items).toEqual([]);
});

test("a scheduled process's environment shows only its names", async () => {
  const { post } = await serve();
  const process = { command: "true", env: { PASSWORD: "hunter2-hunter2" } };
  const { body } = await post("/v1/schedules", { id: "backup", cron: "@daily", process });
  expect(body.process.env).toEqual({ PASSWORD: "[REDACTED]" });
});

test("the server registers drover.yaml's schedules, and removes only those that the file has dropped", async () => {
  const withFile = (settings, env) => serve({ env: { ...env, DROVER_CONFIG: configFile(settings) } });
  const { env, client } = await withFile({ schedules: [nightly, { ...nightly, id: "dropped" }] });
  const listed = async () => (await client.schedules.list()).items.map(({ id, source }) => `${id} ${source}`);
  await client.schedules.create({ ...nightly, id: "by-hand" });
  await client.schedules.pause("nightly");

  await withFile({ retention: "1d" }, env);
  expect(await listed()).toEqual(["nightly config", "dropped config", "by-hand api"]);
  await withFile({ schedules: [nightly] }, env);
  expect(await listed()).toEqual(["nightly config", "by-hand api"]);
  expect((await client.schedules.get("nightly")).paused).toBe(true);
  await withFile("schedules:\n", env);
  expect(await listed()).toEqual(["by-hand api"]);
});

test("a schedule in drover.yaml that names an unknown profile stops the start", async () => {
  const env = {
    DROVER_CONFIG: configFile({ schedules: [{ ...nightly, tasks: [{ title: "A", profile: "x" }] }] }),
  };
  await expect(serve({ env })).rejects.toThrow(/drover.yaml: schedules.0.tasks.0.profile.*no profile "x"/);

  const { backend } = await serve({ env, isOpen: false });
  await expect(backend.open("replace")).rejects.toThrow(/no profile "x"/);
});
