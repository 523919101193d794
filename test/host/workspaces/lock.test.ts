import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { withLock } from "../../../src/host/workspaces/lock.js";
import { tempFolder } from "./fixtures.js";

const LOCK = new URL("../../../dist/host/workspaces/lock.js", import.meta.url).href;

function worker(home, body) {
  const code = `import * as fs from "node:fs/promises"; import { withLock } from "${LOCK}"; const home = process.argv[1]; ${body}`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", code, home], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

async function holder(home) {
  const child = worker(
    home,
    `await withLock(home, "a", undefined, async (hold) => {
      console.log("held");
      await new Promise((resolve) => process.stdin.once("data", resolve));
      console.log(await hold.confirm().then(() => "kept", () => "lost"));
    });`,
  );
  await once(child.stdout, "data");
  return child;
}

async function verdictOf(child) {
  child.stdin.write("go");
  return String(await once(child.stdout, "data")).trim();
}

test.each([
  ["short", "."],
  ["too long for a socket", "x".repeat(120)],
])("processes take turns in a home whose path is %s", async (_name, inner) => {
  const folder = tempFolder();
  const home = join(folder, inner);
  const count = join(folder, "count");
  writeFileSync(count, "0");
  const add = `for (let n = 0; n < 40; n++) await withLock(home, "a", undefined, async () =>
    fs.writeFile("${count}", String(Number(await fs.readFile("${count}", "utf8")) + 1)));`;
  await Promise.all([1, 2, 3].map(() => once(worker(home, add), "exit")));
  expect(readFileSync(count, "utf8")).toBe("120");
  expect(readdirSync(join(home, "locks"))).toEqual([]);
});

test("a killed holder's lock is free without waiting for it to age", async () => {
  const home = tempFolder();
  (await holder(home)).kill("SIGKILL");
  const token = readdirSync(join(home, "locks"), { recursive: true }).find((name) => name.includes("/"));
  const keepFresh = setInterval(() => {
    try {
      utimesSync(join(home, "locks", token), new Date(), new Date());
    } catch {
      // The lock has been broken.
    }
  }, 500);
  onTestFinished(() => clearInterval(keepFresh));
  expect(await withLock(home, "a", AbortSignal.timeout(30_000), async () => "taken")).toBe("taken");
});

test("a holder that hangs loses the lock and learns of it, while a slow one keeps it", async () => {
  const [hungHome, slowHome] = [tempFolder(), tempFolder()];
  const [hung, slow] = await Promise.all([holder(hungHome), holder(slowHome)]);
  const waiting = new AbortController();
  const waiter = withLock(slowHome, "a", waiting.signal, async () => "taken").catch(() => "gave up");
  await expect(withLock(slowHome, "a", AbortSignal.timeout(1000), async () => {})).rejects.toThrow("timeout");
  hung.kill("SIGSTOP");
  await withLock(hungHome, "a", AbortSignal.timeout(60_000), async (hold) => {
    hung.kill("SIGCONT");
    expect(await verdictOf(hung)).toBe("lost");
    await hold.confirm();
  });
  waiting.abort();
  expect([await waiter, await verdictOf(slow)]).toEqual(["gave up", "kept"]);
});
