import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { drive } from "./driven.js";

const UNTIL_GO = "echo one; until [ -e go ]; do sleep 0.1; done; echo two";

test("proc run --wait prints the output, and exits by the result", async () => {
  const { drover, cwd } = await drive();
  const run = (...words) => drover(["proc", "run", "--wait", ...words]);
  const failure = (stderr) => ({ exitCode: 1, stderr: expect.stringMatching(stderr) });
  expect(
    await Promise.all([
      run("--", "printf", "%s|", "a b", "$HOME", "--json"),
      run("--env", "WHO=a=b", "--", 'echo "$WHO in $PWD"'),
      run("--", "echo oops >&2; exit 3"),
      run("--", "no-such-program"),
      run("--cwd", "gone", "--", "true"),
      run("--timeout", "100ms", "--", "sleep", "600"),
    ]),
  ).toMatchObject([
    { exitCode: 0, stdout: "a b|$HOME|--json|" },
    { exitCode: 0, stdout: `a=b in ${cwd}\n` },
    { ...failure(/exited 3/), stdout: "oops\n" },
    failure(/no-such-program/),
    failure(`${cwd}/gone`),
    failure(/timed_out/),
  ]);
});

test("a process is started, fed, read, listed and killed by its id", async () => {
  const { ok, json, drover } = await drive();
  const id = await ok("proc", "run", "--", "cat");
  await ok("proc", "input", id, "hello");
  const waiting = drover(["proc", "wait", id]);
  await expect.poll(() => waiting.seen.stdout).toBe("hello\n");
  expect(await ok("proc", "list", "--status", "running")).toMatch(new RegExp(`${id} +running .* cat$`));
  expect(await ok("proc", "kill", id)).toBe(`${id}  killed  cat`);
  expect(await waiting).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("killed") });
  expect(await ok("proc", "log", id, "--offset", "2")).toBe("llo");
  expect(await json("proc", "show", id)).toMatchObject({ status: "killed", consumed: false });
});

test("waiting rides out a restart of the server, and prints each line once", async () => {
  const { drover, cwd, stopServer, startServerAgain } = await drive();
  const waiting = drover(["proc", "run", "--wait", "--", UNTIL_GO]);
  await expect.poll(() => waiting.seen.stdout).toBe("one\n");
  await stopServer();
  await expect.poll(() => waiting.seen.stderr).toContain("Reconnecting");
  writeFileSync(join(cwd, "go"), "");
  await startServerAgain();
  expect(await waiting).toMatchObject({ exitCode: 0, stdout: "one\ntwo\n" });
});

test("Ctrl-C ends the watching and not the work, and says how to stop that", async () => {
  const { drover, client } = await drive();
  const waiting = drover(["proc", "run", "--wait", "--", UNTIL_GO]);
  await expect.poll(() => waiting.seen.stdout).toBe("one\n");
  waiting.kill("SIGINT");
  const { exitCode, stderr } = await waiting;
  const [{ id, status }] = (await client.processes.list()).items;
  expect([exitCode, status]).toEqual([130, "running"]);
  expect(stderr).toContain(`drover proc kill ${id}`);
});

test("with no worker, status and waiting both say what to start", async () => {
  const { drover, ok, fleet } = await drive({ workers: 0 });
  const waiting = drover(["proc", "run", "--wait", "--pool", "gpu", "--", "true"]);
  await expect.poll(() => waiting.seen.stderr).toContain('"drover worker --pool gpu"');
  expect(await ok("status")).toMatch(/"drover worker".*"drover dispatch".*1 in gpu/s);
  await fleet.startWorker({ pool: "gpu" });
  expect((await waiting).exitCode).toBe(0);
});
