import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { Freezer } from "../../../src/host/keeper/freezer.js";
import { sharedClockMs } from "../../../src/host/keeper/messages.js";
import {
  ESCAPEES,
  newFolder,
  newKeeper,
  noProc,
  readPids,
  request,
  start,
  stateOf,
  statesOf,
} from "./processes.js";

const KILLED = { exitCode: null, signal: "SIGKILL" };
const numbers = (count, end) => Array.from({ length: count }, (_, i) => `${i + 1}${end}`).join("");

describe("output and input", () => {
  test("stdout and stderr keep their order, and can be opened by name", async () => {
    const script = "for i in $(seq 1 2 400); do echo $i; echo $((i+1)) > /dev/stderr; done; exit 3";
    const { child, output } = await start(await newKeeper(), script);
    expect(await child.ended).toEqual({ exitCode: 3, signal: null });
    expect(output()).toBe(numbers(400, "\n"));
  });

  test("stderr goes apart when asked", async () => {
    let errors = "";
    const onErrorOutput = (chunk) => (errors += chunk);
    const { child, output } = await start(await newKeeper(), "echo out; echo err >&2", { onErrorOutput });
    await child.ended;
    expect([output(), errors]).toEqual(["out\n", "err\n"]);
  });

  test("many children each get all of their own output, and leave no file open", async () => {
    const keeper = await newKeeper();
    const round = () =>
      Promise.all(
        Array.from({ length: 40 }, async (_, i) => {
          const { child, output } = await start(keeper, ["seq", String(i * i * 20)]);
          await child.ended;
          expect(output() === numbers(i * i * 20, "\n")).toBe(true);
        }),
      );
    const openFiles = () =>
      (noProc ? [] : ["self", keeper.pid]).map((pid) => readdirSync(`/proc/${pid}/fd`).length);
    await round();
    const before = openFiles();
    await round();
    await round();
    expect(Math.max(0, ...openFiles().map((count, i) => count - before[i]))).toBeLessThan(40);
  });

  test("a child has the given environment and its markers, and nothing else", async () => {
    const { child, output } = await start(await newKeeper(), ["/usr/bin/env"], { env: { A: "b c" } });
    await child.ended;
    const seen = Object.fromEntries(
      output()
        .trim()
        .split("\n")
        .map((line) => line.split("=")),
    );
    expect(seen).toEqual({ A: "b c", DROVER_RUN_ID: "run_1", ...child.markers });
  });

  test.each(["pipe", "pty"])("input by %s arrives whole, and ends", async (input) => {
    const { child, output } = await start(await newKeeper(), "echo got $(wc -c)", { input });
    await child.write(`${"x".repeat(99)}\n`.repeat(2000));
    await child.write("é");
    child.closeInput();
    await child.ended;
    expect(output()).toContain("got 200002");
  });

  test.each(["none", "pipe", "pty"])("a write that nobody reads resolves, with input %s", async (input) => {
    const { child } = await start(await newKeeper(), "sleep 0.1", { input });
    await child.write("line\n".repeat(200_000));
    expect((await child.ended).exitCode).toBe(0);
    await child.write("after the end");
  });

  test("a terminal loses no tail of a fast output, even to a slow reader", async () => {
    const keeper = await newKeeper();
    for (const slowMs of [0, 0, 0, 300]) {
      let output = "";
      const onOutput = (chunk) => {
        if (output === "") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, slowMs);
        output += chunk;
      };
      const { child } = await start(keeper, "test -t 1 && seq 12000; exit 4", { input: "pty", onOutput });
      expect(await child.ended).toEqual({ exitCode: 4, signal: null });
      expect(output.length).toBe(numbers(12_000, "\r\n").length);
    }
  });

  test("a terminal's command gets NODE_OPTIONS, which does not break the terminal", async () => {
    const env = { NODE_OPTIONS: "--no-such-flag" };
    const { child, output } = await start(await newKeeper(), "echo $NODE_OPTIONS; kill -PIPE $$", {
      input: "pty",
      env,
    });
    expect(await child.ended).toEqual({ exitCode: null, signal: "SIGPIPE" });
    expect(output()).toBe("--no-such-flag\r\n");
  });
});

test.each(["none", "pty"])(
  "a command that cannot start says why and what to do, with input %s",
  async (input) => {
    const keeper = await newKeeper();
    const cwd = newFolder();
    writeFileSync(join(cwd, "plain"), "");
    writeFileSync(join(cwd, "crlf"), "#!/bin/sh\r\n", { mode: 0o755 });
    for (const [argv, overrides, exitCode, reason] of [
      [["no-such-program"], {}, 127, /"no-such-program" was not found.*PATH/],
      [["true"], { cwd: join(cwd, "gone") }, 127, /gone" does not exist.*Create it/],
      [["true"], { cwd: join(cwd, "plain") }, 126, /plain" is not a folder/],
      [["./plain"], {}, 126, /chmod \+x/],
      [["echo", "a\0b"], {}, 126, /NUL/],
      [["echo", "x".repeat(3_000_000)], {}, 126, /too long/],
      [[], {}, 127, /empty/],
      ...(input === "pty" ? [] : [[["./crlf"], {}, 126, /interpreter is missing/]]),
    ]) {
      const spawned = await keeper.spawn(request(argv, Object.assign({ cwd, input }, overrides)));
      expect(spawned).toEqual({ kind: "not_started", exitCode, reason: expect.stringMatching(reason) });
    }
    expect((await (await start(keeper, "true")).child.ended).exitCode).toBe(0);
  },
);

describe.skipIf(noProc)("a child's tree", () => {
  test.each([
    ["at once", "", "none"],
    ["after a while", "sleep 0.6;", "none"],
    ["on a terminal", "", "pty"],
  ])("is gone when the child exits %s, though descendants hold its output", async (_, wait, input) => {
    const { child, folder, output } = await start(
      await newKeeper(),
      `${ESCAPEES}; ${wait} printf last; exit 7`,
      { input },
    );
    expect(await child.ended).toEqual({ exitCode: 7, signal: null });
    expect(output()).toBe("last");
    expect(statesOf(await readPids(folder))).toBe("gone");
  });

  test("includes a daemon that is just being started at the exit", async () => {
    const keeper = await newKeeper();
    for (let i = 0; i < 100; i++) {
      const { child, output } = await start(keeper, "setsid env env env sleep 300 & echo $!");
      await child.ended;
      expect(stateOf(Number(output()))).toBe("gone");
    }
  });

  test("may hide a descendant, which delays no end and writes into no other child's output", async () => {
    const keeper = await newKeeper();
    const hidden = "echo $$ > pids; until [ -e go ] || [ ! -e pids ]; do sleep 0.02; done; echo stray";
    const first = await start(
      keeper,
      `(setsid env -i sh -c '${hidden}' &); until [ -e pids ]; do sleep 0.01; done`,
    );
    await first.child.ended;
    const second = await start(keeper, "cat", { input: "pipe" });
    writeFileSync(join(first.folder, "go"), "");
    const pids = await readPids(first.folder);
    await expect.poll(() => statesOf(pids)).toBe("gone");
    await second.child.kill();
    expect(first.output() + second.output()).toBe("");
  });

  test.each(["none", "pty"])("ends on kill, and no other does, with input %s", async (input) => {
    const keeper = await newKeeper();
    const script = `${ESCAPEES}; wait`;
    const [doomed, spared] = [await start(keeper, script, { input }), await start(keeper, script)];
    const [doomedPids, sparedPids] = [await readPids(doomed.folder), await readPids(spared.folder)];
    expect(await doomed.child.kill()).toEqual({ exitCode: null, signal: "SIGTERM" });
    expect([statesOf(doomedPids), statesOf(sparedPids)]).toEqual(["gone", "running"]);
  });

  test("gets time to clean up after its shell has died, and SIGKILL if it ignores SIGTERM", async () => {
    const script = `
      setsid sh -c 'trap "sleep 0.1; echo cleaned; exit" TERM; echo $$ > tidy; while :; do sleep 1 & wait; done' &
      setsid env -i sh -c 'trap "" TERM; echo $$ > pids; exec sleep 300' & wait`;
    const { child, folder, output } = await start(await newKeeper(), script);
    const pids = [...(await readPids(folder, "tidy")), ...(await readPids(folder))];
    await child.kill();
    expect([output(), statesOf(pids)]).toEqual(["cleaned\n", "gone"]);
  });

  test("loses only the descendants with a given variable, and theirs", async () => {
    const script = `sleep 300 & echo $! $$ > spared
      TOOL=1 sh -c 'env -i sleep 300 & echo $! $$ > pids; wait' & cat`;
    const { child, folder } = await start(await newKeeper(), script, { input: "pipe" });
    const [spared, pids] = [await readPids(folder, "spared"), await readPids(folder)];
    await child.killDescendantsWith("TOOL");
    expect([statesOf(spared), statesOf(pids)]).toEqual(["running", "gone"]);
  });

  test.each(["killAll", "close"])("is gone after %s, which is no death", async (method) => {
    const keeper = await newKeeper();
    const { child, folder } = await start(keeper, `trap "" TERM; ${ESCAPEES}; wait`);
    const pids = await readPids(folder);
    await keeper[method]();
    expect(statesOf(pids)).toBe("gone");
    expect(await Promise.race([keeper.died, child.ended])).toEqual(KILLED);
  });

  test("is killed by the worker if the keeper dies", async () => {
    const keeper = await newKeeper();
    const { child, folder, output } = await start(keeper, `echo before; ${ESCAPEES}; exec env -i sleep 300`);
    const pids = await readPids(folder);
    process.kill(keeper.pid, "SIGKILL");
    const unanswered = [keeper.spawn(request("true")), child.write("text")];
    await keeper.died;
    expect([statesOf(pids), output()]).toEqual(["gone", "before\n"]);
    expect(await Promise.race([child.ended, Promise.resolve("pending")])).toEqual(KILLED);
    await Promise.all(unanswered);
    expect(await keeper.spawn(request("true"))).toMatchObject({ kind: "not_started" });
  });
});

describe.skipIf(noProc)("a freeze", () => {
  async function frozen(script, overrides) {
    const keeper = await newKeeper();
    const started = await start(keeper, script, overrides);
    const pids = await readPids(started.folder);
    keeper.freezeAfter(20);
    await expect.poll(() => statesOf(pids)).toBe("stopped");
    return { keeper, pids, ...started };
  }

  test("stops every escapee at the deadline, until a new one is set", async () => {
    const { keeper, pids } = await frozen(`${ESCAPEES}; wait`);
    keeper.freezeAfter(600_000);
    await expect.poll(() => statesOf(pids)).toBe("running");
  });

  test("is not lifted by a deadline that passed on its way", async () => {
    const { keeper, pids, child } = await frozen("echo $$ > pids; exec sleep 300");
    keeper.freezeAfter(50);
    // The order leaves only when this thread is free again.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
    await child.write("a round trip");
    expect(statesOf(pids)).toBe("stopped");
  });

  test("is not even lifted for a moment by such a deadline", () => {
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    const onThaw = vi.fn();
    new Freezer(() => [], onThaw).freezeAt(sharedClockMs() - 1);
    vi.useRealTimers();
    expect(onThaw).not.toHaveBeenCalled();
  });

  test.each(["none", "pty"])("lets nothing run on its way to being killed, with input %s", async (input) => {
    const job = `trap "echo > ran" CONT HUP TERM; echo $$ > pids; while :; do sleep 300 & wait; done`;
    const { keeper, child, folder, pids } = await frozen(["bash", "-c", `set -m; sh -c '${job}' & wait`], {
      input,
    });
    const ended = child.kill();
    keeper.freezeAfter(600_000);
    expect(await ended).toEqual(KILLED);
    expect([statesOf(pids), existsSync(join(folder, "ran"))]).toEqual(["gone", false]);
  });

  test.each(["none", "pty"])("holds back a child spawned during it, with input %s", async (input) => {
    const keeper = await newKeeper();
    keeper.freezeAfter(0);
    const [killed, thawed] = [
      await start(keeper, "echo ran", { input }),
      await start(keeper, "echo ran", { input }),
    ];
    expect(await keeper.spawn(request(["no-such-program"]))).toMatchObject({ exitCode: 127 });
    expect(await killed.child.kill()).toEqual(KILLED);
    expect(killed.output() + thawed.output()).toBe("");
    keeper.freezeAfter(600_000);
    expect((await thawed.child.ended).exitCode).toBe(0);
    expect(thawed.output().trim()).toBe("ran");
  });
});
