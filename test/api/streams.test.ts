import { once } from "node:events";
import { createParser } from "eventsource-parser";
import { expect, onTestFinished, test, vi } from "vitest";
import { Feed } from "../../src/api/streams/feed.js";
import { serve } from "./served.js";

/** Collects a stream's events as a browser would get them. */
function collect(reply) {
  const stream = { reply, events: [], comments: 0 };
  const parser = createParser({
    onEvent: ({ id, event, data }) => stream.events.push({ id, type: event, data: JSON.parse(data) }),
    onComment: () => stream.comments++,
  });
  reply.setEncoding("utf8").on("data", (text) => parser.feed(text));
  reply.on("error", () => {});
  return stream;
}

const listen = async (api, path, headers) => collect(await api.open("GET", path, { headers }));
const titlesOf = ({ events }) =>
  events.filter(({ type }) => type === "task.ready").map(({ data }) => data.title);
const numbered = (count) => Array.from({ length: count }, (_, index) => String(index));
const add = (api, titles, more) => api.client.tasks.import(titles.map((title) => ({ title, ...more })));

test("the fleet's stream starts now, and carries each record as it was then", async () => {
  const api = await serve();
  const other = await serve({ env: api.env });
  await add(api, ["Before"]);
  const stream = await listen(api, "/v1/events");
  expect(stream.reply.headers["content-type"]).toMatch(/^text\/event-stream/);

  const title = "Two\n\ndata: lines \u2028 and more";
  const { id } = await other.client.tasks.create({ title, command: "true" });
  await other.client.tasks.block(id, { reason: "Not yet" });
  await other.client.processes.kill((await other.client.processes.create({ command: "true" })).id);
  await expect
    .poll(() => stream.events)
    .toMatchObject([
      { type: "task.ready", data: { id, title, status: "ready", blockedReason: null } },
      { type: "task.blocked", data: { id, status: "blocked", blockedReason: "Not yet" } },
      { type: "process.queued", data: { status: "queued" } },
      { type: "process.killed", data: { status: "killed" } },
    ]);
});

test("a stream resumes with nothing missed or repeated, while more is written", async () => {
  const api = await serve();
  const titles = numbered(400);
  await add(api, titles.slice(0, 250), { command: "true" });
  const streams = await Promise.all([
    listen(api, "/v1/events?after=0"),
    listen(api, "/v1/events?after=120"),
    listen(api, "/v1/events?after=0", { "last-event-id": "249" }),
    add(api, titles.slice(250), { command: "true" }),
  ]);
  await expect
    .poll(() => streams.slice(0, 3).map(titlesOf))
    .toEqual([titles, titles.slice(120), titles.slice(249)]);
});

test("a point that was trimmed, or never was, gives a reset, and the stream goes on from it", async () => {
  const api = await serve();
  await add(api, numbered(5), { command: "true" });
  await api.redis.xtrim(api.key("events"), "MAXLEN", 2);
  const kept = await listen(api, "/v1/events?after=3");
  const lost = await Promise.all(["2", "99", "x"].map((after) => listen(api, `/v1/events?after=${after}`)));
  await add(api, ["Next"], { command: "true" });
  await expect.poll(() => titlesOf(kept)).toEqual(["3", "4", "Next"]);
  for (const { events } of lost)
    await expect
      .poll(() => events.map(({ id, type }) => [id, type].join(" ")))
      .toEqual(["5 reset", "6 task.ready"]);
});

test("a conversation's stream starts at its oldest event, and has only its own", async () => {
  const api = await serve();
  const { conversations } = api.client;
  const [mine, theirs] = await Promise.all([conversations.create(), conversations.create()]);
  await conversations.send(mine.id, { text: "First" });
  const { lastEventId } = await conversations.get(mine.id);
  const all = await listen(api, `/v1/conversations/${mine.id}/events`);
  const later = await listen(api, `/v1/conversations/${mine.id}/events?after=${lastEventId}`);
  await conversations.send(theirs.id, { text: "Elsewhere" });
  await conversations.send(mine.id, { text: "Second" });

  const textsOf = ({ events }) =>
    events.filter(({ type }) => type === "message").map(({ data }) => data.text);
  await expect.poll(() => [all, later].map(textsOf)).toEqual([["First", "Second"], ["Second"]]);
  expect(new Set(all.events.map(({ data }) => data.conversationId))).toEqual(new Set([mine.id]));
});

test("a client that stops reading holds one page at most, is dropped, and can resume", async () => {
  const api = await serve({ heartbeatMs: 3_600_000 });
  const added = vi.spyOn(Feed.prototype, "add");
  onTestFinished(() => added.mockRestore());
  const stalled = await api.open("GET", "/v1/events");
  const [response] = added.mock.calls[0];
  const [feed] = added.mock.contexts;
  const reading = await listen(api, "/v1/events");

  // 30 MB, which is more than the sockets between the two can hold.
  const titles = numbered(600);
  for (const start of [0, 300])
    await add(api, titles.slice(start, start + 300), { command: "true", body: "word ".repeat(10_000) });
  await expect.poll(() => titlesOf(reading)).toEqual(titles);
  expect(response.writableLength).toBeGreaterThan(0);
  expect(response.writableLength).toBeLessThan(100 * 52_000);

  feed.heartbeat();
  expect(response.destroyed).toBe(false);
  feed.heartbeat();
  const before = collect(stalled);
  await new Promise((resolve) => stalled.once("close", resolve));
  expect(before.events.length).toBeLessThan(titles.length);
  await expect.poll(() => reading.comments).toBe(2);

  const after = await listen(api, "/v1/events", { "last-event-id": before.events.at(-1).id });
  await expect.poll(() => [...titlesOf(before), ...titlesOf(after)]).toEqual(titles);
});

test("a quiet stream gets comments, and leaves no subscription behind", async () => {
  const api = await serve({ heartbeatMs: 20 });
  const channels = () => api.redis.pubsub("CHANNELS", api.key("*"));
  const stream = await listen(api, "/v1/events");
  await expect.poll(() => stream.comments).toBeGreaterThan(1);
  await expect.poll(channels).toHaveLength(1);
  stream.reply.destroy();
  await expect.poll(channels).toEqual([]);
});

test("closing the server ends its streams, and answers held requests", async () => {
  const api = await serve();
  const { id } = await api.client.tasks.create({ title: "A" });
  const { reply } = await listen(api, "/v1/events");
  const held = api.get(`/v1/tasks/${id}?wait=60`);
  await expect.poll(() => api.redis.pubsub("CHANNELS", api.key(`*${id}`))).toHaveLength(1);
  await Promise.all([once(reply, "end"), api.server.close()]);
  expect(await held).toMatchObject({ status: 200, body: { status: "ready" } });
});
