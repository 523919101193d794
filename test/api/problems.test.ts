import { connect } from "node:net";
import { text as readText } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { serve } from "./served.js";

function expectProblem(reply, status, detail) {
  expect({ status: reply.status, detail: reply.body?.detail }).toEqual({
    status,
    detail: expect.stringMatching(detail),
  });
  expect(reply.headers["content-type"]).toMatch(/^application\/problem\+json/);
  expect(reply.body.status).toBe(status);
}

test("a bad request is refused with its field and the fix, and stores nothing", async () => {
  const api = await serve();
  const patterns = Array.from({ length: 33 }, (_, index) => `p${index}`);
  for (const [path, body, detail] of [
    ["/v1/tasks", {}, /title/],
    ["/v1/tasks", undefined, /title/],
    ["/v1/tasks", { title: "A", prioirty: 1 }, /prioirty.*"priority"/],
    ["/v1/tasks", { title: "A", priority: "high" }, /priority must be a number/],
    ["/v1/tasks", { title: "A", timeout: 0 }, /timeout/],
    ["/v1/tasks", { title: "A", timeout: "-5m" }, /timeout/],
    ["/v1/tasks", { title: "A", profile: "nobody" }, /profile.*nobody.*default/],
    ["/v1/tasks", { title: "A", dependsOn: ["ghost"] }, /dependsOn.*"ghost"/],
    ["/v1/tasks", { title: "A", key: "a", dependsOn: ["a"] }, /cycle/],
    ["/v1/tasks", { title: "A", workspace: { kind: "dir", path: "here" } }, /workspace.path.*absolute/],
    ["/v1/tasks", { title: "A", workspace: { kind: "svn" } }, /workspace.kind.*scratch/],
    ["/v1/tasks", [], /./],
    ["/v1/tasks", '{"title": "hunter2', /^The body is not valid JSON(?!.*hunter2)/],
    ["/v1/tasks", Buffer.from('{"title":"\xe9"}', "latin1"), /UTF-8/],
    ["/v1/tasks/import", { tasks: [{ title: "A" }, { title: "B", profile: "nobody" }] }, /tasks.1.profile/],
    ["/v1/processes", { command: [] }, /command/],
    ["/v1/processes", { command: "a\0b" }, /NUL/],
    ["/v1/processes", { command: "true", env: { "A B": "c" } }, /env/],
    ["/v1/processes", { command: "true", watchPatterns: patterns }, /limit of 32/],
    ["/v1/conversations", { profile: "nobody" }, /nobody/],
  ])
    expectProblem(await api.post(path, body), 400, detail);

  const form = { headers: { "content-type": "application/x-www-form-urlencoded" } };
  expectProblem(await api.post("/v1/tasks", '{"title":"A"}', form), 400, /Content-Type: application\/json/);
  for (const list of ["tasks", "processes", "conversations"])
    expect((await api.get(`/v1/${list}`)).body.items).toEqual([]);
  expect((await api.post("/v1/tasks", { title: " ", review: 1 })).body.errors).toMatchObject([
    { field: "title" },
    { field: "review" },
  ]);
});

test("a bad address or query is refused by name", async () => {
  const api = await serve();
  const { id } = await api.client.tasks.create({ title: "A" });
  for (const [path, status, detail] of [
    ["/v1/tasks?status=finished", 400, /status.*backlog/],
    ["/v1/tasks?limit=0", 400, /limit/],
    ["/v1/tasks?limit=ten", 400, /limit must be a number/],
    ["/v1/tasks?cursor=abc", 400, /cursor.*nextCursor/],
    ["/v1/tasks?stauts=done", 400, /stauts.*"status"/],
    [`/v1/tasks/${id}?wait=61`, 400, /wait.*60/],
    ["/v1/tasks/100%", 400, /%25/],
    ["/v1/tasks/task_0", 404, /no task task_0/],
    ["/v1/tasks/7", 404, /id/],
    [`/v1/tasks/${"a".repeat(500)}`, 404, /./],
    [`/v1/processes/${id}`, 404, /no process/],
    ["/v1/processes/proc_0/log", 404, /no process/],
    ["/v1/conversations/conv_0/events", 404, /no conversation/],
    ["/v1/conversations/conv_0/turns", 404, /no conversation/],
    ["/v1/jobs", 404, /openapi.json/],
  ])
    expectProblem(await api.get(path), status, detail);
});

test("an action that does not fit a task's state says which ones do", async () => {
  const api = await serve();
  const { id } = await api.client.tasks.create({ title: "A", hold: true });
  expectProblem(await api.post(`/v1/tasks/${id}/approve`), 409, /"backlog".*unblock.*archive/);
  expect((await api.post(`/v1/tasks/${id}/unblock`)).body.status).toBe("ready");
});

test("each size limit takes what is at it, and names itself one past it", async () => {
  const api = await serve();
  const messages = `/v1/conversations/${(await api.client.conversations.create()).id}/messages`;
  const atLimit = "é".repeat(128 * 1024);
  expect((await api.post(messages, { text: atLimit })).status).toBe(202);
  expect((await api.post("/v1/tasks", { title: "A", body: atLimit })).body.body).toBe(atLimit);
  expectProblem(await api.post(messages, { text: `${atLimit}a` }), 413, /text.*256 KiB/);
  expectProblem(await api.post("/v1/tasks", { title: "A", body: `${atLimit}a` }), 413, /body.*256 KiB/);

  const padded = (bytes) => '{"title":"A"}'.padEnd(bytes);
  expect((await api.post("/v1/tasks", padded(1024 ** 2))).status).toBe(201);
  expectProblem(await api.post("/v1/tasks", padded(1024 ** 2 + 1)), 413, /1 MiB/);
  const tasks = Array.from({ length: 10_001 }, () => ({}));
  expectProblem(await api.post("/v1/tasks/import", { tasks }), 413, /^tasks.*10,000[^\n]*$/);
});

test("a full inbox and a conversation's 17th live process get 429", async () => {
  const api = await serve();
  const { id } = await api.client.conversations.create();
  const message = { text: "More", author: null, replyTo: null, busyMode: null };
  await Promise.all(Array.from({ length: 1000 }, () => api.store.conversations.send(id, message)));
  const refused = await api.post(`/v1/conversations/${id}/messages`, { text: "One more" });
  expectProblem(refused, 429, /1,?000/);
  expect(refused.headers["retry-after"]).toBe("1");

  const process = { command: "true", conversationId: id };
  await Promise.all(Array.from({ length: 16 }, () => api.client.processes.create(process)));
  expectProblem(await api.post("/v1/processes", process), 429, /16/);
});

test("no body makes the server fail", async () => {
  const api = await serve();
  const task = await api.client.tasks.create({ title: "A" });
  const conversation = await api.client.conversations.create();
  const odd = fc.constantFrom(
    "\ud800",
    "a\0b",
    "\u2028",
    "__proto__",
    "task_1",
    2 ** 53,
    0.5,
    [[]],
    {},
    "1e9d",
  );
  const value = fc.oneof(odd, fc.jsonValue({ maxDepth: 1 }));
  const { paths } = (await api.get("/openapi.json")).body;
  for (const [method, route, id, base] of [
    ["post", "/v1/tasks", "", { title: "A" }],
    ["patch", "/v1/tasks/{id}", task.id, {}],
    ["post", "/v1/processes", "", { command: "true" }],
    ["post", "/v1/conversations", "", {}],
    ["post", "/v1/conversations/{id}/messages", conversation.id, { text: "A" }],
  ]) {
    const fields = Object.keys(
      paths[route][method].requestBody.content["application/json"].schema.properties,
    );
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...fields), value, async (field, given) => {
        const body = { ...base, [field]: given };
        const reply = await api.call(method.toUpperCase(), route.replace("{id}", id), { body });
        expect(reply.status, JSON.stringify(api.logs.at(-1))).toBeLessThan(500);
      }),
      { seed: 7, numRuns: 60 },
    );
  }
  const deep = `{"text":"A","replyTo":${"[".repeat(100_000)}${"]".repeat(100_000)}}`;
  expectProblem(await api.post(`/v1/conversations/${conversation.id}/messages`, deep), 400, /deeply|replyTo/);
  for (const list of ["tasks", "processes", "conversations"])
    expect((await api.get(`/v1/${list}`)).status).toBe(200);
});

test("a bug is logged, and its details stay out of the reply", async () => {
  const api = await serve();
  vi.spyOn(api.store.tasks, "list").mockRejectedValue(new TypeError("inner workings"));
  const reply = await api.get("/v1/tasks");
  expectProblem(reply, 500, /server's log/);
  expect(reply.text).not.toContain("inner workings");
  expect(api.logs).toMatchObject([{ event: "request.failed", err: { message: "inner workings" } }]);
});

test("what is not HTTP, or has too long a head, is answered with a problem too", async () => {
  const api = await serve();
  expectProblem(await api.get(`/v1/tasks?board=${"a".repeat(17_000)}`), 431, /16 KiB/);
  const socket = connect(Number(new URL(api.server.url).port), "127.0.0.1");
  socket.write("hello\r\n\r\n");
  expect(await readText(socket)).toMatch(/^HTTP\/1.1 400 .*problem\+json.*not valid HTTP/s);
});
