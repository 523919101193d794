import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  chmodSync,
  closeSync,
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
import { privateSocket, redisFolder } from "../../../src/config/private-socket.js";
import { isLocked, tryLock } from "../../../src/host/redis/folder-lock.js";
import { startPrivateRedis } from "../../../src/host/redis/private-redis.js";
import { startThrowawayRedis } from "../../../src/host/redis/throwaway-redis.js";
import { built, folderWith, scriptArguments } from "../../config/folder.js";

async function start(home) {
  const redis = await startPrivateRedis({ home, env: process.env }, pino({ level: "silent" }));
  onTestFinished(redis.stop);
  return redis;
}

async function send(socket, ...command) {
  const redis = new Redis({ path: socket, retryStrategy: null }).on("error", () => {});
  return redis.call(...command).finally(() => redis.disconnect());
}

const call = (home, ...command) => send(privateSocket(home), ...command);
const pidAt = async (socket) => Number(/process_id:(\d+)/.exec(await send(socket, "INFO", "server"))[1]);
const pidOf = (home) => pidAt(privateSocket(home));

/** Runs `source` as the leader of a process group, as a shell does, and gives the first thing that it prints. */
async function inProcess(source) {
  const child = spawn(process.execPath, scriptArguments(`${source}; process.stdin.resume()`), {
    detached: true,
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [said] = await once(child.stdout, "data");
  const signalGroup = (signal) => process.kill(-Number(child.pid), signal) && once(child, "exit");
  return { said: String(said).trim(), signalGroup };
}

const upInProcess = (home) =>
  inProcess(`import { startPrivateRedis } from ${built("host/redis/private-redis.js")};
    await startPrivateRedis({ home: ${JSON.stringify(home)}, env: process.env }, console); console.log("up")`);

async function homeWithData() {
  const home = folderWith();
  const redis = await start(home);
  await call(home, "SET", "kept", "yes");
  await redis.stop();
  const folder = join(redisFolder(home), "appendonlydir");
  return {
    home,
    appendFile: join(
      folder,
      readdirSync(folder).find((name) => name.endsWith("incr.aof")),
    ),
  };
}

test("it is durable, private to its user, off the network, and gone after stop", async () => {
  const home = folderWith();
  chmodSync(home, 0o755);
  const redis = await start(home);
  const settings = { port: "0", appendonly: "yes", appendfsync: "always", "maxmemory-policy": "noeviction" };
  for (const [name, value] of Object.entries(settings))
    expect(Object.entries(await call(home, "CONFIG", "GET", name)).flat()).toContain(value);
  expect(statSync(home).mode & 0o777).toBe(0o700);
  await redis.stop();
  expect(existsSync(privateSocket(home))).toBe(false);
});

test("a home too long for a socket's address works", async () => {
  const home = join(folderWith(), "a long name ".repeat(12));
  onTestFinished(() => rmSync(dirname(privateSocket(home))));
  await start(home);
  expect(Buffer.byteLength(privateSocket(home))).toBeLessThan(104);
  expect(await call(home, "PING")).toBe("PONG");
  expect(statSync(join(redisFolder(home), "redis.sock")).isSocket()).toBe(true);
});

test.each(["SIGINT", "SIGKILL"])(
  "it outlives a %s to its starter's group, and the next start adopts it",
  async (signal) => {
    const home = folderWith();
    const up = await upInProcess(home);
    const pid = await pidOf(home);
    await up.signalGroup(signal);
    expect(isLocked(redisFolder(home))).toBe(true);
    const redis = await start(home);
    expect(await pidOf(home)).toBe(pid);
    await redis.stop();
    await expect(call(home, "PING")).rejects.toThrow();
  },
);

test("when it is killed it comes back with its data", async () => {
  const home = folderWith();
  await start(home);
  await call(home, "SET", "kept", "yes");
  const pid = await pidOf(home);
  process.kill(pid, "SIGKILL");
  await expect.poll(() => pidOf(home)).not.toBe(pid);
  await expect.poll(() => call(home, "GET", "kept")).toBe("yes");
});

test("after it and its starter were killed, starts that race share one server with the data", async () => {
  const home = folderWith();
  const up = await upInProcess(home);
  await call(home, "SET", "kept", "yes");
  const pid = await pidOf(home);
  await up.signalGroup("SIGKILL");
  process.kill(pid, "SIGKILL");
  await expect.poll(() => isLocked(redisFolder(home))).toBe(false);

  await Promise.all(Array.from({ length: 6 }, () => start(home)));
  expect(await call(home, "GET", "kept")).toBe("yes");
  const starts = readFileSync(join(redisFolder(home), "redis.log"), "utf8").match(/Server initialized/g);
  expect(starts).toHaveLength(2);
});

test("of many who try a folder's lock at once, one gets it, round after round", async () => {
  const folder = folderWith();
  for (let round = 0; round < 3; round++) {
    const locks = (await Promise.all(Array.from({ length: 6 }, () => tryLock(folder)))).filter(Boolean);
    expect(locks).toHaveLength(1);
    expect(await tryLock(folder)).toBeNull();
    closeSync(locks[0]);
  }
  expect(readdirSync(folder)).toEqual(["lock.3"]);
});

test("one who was slow to take a lock yields to a later one", async () => {
  const folder = folderWith();
  const slow = tryLock(folder);
  writeFileSync(join(folder, "lock.2"), "");
  expect(await slow).toBeNull();
});

test("a second user that stops leaves it running for the first", async () => {
  const home = folderWith();
  await start(home);
  const pid = await pidOf(home);
  await (await start(home)).stop();
  expect(await pidOf(home)).toBe(pid);
});

test("a torn last write costs nothing that was acknowledged", async () => {
  const { home, appendFile } = await homeWithData();
  appendFileSync(appendFile, "*3\r\n$3\r\nSET\r\n$4\r\nto");
  await start(home);
  expect(await call(home, "GET", "kept")).toBe("yes");
});

test("damaged data is left alone, and the refusal gives the repair", async () => {
  const { home, appendFile } = await homeWithData();
  appendFileSync(appendFile, "garbage\r\n");
  const before = readFileSync(appendFile, "utf8");
  await expect(start(home)).rejects.toThrow(/then run: redis-check-aof --fix .*manifest$/);
  expect(readFileSync(appendFile, "utf8")).toBe(before);
});

test("a throwaway Redis leaves nothing after stop", async () => {
  const { url, stop } = await startThrowawayRedis();
  const pid = await pidAt(url);
  await stop();
  expect(existsSync(dirname(url))).toBe(false);
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});

test("a throwaway Redis leaves nothing when its starter is killed", async () => {
  const { said: url, signalGroup } = await inProcess(`
    import { startThrowawayRedis } from ${built("host/redis/throwaway-redis.js")};
    console.log((await startThrowawayRedis()).url)`);
  const pid = await pidAt(url);
  await signalGroup("SIGKILL");
  await expect.poll(() => existsSync(dirname(url))).toBe(false);
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});
