import { mkdirSync, readFileSync } from "node:fs";
import { stat } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Environment } from "./binary.js";

export const codexHome = (env: Environment): string =>
  resolve(env.CODEX_HOME || join(env.HOME || homedir(), ".codex"));

/** Codex refuses a home that does not exist. If it cannot be made, Codex is the one to say so. */
export function ensureHome(env: Environment): string {
  const home = codexHome(env);
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
  } catch {}
  return home;
}

export function readUserConfig(env: Environment): string {
  try {
    return readFileSync(join(codexHome(env), "config.toml"), "utf8");
  } catch {
    return "";
  }
}

async function fingerprint(home: string): Promise<string> {
  const marks = ["auth.json", "config.toml"].map((name) =>
    stat(join(home, name)).then(
      ({ ino, size, mtimeMs }) => `${ino}:${size}:${mtimeMs}`,
      () => "missing",
    ),
  );
  return (await Promise.all(marks)).join();
}

/** Returns a check of whether the sign-in or the user's settings have changed since now. */
export async function watchHome(env: Environment): Promise<() => Promise<boolean>> {
  const home = codexHome(env);
  const before = await fingerprint(home);
  return async () => (await fingerprint(home)) !== before;
}
