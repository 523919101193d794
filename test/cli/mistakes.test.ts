import { expect, test } from "vitest";
import { drive } from "./driven.js";

test("a mistake exits 2 with its cause and fix, prints no stack, and adds nothing", async () => {
  const { drover, client, stopServer } = await drive({ workers: 0 });
  async function expectRefusal(line, message, env) {
    const { exitCode, stdout, stderr } = await drover(line.split(" "), { env });
    expect({ exitCode, stdout, stderr }, line).toEqual({
      exitCode: 2,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
    expect(stderr).not.toMatch(/^\s+at /m);
  }

  for (const [line, message, env] of [
    ["task add Fix the test", /quotes/],
    ["task add A --timeout 0", /--timeout: must be a duration above zero/],
    ["task add A --profile nobody", /--profile: .*"nobody".*default/],
    ["task add A --ref main", /--ref .*Add --repo/],
    ["task show nothing", /id or key "nothing".*drover task list/],
    ["task import gone.csv", /Cannot read gone.csv/],
    ["proc run ls -la", /Put -- before/],
    ["proc run npm test --watch src", /need --conversation/],
    ["proc show 7", /id "7"/],
    ["chat hello", /-m "TEXT"/],
    ["schedule add s --cron @daily --tz Mars/Olympus -- true", /--tz: .*Mars/],
    ["status", /DROVER_TOKEN/, { DROVER_TOKEN: "wrong" }],
    ["status", /DROVER_URL must be/, { DROVER_URL: "localhost" }],
  ])
    await expectRefusal(line, message, env);
  for (const kind of ["tasks", "processes", "conversations", "schedules"])
    expect((await client[kind].list()).items).toEqual([]);

  await stopServer();
  await expectRefusal("task add A --wait", /No answer from Drover.*"drover up"/s);
});

test("a folder that is not here is a warning, since a worker elsewhere may have it", async () => {
  const { drover, cwd } = await drive({ workers: 0 });
  expect(await drover(["task", "add", "A", "--dir", "gone"])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/^task_\w+\n$/),
    stderr: expect.stringContaining(`warning: There is no ${cwd}/gone`),
  });
});
