import { type ChildProcess, spawn, type StdioOptions } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { inheritedMarkers } from "./markers.js";
import type { Launch } from "./messages.js";

const TERMINAL_MAIN = fileURLToPath(new URL("terminal-main.js", import.meta.url));

/** The terminal's host tells its command's exit here. */
export const EXIT_FD = 3;
/** A held child waits for a line here before it becomes its command. */
export const GATE_FD = 4;
/** The command's variables reach the terminal's host behind this prefix, so that NODE_OPTIONS and the like spare it. */
export const TERMINAL_ENV_PREFIX = "DROVER_TERMINAL_";

/** Node with the least memory and the fewest threads. */
export const SMALL_NODE_FLAGS = ["--max-semi-space-size=1", "--v8-pool-size=1"];

/** Starts the command in a session of its own. If `held`, it runs nothing until its gate is opened. */
export function launchProcess(launch: Launch, marker: string, held: boolean): ChildProcess {
  let { argv, env } = launch;
  if (launch.input === "pty") {
    argv = [process.execPath, ...SMALL_NODE_FLAGS, TERMINAL_MAIN, ...argv];
    const hidden = Object.entries(env).map(([name, value]) => [TERMINAL_ENV_PREFIX + name, value] as const);
    env = { ...inheritedMarkers(), [marker]: env[marker] ?? "", ...Object.fromEntries(hidden) };
  }
  if (held) argv = ["/bin/sh", "-c", `read -r _ <&${GATE_FD} && exec "$@" ${GATE_FD}<&-`, "sh", ...argv];

  const opened: number[] = [];
  const openPipe = (path: string): number => {
    // Without O_NONBLOCK this would hang if the worker has just died. Spawning makes the child's end blocking.
    const fd = openSync(path, constants.O_WRONLY | constants.O_NONBLOCK);
    opened.push(fd);
    return fd;
  };
  try {
    const output = openPipe(launch.outputPath);
    const stdio: StdioOptions = [
      launch.input === "none" ? "ignore" : "pipe",
      output,
      launch.errorPath === null ? output : openPipe(launch.errorPath),
      launch.input === "pty" ? "pipe" : "ignore",
      held ? "pipe" : "ignore",
    ];
    return spawn(argv[0] ?? "", argv.slice(1), { cwd: launch.cwd, env, stdio, detached: true });
  } finally {
    for (const fd of opened) closeSync(fd);
  }
}
