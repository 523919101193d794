import { randomUUID } from "node:crypto";
import { closeSync, existsSync } from "node:fs";
import { chmod, copyFile, mkdir, mkdtemp, open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import type { Config } from "../../config/config.js";
import { privateSocket, redisFolder } from "../../config/private-socket.js";
import { messageOf, Refusal } from "../../domain/refusal.js";
import type { Logger } from "../logger.js";
import { isHeld, tryLock } from "./folder-lock.js";
import { ensureRedisServer } from "./install.js";
import { startPrivateRedis } from "./private-redis.js";
import { POLL_MS } from "./socket.js";

type Place = Pick<Config, "home" | "env">;

const dataOf = (home: string): string => join(redisFolder(home), "appendonlydir");

/** Writes a snapshot of the private Redis to `file`, whole or not at all. Drover may be running or not. */
export async function backUp(place: Place, file: string, log: Logger): Promise<void> {
  if (!existsSync(dataOf(place.home)))
    throw new Refusal("invalid", `${place.home} holds no private Redis. Set DROVER_HOME as for "drover up".`);
  const dump = join(redisFolder(place.home), "dump.rdb");
  const draft = `${file}.${randomUUID()}`;
  const server = await startPrivateRedis(place, log);
  try {
    await takeSnapshot(place.home);
    // It holds commands and their environments as they were given. A copy takes its source's mode.
    await chmod(dump, 0o600);
    await copyFile(dump, draft);
    await flush(draft);
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    const cause = messageOf(error).replace(draft, file);
    throw new Refusal("unavailable", `No backup was written (${cause}). Mend that, and try again.`);
  } finally {
    await rm(dump, { force: true });
    await server.stop();
  }
}

async function takeSnapshot(home: string): Promise<void> {
  const redis = new Redis({ path: privateSocket(home), retryStrategy: () => null }).on("error", () => {});
  const isBusy = async (): Promise<boolean> =>
    /^(rdb_bgsave|aof_rewrite)_in_progress:1/m.test(await redis.info("persistence"));
  try {
    while (await isBusy()) await sleep(POLL_MS);
    await redis.bgsave();
    while (await isBusy()) await sleep(POLL_MS);
    if (!/^rdb_last_bgsave_status:ok/m.test(await redis.info("persistence")))
      throw new Error(`Redis could not save; see ${join(redisFolder(home), "redis.log")}`);
  } finally {
    redis.disconnect();
  }
}

async function flush(file: string): Promise<void> {
  const handle = await open(file);
  await handle.sync().finally(() => handle.close());
}

/**
 * Replaces the private Redis's data with the snapshot in `file`, once a Redis has loaded that elsewhere.
 * Gives the folder where the earlier data now is, if there was any.
 */
export async function restore({ home, env }: Place, file: string, log: Logger): Promise<string | null> {
  await refuseOtherFile(file);
  const folder = redisFolder(home);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const lock = isHeld(join(folder, "users")) ? null : await tryLock(folder);
  if (lock === null)
    throw new Refusal(
      "conflict",
      `The private Redis in ${folder} is running. Stop "drover up", and try again. If that was killed, start it and stop it once more.`,
    );
  const trial = await mkdtemp(join(folder, "trial-"));
  try {
    const { path } = await ensureRedisServer(env, home, (line) => log.info(line));
    await load({ home: trial, env: { ...env, DROVER_REDIS_SERVER: path } }, file, log);
    const stamp = new Date().toISOString().replaceAll(":", "-");
    const earlier = existsSync(dataOf(home)) ? join(folder, `replaced-${stamp}`) : null;
    if (earlier !== null) await rename(dataOf(home), earlier);
    await rename(dataOf(trial), dataOf(home));
    return earlier;
  } finally {
    await rm(trial, { recursive: true, force: true });
    closeSync(lock);
  }
}

/** Redis would take an empty file for an empty store. */
async function refuseOtherFile(file: string): Promise<void> {
  let start: string;
  try {
    const handle = await open(file);
    start = (await handle.read({ length: 6 }).finally(() => handle.close())).buffer.toString("latin1", 0, 6);
  } catch (error) {
    throw new Refusal("invalid", `${file} cannot be read (${messageOf(error)}). Check the path.`);
  }
  if (!/^(REDIS|VALKEY)/.test(start))
    throw new Refusal("invalid", `${file} is not a Redis snapshot. Give a file that "drover backup" wrote.`);
}

/** With an append-only file on, Redis ignores dump.rdb. It does take a snapshot as the start of that file. */
async function load(trial: Place, file: string, log: Logger): Promise<void> {
  const copy = join(redisFolder(trial.home), "appendonly.aof");
  await mkdir(redisFolder(trial.home));
  await copyFile(file, copy);
  await chmod(copy, 0o600);
  await flush(copy);
  const server = await startPrivateRedis(trial, log).catch((error: unknown) => {
    const remedy = /RDB format version/i.test(messageOf(error))
      ? "Another Redis or Valkey wrote it. Point DROVER_REDIS_SERVER at that one."
      : `It is damaged or cut short ("redis-check-rdb" says where). Use another backup.`;
    throw new Refusal("invalid", `Redis could not load ${file}, so nothing was changed. ${remedy}`);
  });
  await server.stop();
}
