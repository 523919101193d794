import { spawn } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../../config/config.js";
import { homeOf } from "../../config/home.js";
import { SOCKET_NAME } from "../../config/private-socket.js";
import { Refusal } from "../../domain/refusal.js";
import { ensureRedisServer } from "./install.js";
import { asArguments, ask, POLL_MS, serverEnv, SOCKET_ONLY } from "./socket.js";

const START_TIMEOUT_MS = 30_000;
const LONGEST_TMPDIR_BYTES = 70;

/** Runs the server until stdin closes, which it does however this process ends, and then removes the folder. */
const WHILE_PARENT_LIVES = 'exec 2>&1; "$@" & read -r _; kill -9 $!; wait; rm -rf "$0"';

/** A Redis that keeps nothing and leaves nothing behind. `config` says where to find or install the program. */
export async function startThrowawayRedis(
  config: Pick<Config, "home" | "env"> = { home: homeOf(process.env, process.cwd()), env: process.env },
  log: { info(line: string): void } = { info: (line) => process.stderr.write(`${line}\n`) },
): Promise<{ url: string; stop: () => Promise<void> }> {
  const { path } = await ensureRedisServer(config.env, config.home, (line) => log.info(line));
  const parent = Buffer.byteLength(tmpdir()) > LONGEST_TMPDIR_BYTES ? "/tmp" : tmpdir();
  const folder = mkdtempSync(join(parent, "drover-redis-"));
  const shell = spawn("/bin/sh", ["-c", WHILE_PARENT_LIVES, folder, path, ...asArguments(SOCKET_ONLY)], {
    cwd: folder,
    env: serverEnv(config.env),
    detached: true,
    stdio: ["pipe", "pipe", "ignore"],
  });
  const output = text(shell.stdout);
  async function stop(): Promise<void> {
    shell.stdin.destroy();
    await output;
  }

  const url = join(folder, SOCKET_NAME);
  const deadlineMs = performance.now() + START_TIMEOUT_MS;
  while (performance.now() < deadlineMs) {
    if ((await ask(url, "PING")) === "+PONG") return { url, stop };
    await sleep(POLL_MS);
  }
  await stop();
  throw new Refusal(
    "unavailable",
    `${path} did not start. Name another in DROVER_REDIS_SERVER. It said:\n${await output}`,
  );
}
