import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** A fault that its message explains, with no need of a stack. It is named as in src/domain, which may not be built yet. */
export class Refusal extends Error {
  name = "Refusal";
}

/** Set-up speaks on stderr, since stdout belongs to the command that follows it. */
export const say = (line) => console.error(`[set-up] ${line}`);

/** Runs a command in the project's root, and ends it if this process is told to end. */
export async function run(program, args, env = {}) {
  const command = [program, ...args].join(" ");
  say(`Running: ${command}`);
  let received;
  const forward = (signal) => child.kill((received = signal));
  for (const signal of SIGNALS) process.on(signal, forward);
  const child = spawn(program, args, { cwd: ROOT, env: { ...process.env, ...env }, stdio: ["ignore", 2, 2] });
  const [ending] = await once(child, "exit").catch((error) => [error.message]);
  for (const signal of SIGNALS) process.off(signal, forward);
  if (received) process.kill(process.pid, received);
  if (ending !== 0) throw new Refusal(`"${command}" failed (${ending ?? "killed"}).`);
}

export async function main(steps) {
  process.chdir(ROOT);
  try {
    await steps();
  } catch (error) {
    if (error.name !== "Refusal") throw error;
    say(error.message);
    process.exitCode = 1;
  }
}
