import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../../src/client/index.js";
import { drop, frame, json, standIn, stream, take, TRANSPORTS } from "./stand-in.js";

const resumedFrom = (requests) => requests.map(({ headers }) => headers["last-event-id"]);

describe.each(TRANSPORTS)("over $transport", ({ fetch }) => {
  test("a stream that is cut in mid-event resumes after the last whole one", async () => {
    const cut = stream([frame("1-0", "text", { n: 1 }), frame("2-0", "text", { n: 2 }).slice(0, -5)], (it) =>
      it.end(),
    );
    const { client, requests } = await standIn(
      [cut, drop, json({ detail: "No Redis." }, 503), stream([frame("2-0", "text", { n: 2 })])],
      fetch,
    );
    const states = [];
    const events = client.conversations.events("c", { after: "0-5", onState: (state) => states.push(state) });
    expect(await take(events, 2)).toEqual([
      { id: "1-0", type: "text", data: { n: 1 } },
      { id: "2-0", type: "text", data: { n: 2 } },
    ]);
    expect(resumedFrom(requests)).toEqual(["0-5", "1-0", "1-0", "1-0"]);
    expect(states).toEqual(["live", "reconnecting", "live"]);
    await expect.poll(() => requests.at(-1).isOpen).toBe(false);
  });

  test("a signal ends a stream quietly", async () => {
    const { client, requests } = await standIn([stream([frame("1-0", "text", {})])], fetch);
    const stop = new AbortController();
    for await (const _ of client.events({ signal: stop.signal })) setImmediate(() => stop.abort());
    await expect.poll(() => requests.map(({ isOpen }) => isOpen)).toEqual([false]);
  });
});

test("a stream that is lost before its first event resumes from where it opened", async () => {
  const opening = stream([": hello\n\nid: 7", "-0\n\n"], (it) => it.end());
  const { client, requests } = await standIn([opening, stream([frame("8-0", "task.done", {})])]);
  await take(client.events(), 1);
  expect(resumedFrom(requests)).toEqual([undefined, "7-0"]);
});

test("a refusal ends a stream with the error", async () => {
  const { client } = await standIn([json({ detail: "Wrong token." }, 401)]);
  await expect(take(client.events())).rejects.toMatchObject({ status: 401 });
});

/** A client whose every connection gets its bytes from `feed`. */
function clientFedBy(feed) {
  const fetch = async (_url, { signal }) =>
    new Response(
      new ReadableStream({
        start(controller) {
          signal.addEventListener("abort", () => controller.error(signal.reason));
          feed(controller);
        },
      }),
    );
  return createClient({ url: "", token: "", fetch });
}

test("a silent connection is replaced, and one that sends comments is kept", async () => {
  await import("eventsource-parser");
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const connections = [];
  const events = clientFedBy((controller) => connections.push(controller))
    .events()
    [Symbol.asyncIterator]();
  const send = (text) => connections.at(-1).enqueue(Buffer.from(text));
  const first = events.next();
  send(frame("1-0", "text", {}));
  await first;

  const second = events.next();
  for (let beats = 0; beats < 5; beats++) {
    await vi.advanceTimersByTimeAsync(15_000);
    send(":\n\n");
  }
  expect(connections).toHaveLength(1);
  await vi.advanceTimersByTimeAsync(40_000);
  expect(connections).toHaveLength(2);
  send(frame("2-0", "text", {}));
  expect((await second).value.id).toBe("2-0");
  await events.return();
});

test("events come out whole, wherever their bytes are split", async () => {
  const texts = fc.array(fc.string({ unit: "binary" }), { minLength: 1 });
  const property = fc.asyncProperty(texts, fc.integer({ min: 1, max: 40 }), async (sent, size) => {
    const bytes = Buffer.from(
      `id: 0-0\n\n${sent.map((text, n) => frame(`${n}-1`, "text", { text })).join("")}`,
    );
    const client = clientFedBy((controller) => {
      for (let at = 0; at < bytes.length; at += size) controller.enqueue(bytes.subarray(at, at + size));
    });
    expect((await take(client.events(), sent.length)).map(({ data }) => data.text)).toEqual(sent);
  });
  await fc.assert(property, { seed: 7, numRuns: 50 });
});
