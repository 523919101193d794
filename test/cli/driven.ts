import { stripVTControlCharacters } from "node:util";
import { fileURLToPath } from "node:url";
import { spawn as spawnInTerminal } from "@lydell/node-pty";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { startServer } from "../../src/api/server.js";
import { createClient } from "../../src/client/index.js";
import { createFleet } from "../support/fleet.js";

export const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const TOKEN = "write-token-of-the-test";

/** A fleet and a server in this process, and the built `drover` as a child that talks to them. */
export async function drive({ workers = 1, ...options } = {}) {
  const fleet = await createFleet({
    ...options,
    env: { DROVER_PORT: "0", DROVER_TOKEN: TOKEN, ...options.env },
  });
  let server = await startServer(fleet.backend);
  onTestFinished(() => server.close());
  if (workers > 0) await fleet.start(workers);

  const cwd = fleet.folder();
  const { url } = server;
  const env = { PATH: process.env.PATH, HOME: cwd, DROVER_URL: url, DROVER_TOKEN: TOKEN };

  /** Resolves with `{exitCode, stdout, stderr}`. Until then, `seen` has what it has written. */
  function drover(words, { input, env: more } = {}) {
    const child = execa(process.execPath, [MAIN, ...words], {
      cwd,
      env: { ...env, ...more },
      extendEnv: false,
      reject: false,
      stripFinalNewline: false,
      input: input ?? "",
    });
    const seen = { stdout: "", stderr: "" };
    for (const name of Object.keys(seen)) child[name].on("data", (text) => (seen[name] += text));
    onTestFinished(() => void child.kill("SIGKILL"));
    return Object.assign(child, { seen });
  }

  /** The stdout of a command that must succeed. */
  async function ok(...words) {
    const { exitCode, stdout, stderr } = await drover(words);
    expect(exitCode, stderr).toBe(0);
    return stdout.trimEnd();
  }

  function inTerminal(words) {
    const terminal = spawnInTerminal(process.execPath, [MAIN, ...words], { cwd, env, cols: 100, rows: 40 });
    let written = "";
    let seenUpTo = 0;
    let exitCode = null;
    terminal.onData((text) => (written += text));
    const exited = new Promise((resolve) => terminal.onExit((exit) => resolve((exitCode = exit.exitCode))));
    onTestFinished(() => (exitCode === null ? terminal.kill("SIGKILL") : undefined));
    const text = () => stripVTControlCharacters(written);
    return {
      exited,
      text,
      type: (keys) => terminal.write(keys),
      /** Waits for `wanted` to be drawn, after what was last waited for. */
      async shows(wanted) {
        await expect.poll(() => text().slice(seenUpTo)).toContain(wanted);
        seenUpTo = text().indexOf(wanted, seenUpTo) + wanted.length;
      },
    };
  }

  return {
    fleet,
    cwd,
    env,
    drover,
    ok,
    inTerminal,
    json: async (...words) => JSON.parse(await ok(...words, "--json")),
    client: createClient({ url, token: TOKEN }),
    stopServer: () => server.close(),
    startServerAgain: async () => {
      server = await startServer((await fleet.connect("server", { DROVER_PORT: new URL(url).port })).backend);
    },
  };
}
