import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { Redis } from "ioredis";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { say, shell } from "../../../src/agent/scripted/index.js";
import { privateSocket } from "../../../src/config/private-socket.js";
import { startPrivateRedis } from "../../../src/host/redis/private-redis.js";
import { backUp, restore } from "../../../src/host/redis/snapshot.js";
import { createDeployment } from "../../support/deployment.js";
import { createFleet, outcomesOf } from "../../support/fleet.js";
import { startRedis } from "../../support/redis-server.js";
import { tempFolder } from "../workspaces/fixtures.js";

const log = pino({ level: "silent" });

/** A home whose private Redis holds `value`, and is stopped. */
async function homeWith(value) {
  const place = { home: tempFolder(), env: process.env };
  async function ask(...command) {
    const server = await startPrivateRedis(place, log);
    const redis = new Redis(privateSocket(place.home));
    const reply = await redis.call(...command);
    redis.disconnect();
    await server.stop();
    return reply;
  }
  await ask("SET", "value", value);
  return { ...place, ask, file: join(tempFolder(), "backup.rdb") };
}

test("a backup of a running `drover up` is restored on an empty machine, where the work goes on", async () => {
  const fleet = await createDeployment({ redisUrl: undefined });
  const file = join(fleet.root, "backup.rdb");
  const first = await fleet.up({ node: "old" });
  const held = await fleet.client.tasks.create({ title: "Held", command: "echo carried on", hold: true });
  expect(await fleet.run(["backup", file], { node: "old" })).toMatchObject({ exitCode: 0 });
  await fleet.client.tasks.create({ title: "After the backup", hold: true });
  await first.kill("SIGTERM");

  expect(await fleet.run(["restore", file], { node: "new" })).toMatchObject({ exitCode: 0 });
  await fleet.up({ node: "new" });
  expect((await fleet.client.tasks.list()).items).toEqual([held]);
  await fleet.client.tasks.unblock(held.id);
  expect(await fleet.client.tasks.wait(held.id)).toMatchObject({ status: "done", summary: "carried on" });
});

test("a restore keeps the data that it replaces, and later writes survive a restart", async () => {
  const home = await homeWith("first");
  await backUp(home, home.file, log);
  expect(statSync(home.file).mode & 0o777).toBe(0o600);
  await home.ask("SET", "value", "second");

  const earlier = await restore(home, home.file, log);
  expect(await home.ask("APPEND", "value", " again").then(() => home.ask("GET", "value"))).toBe(
    "first again",
  );
  expect(
    readdirSync(earlier)
      .map((name) => readFileSync(join(earlier, name), "latin1"))
      .join(),
  ).toContain("second");
});

test("a file that is no whole snapshot, or a Redis that is running, is refused, and nothing changes", async () => {
  const home = await homeWith("first");
  await backUp(home, home.file, log);
  await home.ask("SET", "value", "second");
  const whole = readFileSync(home.file);

  const server = await startPrivateRedis(home, log);
  await expect(restore(home, home.file, log).finally(server.stop)).rejects.toThrow(/Stop "drover up"/);
  for (const [content, words] of [
    ["", /not a Redis snapshot/],
    [whole.subarray(0, -12), /cut short/],
    [Buffer.from(whole.toString("latin1").replace("first", "frost"), "latin1"), /damaged/],
    [Buffer.concat([Buffer.from("REDIS0079"), whole.subarray(9)]), /DROVER_REDIS_SERVER/],
  ]) {
    writeFileSync(home.file, content);
    await expect(restore(home, home.file, log)).rejects.toThrow(words);
  }
  await expect(restore(home, join(home.home, "missing"), log)).rejects.toThrow(/cannot be read/);
  expect(await home.ask("GET", "value")).toBe("second");
});

test("a backup of a home without data, or to a place that is not there, is refused", async () => {
  const home = await homeWith("first");
  await expect(backUp({ ...home, home: tempFolder() }, home.file, log)).rejects.toThrow(/DROVER_HOME/);
  await expect(backUp(home, join(home.file, "below"), log)).rejects.toThrow(/No backup was written.*ENOENT/);
  expect(readdirSync(dirname(home.file))).toEqual([]);
});

/** The client that came with the server under test. */
function redisCli() {
  const beside = process.env.DROVER_REDIS_SERVER?.replace(/-server$/, "-cli");
  return beside && existsSync(beside) ? beside : "redis-cli";
}

test("a snapshot of your own Redis, taken in mid-run, brings back a chat with its files and resumes the run", async () => {
  const redis = await startRedis(["--appendonly", "yes", "--repl-diskless-sync-delay", "0"]);
  onTestFinished(redis.close);
  const script = ({ lastUserText, newOutputs }) =>
    newOutputs.length > 0 ? say(newOutputs[0].text) : shell(lastUserText);
  const fleet = await createFleet({ redisUrl: redis.url, script });
  const [file, gate] = ["backup.rdb", "gate"].map((name) => join(fleet.root, name));
  const dispatcher = await fleet.startDispatcher();
  const worker = await fleet.startWorker();
  const chat = await fleet.addConversation();
  await fleet.ask(chat, "echo remembered > note");
  const task = await fleet.addTask({ command: `test -e ${gate} || sleep 600` });
  await fleet.task(task, ({ status }) => status === "running");
  execFileSync(redisCli(), ["-u", redis.url, "--rdb", file], { stdio: "ignore" });
  await Promise.all([dispatcher.stop(), worker.stop()]);

  await redis.kill();
  rmSync(join(redis.dir, "appendonlydir"), { recursive: true });
  copyFileSync(file, join(redis.dir, "appendonly.aof"));
  await redis.start();

  writeFileSync(gate, "");
  // The snapshot's worker is gone, and this spares the wait for its lease.
  await fleet.redis.zadd(fleet.key("leases"), "XX", 0, worker.id);
  await fleet.start();
  expect(outcomesOf(await fleet.task(task))).toEqual(["lost", "completed"]);
  expect((await fleet.ask(chat, "cat note")).answer).toContain("remembered");
  expect(fleet.model.requests.at(-1).userTexts[0]).toBe("echo remembered > note");
});
