import { expect, test, vi } from "vitest";
import { serve } from "./served.js";

const keyed = (key) => ({ headers: { "idempotency-key": key } });

test("a repeat gets the first answer, though the record has changed since", async () => {
  const api = await serve();
  const body = { title: "A", body: "Long enough to be stored compressed. ".repeat(100) };
  const first = await api.post("/v1/tasks", body, keyed("one"));
  await api.client.tasks.archive(first.body.id);
  const again = await api.post("/v1/tasks", body, keyed("one"));
  expect(again).toMatchObject({ status: 201, text: first.text, headers: { "idempotent-replayed": "true" } });
  expect((await api.post("/v1/tasks", body, keyed("two"))).body.id).not.toBe(first.body.id);

  const [stored] = await api.redis.keys(api.key("idempotency:*"));
  expect(await api.redis.ttl(stored)).toBeGreaterThan(86_000);
});

test("a key is refused for another body or address, and is free again after a refusal", async () => {
  const api = await serve();
  expect((await api.post("/v1/tasks", { title: "A", profile: "nobody" }, keyed("k"))).status).toBe(400);
  expect((await api.post("/v1/tasks", { title: "A" }, keyed("k"))).status).toBe(201);
  expect((await api.post("/v1/tasks", { title: "B" }, keyed("k"))).status).toBe(409);
  expect((await api.post("/v1/conversations", { title: "A" }, keyed("k"))).status).toBe(409);
  expect((await api.client.tasks.list()).items).toHaveLength(1);
});

test("requests with one key that race on two servers take effect once, and get one answer", async () => {
  const api = await serve();
  const other = await serve({ env: api.env });
  async function race(path, body) {
    const replies = await Promise.all(
      Array.from({ length: 8 }, (_, index) =>
        (index % 2 ? api : other).post(`/v1/${path}`, body, keyed(path)),
      ),
    );
    expect(new Set(replies.map(({ status, text }) => `${status} ${text}`)).size, path).toBe(1);
    expect(replies[0].status, path).toBeLessThan(300);
    return replies[0].body;
  }

  const task = await race("tasks", { title: "A" });
  await race("tasks/import", { tasks: [{ title: "B" }, { title: "C" }] });
  await race(`tasks/${task.id}/comments`, { text: "Once" });
  await race(`tasks/${task.id}/block`, { reason: "Once" });
  await race(`tasks/${task.id}/unblock`, {});
  expect((await api.client.tasks.list()).items).toHaveLength(3);
  expect(await api.client.tasks.get(task.id)).toMatchObject({
    comments: [{ text: "Once" }],
    changes: [{ action: "create" }, { action: "block" }, { action: "unblock" }],
  });

  const process = await race("processes", { command: "cat" });
  await race(`processes/${process.id}/input`, { text: "Once", eof: true });
  await race(`processes/${process.id}/kill`, {});
  expect((await api.client.processes.list()).items).toHaveLength(1);

  const { id } = await race("conversations", {});
  await race(`conversations/${id}/messages`, { text: "Once" });
  const { events } = await api.client.conversations.transcript(id);
  expect(events.filter(({ type }) => type === "message")).toHaveLength(1);
});

test("work is not doubled when the server that stored it never stored its answer", async () => {
  const api = await serve();
  const other = await serve({ env: api.env });
  vi.spyOn(api.store.idempotency, "answer").mockRejectedValue(new Error("cut off"));
  const first = await api.post("/v1/processes", { command: "true" }, keyed("k"));
  const again = await other.post("/v1/processes", { command: "true" }, keyed("k"));
  expect(again.headers["idempotent-replayed"]).toBeUndefined();
  expect(again).toMatchObject({ status: 201, body: { id: first.body.id } });
  expect((await api.client.status()).queues.processes.waiting).toBe(1);
});
