import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { nodeFetch } from "../../src/cli/node-fetch.js";
import { createClient } from "../../src/client/index.js";

export const TRANSPORTS = [
  { transport: "fetch", fetch: undefined },
  { transport: "node:http", fetch: nodeFetch },
];

export const json =
  (body, status = 200) =>
  (response) =>
    response.writeHead(status).end(JSON.stringify(body));

export const drop = (response) => response.destroy();
export const hold = () => {};

/** Sends the pieces of an event stream, and then does `end`. */
export const stream =
  (pieces, end = hold) =>
  async (response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const piece of pieces)
      await new Promise((resolve) => response.write(piece, () => setImmediate(resolve)));
    end(response);
  };

export const frame = (id, type, data) => `id: ${id}\nevent: ${type}\ndata: ${JSON.stringify(data)}\n\n`;

/** A server that misbehaves on cue, as the real one cannot be made to: the nth request gets the nth reply. */
export async function standIn(replies, fetch?) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const seen = { method: request.method, url: request.url, headers: request.headers, body, isOpen: true };
    response.on("close", () => (seen.isOpen = false));
    replies[Math.min(requests.push(seen), replies.length) - 1](response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, requests, client: createClient({ url: `${url}/`, token: "secret", fetch }) };
}

export async function take(iterable, amount = Infinity) {
  const items = [];
  for await (const item of iterable) if (items.push(item) === amount) break;
  return items;
}
