import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { Redis } from "ioredis";
import { expect, test } from "vitest";
import { createDeployment } from "../../support/deployment.js";
import { TOKEN } from "../../support/real-fleet.js";

const ON_A_LAPTOP = { redisUrl: undefined, env: { DROVER_TOKEN: undefined } };

async function killRedis(socket) {
  const redis = new Redis(socket, { retryStrategy: () => null }).on("error", () => {});
  process.kill(Number(/process_id:(\d+)/.exec(await redis.info("server"))[1]), "SIGKILL");
  redis.disconnect();
}

test("up prints an address and a command that work, and finds its data again after a SIGKILL", async () => {
  const fleet = await createDeployment(ON_A_LAPTOP);
  const up = await fleet.up();
  const command = await up.until(() => /^ +(.* task add .*)$/m.exec(up.stdout)?.[1]);
  const elsewhere = { env: { PATH: process.env.PATH }, extendEnv: false, cwd: "/" };
  expect((await execa("sh", ["-c", command], elsewhere)).stdout).toBe("hello");
  const authorization = `Bearer ${/#token=(\S+)/.exec(up.stdout)[1]}`;
  expect((await fetch(`${fleet.url}/v1/status`, { headers: { authorization } })).status).toBe(200);

  const socket = join(up.home, "redis", "redis.sock");
  await up.kill();
  await killRedis(socket);
  const again = await fleet.up();
  const { stdout } = await execa("sh", ["-c", command.replace(/task add.*/, "task list --json")], elsewhere);
  expect(stdout).toContain("Say hello");

  expect(await again.kill("SIGTERM")).toBe(0);
  expect(existsSync(socket)).toBe(false);
});

test("a signal that arrives twice at once only drains; a later one hands the work back", async () => {
  const fleet = await createDeployment({ settings: { drainTimeout: "1h" } });
  const up = await fleet.up();
  expect(up.stdout).not.toContain(TOKEN);
  const folder = fleet.folder();
  const waitsFor = (name) => ({
    title: name,
    command: `touch ${name}.started; until [ -f ${name} ]; do sleep 0.05; done`,
    workspace: { kind: "dir", path: folder },
  });
  const [short, endless] = await Promise.all(
    ["short", "endless"].map((name) => fleet.client.tasks.create(waitsFor(name))),
  );
  await expect
    .poll(() => ["short", "endless"].every((name) => existsSync(join(folder, `${name}.started`))))
    .toBe(true);

  up.child.kill("SIGINT");
  up.child.kill("SIGTERM");
  await expect.poll(async () => (await fleet.client.status()).workers[0].draining).toBe(true);
  await execa("touch", [join(folder, "short")]);
  expect((await fleet.client.tasks.wait(short.id)).runs.map(({ outcome }) => outcome)).toEqual(["completed"]);

  await expect.poll(() => (up.child.kill("SIGINT"), up.child.exitCode), { interval: 1000 }).not.toBeNull();
  await fleet.startServer();
  expect((await fleet.client.tasks.get(endless.id)).runs[0].outcome).toBe("handed_back");
});

test("up says which port is taken, and stops the Redis that it started", async () => {
  const fleet = await createDeployment(ON_A_LAPTOP);
  const { port } = new URL(fleet.model.url);
  const { exitCode, stderr, home } = await fleet.run(["up"], { env: { DROVER_PORT: port } });
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(
    new RegExp(`^error: Something already listens on port ${port} .*DROVER_PORT\\.\\n$`),
  );
  expect(existsSync(join(home, "redis", "redis.sock"))).toBe(false);
});
