import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createDeployment } from "../../support/deployment.js";
import { freePort } from "../../support/redis-server.js";

test.for([
  [["worker", "--queues", "turns,tsks"], "--queues must be one of: processes, turns, tasks."],
  [["worker", "--queues", ","], "--queues must name one or more of"],
  [["worker", "--health-port", "70000"], "--health-port must be"],
  [["dispatch", "--for", "0"], "--for must be a duration above zero"],
  [["dispatch", "--once", "--for", "1m"], "Give --once or --for, not both."],
])("%j is refused by name, with no stack", async ([args, message]) => {
  const { exitCode, stderr } = await (await createDeployment()).run(args);
  expect(stderr).toContain(`error: ${String(message)}`);
  expect(stderr.trim().split("\n")).toHaveLength(1);
  expect(exitCode).toBe(2);
});

test("with Redis away, a cron dispatcher gives up, while a worker waits and can still be stopped", async () => {
  const fleet = await createDeployment({ redisUrl: `redis://127.0.0.1:${await freePort()}` });
  const worker = fleet.spawn(["worker"]);
  const pass = await fleet.run(["dispatch", "--once"]);
  expect(pass.exitCode).toBe(1);
  expect(pass.stderr).toMatch(/error: Redis at 127.0.0.1:\d+ is not available .* Start it/);
  await worker.untilLogged("redis.away");
  expect(await worker.kill("SIGTERM")).toBe(0);
});

test("dispatch --for makes a full pass and leaves, and a role with no drover.yaml spares the fleet's profiles", async () => {
  const fleet = await createDeployment({ profiles: { careful: {} } });
  const { client } = await fleet.startServer();
  const { id } = await client.tasks.create({ title: "A task" });
  const bare = join(fleet.folder(), "drover.yaml");
  writeFileSync(bare, "lease: 60s\n");
  const env = { DROVER_CONFIG: bare };

  expect((await fleet.run(["dispatch", "--for", "1ms"], { env })).exitCode).toBe(0);
  expect((await client.tasks.get(id)).status).toBe("dispatched");
  await fleet.startServer({ env });
  expect((await client.status()).profiles.map(({ name }) => name)).toEqual(["careful", "default"]);
});
