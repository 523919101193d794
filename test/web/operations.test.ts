import { expect, test } from "vitest";
import { hasStatus } from "../support/fleet.js";
import { button, createDashboard, field, goTo, region, see, textsOf } from "./dashboard.js";

test("a process shows its output live and in colour, takes input, and can be killed", async () => {
  const { fleet, client, open } = await createDashboard();
  await fleet.startWorker();
  const page = await open("/processes");
  await see(page, "No processes yet");
  await page.keyboard.press("c");
  await field(page, "Command").fill(
    String.raw`printf '10%%\r\033[31mred\033[0m plain\n'; sed -u 's/^/got /'; seq 3000; sleep 600`,
  );
  await button(page, "Run").click();
  const lines = page.locator(".terminal .line");
  await textsOf(lines).toEqual(["red plain"]);
  const colourOf = (text) =>
    lines.getByText(text, { exact: true }).evaluate((part) => getComputedStyle(part).color);
  expect(await colourOf("red")).toBe("rgb(185, 45, 45)");
  expect(await colourOf("plain")).not.toBe(await colourOf("red"));

  await field(page, "Input").fill("héllo");
  await page.keyboard.press("Enter");
  await textsOf(lines).toEqual(["red plain", "got héllo"]);
  await button(page, "End input").click();
  await textsOf(lines.last()).toEqual(["3000"]);
  expect(await lines.count()).toBeLessThan(200);
  await field(page, "Lines of output").press("Home");
  await textsOf(lines.first()).toEqual(["red plain"]);
  await button(page, "Latest").click();
  await textsOf(lines.last()).toEqual(["3000"]);

  await button(page, "Kill").click();
  await button(page.getByRole("dialog"), "Kill").click();
  await textsOf(page.locator(".page-name .badge")).toEqual(["Killed"]);
  expect((await client.processes.list()).items).toMatchObject([{ status: "killed" }]);
  expect(await field(page, "Input").count()).toBe(0);
});

test("the fleet shows workers and demand, and counts a changed state as no failure", async () => {
  const { fleet, client, open } = await createDashboard();
  const page = await open("/fleet");
  await see(page, "No worker is running");
  await fleet.startDispatcher();
  const stopped = await fleet.task(await fleet.addTask({ command: "true" }), hasStatus("dispatched"));
  await client.tasks.block(stopped.id);
  await fleet.startWorker();
  await fleet.addProcess("true", { pool: "gpu" });
  await fleet.task(await fleet.addTask({ command: "false", maxFailures: 1 }));

  await see(region(page, "Workers"), `pid ${process.pid}`);
  await textsOf(region(page, "Demand").locator("tr", { hasText: "gpu" }).locator("td")).toEqual([
    "gpu",
    "1",
    "None",
  ]);
  await see(field(page, "No failure"), "State changed 1");
  await see(field(page, "Went wrong"), "Failed 1");
  await see(page, "1 of 2 runs went wrong");
  await see(region(page, "Throughput"), "1 run started");
  await goTo(page, `/tasks/${stopped.id}`);
  await see(region(page, "Runs"), "not a failure");
});

test("one list has all that needs a person: no sign-in, no worker, a review and a block", async () => {
  const signedOut = { codex: { config: { "model_providers.scripted.requires_openai_auth": true } } };
  const { fleet, open } = await createDashboard({ profiles: { signedOut } });
  const page = await open("/attention");
  await see(page, "Nothing needs you");
  await fleet.start();
  await fleet.addTask({ title: "For an agent", profile: "signedOut" });
  await fleet.addTask({ title: "To look at", command: "true", review: true });
  await fleet.addTask({ title: "Broken", command: "exit 9", maxFailures: 1 });
  await fleet.addProcess("true", { pool: "gpu" });

  await see(region(page, "Holding work back"), "Codex is not signed in");
  await see(region(page, "Holding work back"), "drover worker --pool gpu");
  await see(region(page, "Blocked"), "exited with code 9");
  await textsOf(page.locator(".place-count")).toEqual(["4"]);
  await button(region(page, "In review"), "Approve").click();
  await textsOf(page.locator(".place-count")).toEqual(["3"]);
  expect(await page.title()).toBe("(3) Needs you · Drover");
  await page.getByRole("link", { name: "not signed in" }).click();
  await page.getByRole("heading", { name: "For an agent" }).waitFor();
});

test("a schedule is added, run, paused and removed, and never replaces another", async () => {
  const { client, open } = await createDashboard();
  await client.schedules.create({ id: "taken", cron: "0 3 * * *", process: { command: "true" } });
  const page = await open("/schedules");
  await button(page, "New schedule").click();
  await field(page, "Name").fill("taken");
  await field(page, "Title").fill("Upgrade");
  await button(page, "Create schedule").click();
  await see(page.getByRole("alert"), "already a schedule");
  await field(page, "Name").fill("nightly.1");
  await button(page, "Create schedule").click();
  await see(page, "It has not fired yet");
  const { nextAt } = await client.schedules.get("nightly.1");
  expect(await page.locator(".facts time").getAttribute("datetime")).toBe(nextAt);

  await button(page, "Run now").click();
  await see(region(page, "Firings"), "Manual");
  const [task] = (await client.tasks.list()).items;
  expect(await region(page, "Firings").getByRole("link").getAttribute("href")).toBe(`/tasks/${task.id}`);
  await button(page, "Pause").click();
  await button(page, "Resume").waitFor();
  await button(page, "Remove").click();
  await button(page.getByRole("dialog"), "Remove").click();
  await textsOf(page.locator(".row-title")).toEqual(["taken"]);
  expect((await client.schedules.get("taken")).cron).toBe("0 3 * * *");
});
