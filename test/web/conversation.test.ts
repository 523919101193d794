import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as model from "../../src/agent/scripted/index.js";
import {
  button,
  createDashboard,
  field,
  goTo,
  inOrder,
  latch,
  region,
  say,
  see,
  textsOf,
} from "./dashboard.js";

const marksOf = (page) => textsOf(page.locator(".message .badge"));

test("a chat streams progress and tools, takes messages in mid-turn, and marks only the answer as one", async () => {
  const [first, second] = [latch(), latch()];
  function script({ index, lastUserText }) {
    if (lastUserText === "Another thing") return model.say("Later, then.");
    if (lastUserText === "In decimal") return [model.say("It is `42`."), model.waitFor(second.released)];
    if (index > 0) return model.waitFor(first.released);
    return [model.progress(["Looking ", "**closely**."]), model.shell("echo out-$((6 * 7)); exit 3")];
  }
  const { fleet, open } = await createDashboard({ script });
  await fleet.addTask({ title: "No chat", hold: true });
  await fleet.startWorker();
  const page = await open("/conversations");
  await see(page, "No conversations yet");
  await page.keyboard.press("c");
  await field(page, "Title (optional)").fill("Sums");
  await button(page, "Start").click();
  await say(page, "What is it?");
  await textsOf(page.locator(".is-progress strong")).toEqual(["closely"]);
  await page.locator("summary", { hasText: "Exit 3" }).click();
  await see(page, "out-42");

  await field(page, "While it works").selectOption("steer");
  await say(page, "In decimal");
  await marksOf(page).toEqual(["Steered"]);
  await field(page, "While it works").selectOption("queue");
  await say(page, "Another thing");
  await marksOf(page).toEqual(["Steered", "Queued"]);

  first.release();
  await see(page.locator(".is-progress"), "It is 42.");
  expect(await page.locator(".is-answer").count()).toBe(0);

  second.release();
  await textsOf(page.locator(".is-answer .markdown")).toEqual(["It is 42.", "Later, then."]);
  await textsOf(page.locator(".is-progress .markdown")).toEqual(["Looking closely."]);
  await textsOf(page.locator(".transcript .bubble")).toEqual(["What is it?", "In decimal", "Another thing"]);
  await marksOf(page).toEqual(["Steered"]);
  await textsOf(page.locator(".row-title")).toEqual(["Sums"]);
  await field(page, "Status").selectOption("all");
  await textsOf(page.locator(".row-title")).toEqual(["Sums", "No chat"]);
});

test("an incomplete or a stopped turn shows no answer, whatever it wrote", async () => {
  const script = inOrder(
    [model.say("All done!"), model.dropStream()],
    [model.say("Finished!"), model.hang()],
  );
  const { fleet, open } = await createDashboard({ script, profile: { maxContinuations: 0 } });
  await fleet.startWorker();
  const page = await open(`/conversations/${(await fleet.addConversation()).id}`);
  await say(page, "Try");
  await see(page, "Incomplete: this turn has no answer");
  await see(page, "Session retired.");
  await say(page, "Again");
  await see(page, "Finished!");
  await button(page, "Stop").click();
  await see(page, "Interrupted before it had an answer");
  await textsOf(page.locator(".is-progress .markdown")).toEqual(["All done!", "Finished!"]);
  expect(await page.locator(".is-answer, .ending.completed").count()).toBe(0);
});

test("an approval is denied in the chat, or allowed from the list of needs", async () => {
  const asking = (name) => model.escalatedShell(`touch ${name}`, `May I make ${name}?`);
  const script = inOrder(asking("denied"), asking("allowed"), model.say("Over."));
  const { fleet, open } = await createDashboard({ script, profile: { approvals: "ask" } });
  const path = fleet.folder();
  await fleet.startWorker();
  const page = await open(
    `/conversations/${(await fleet.addConversation({ workspace: { kind: "dir", path } })).id}`,
  );
  await say(page, "Go");
  await see(page, "Waiting for approval");
  await button(page, "Deny").click();
  await see(page, "May I make allowed?");
  await textsOf(page.locator(".place-count")).toEqual(["1"]);

  await goTo(page, "/attention");
  await button(region(page, "Awaiting approval"), "Allow").click();
  await see(page, "Nothing needs you");
  await page.goBack();
  await see(page, "Over.");
  await textsOf(page.locator(".approval .badge")).toEqual(["Denied", "Allowed"]);
  expect(["denied", "allowed"].map((name) => existsSync(join(path, name)))).toEqual([false, true]);
});

test("a notice is a system event, and its process says what became of it", async () => {
  const hold = latch();
  const script = inOrder([model.waitFor(hold.released), model.say("Hello.")], model.say("Noted."));
  const { fleet, client, open } = await createDashboard({ script });
  await fleet.startWorker();
  const conversation = await fleet.addConversation();
  await fleet.send(conversation, "Hi");
  await expect.poll(() => fleet.model.requests.length).toBe(1);
  const run = async (command) =>
    fleet.process(
      await fleet.addProcess(command, { conversationId: conversation.id, notifyOnComplete: true }),
    );
  const [told, read] = [await run("echo told"), await run("echo read")];

  const page = await open(`/processes/${read.id}`);
  const fates = () => textsOf(region(page, "Notices").locator(".badge"));
  await fates().toEqual(["Waiting"]);
  await client.processes.consume(read.id);
  await fates().toEqual(["Suppressed"]);
  hold.release();
  await goTo(page, `/processes/${told.id}`);
  await fates().toEqual(["Delivered"]);

  await page.getByRole("link", { name: "Its conversation" }).click();
  await see(page, "Noted.");
  await textsOf(page.locator("summary", { hasText: "System notice" })).toEqual([
    expect.stringMatching(/echo read.*Suppressed/),
    expect.stringMatching(/echo told.*exited with code 0/),
  ]);
  await textsOf(page.locator(".bubble")).toEqual(["Hi"]);
});
