import { spawn } from "@lydell/node-pty";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { built, scriptArguments } from "../config/folder.js";

const script = (body, redact = "(text) => text") =>
  scriptArguments(`import { createLogger } from ${built("host/logger.js")};
    const log = createLogger("info", ${redact}); ${body}`);

async function logged(body, redact) {
  const { stderr } = await execa(process.execPath, script(body, redact), { reject: false });
  return stderr.split("\n").map((line) => JSON.parse(line));
}

test("every line is out as JSON, even if the process is killed at once", async () => {
  const lines = await logged(`log.debug("hidden");
    for (let n = 0; n < 3000; n++) log.warn({ event: "run.lost", n }, "lost");
    process.kill(process.pid, "SIGKILL");`);
  expect(lines).toHaveLength(3000);
  expect(lines.at(-1)).toMatchObject({ level: 40, event: "run.lost", n: 2999, msg: "lost" });
});

test("a secret is masked wherever it is, also one that JSON escapes", async () => {
  const secret = JSON.stringify('se"cr\\et\n');
  const [line] = await logged(
    `const s = ${secret}; log.child({ bound: s }).error({ err: new Error(s), deep: [{ [s]: s }] }, s)`,
    `(text) => text.replaceAll(${secret}, "***")`,
  );
  expect(line).toMatchObject({ bound: "***", err: { message: "***" }, deep: [{ "***": "***" }], msg: "***" });
});

test("if masking fails, nothing of the line goes out", async () => {
  const lines = await logged(
    'log.info({ key: "hunter2" }, "hunter2")',
    "(text) => { throw new Error(text) }",
  );
  expect(lines).toMatchObject([{ event: "log.withheld" }]);
  expect(JSON.stringify(lines)).not.toContain("hunter2");
});

test("on a terminal a line is readable, and its text cannot steer the terminal", async () => {
  const body = String.raw`log.warn({ a: "\u009b2J" }, "x\u001b]0;title\u0007\ry"); setInterval(() => {}, 1000)`;
  const terminal = spawn(process.execPath, script(body), { env: { NO_COLOR: "1" } });
  onTestFinished(() => terminal.kill());
  let screen = "";
  terminal.onData((text) => (screen += text));
  await expect.poll(() => screen).toContain("\n");
  expect(screen).toMatch(/^\[[\d:]+] WARN: x<U\+001b>]0;title<U\+0007><U\+000d>y {"a":"<U\+009b>2J"}\r\n$/);
});
