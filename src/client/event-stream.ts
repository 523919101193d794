import type { Connection, Path } from "./connection.js";
import { DroverError, errorOfReply, isOutage } from "./error.js";
import { backoffMs, pause, watchdog, type Watchdog } from "./timers.js";
import { stateReporter, type LastingOptions } from "./waiting.js";

/** Aborting `signal` ends the iteration quietly. */
export interface StreamOptions extends LastingOptions {
  /** The id of the last event seen, or a record's `lastEventId`. */
  after?: string;
}

/** The server sends a comment every 15 s. Two missed ones mean that the connection is dead. */
const SILENCE_MS = 35_000;

interface Frame {
  id?: string;
  event?: string;
  /** Empty in a frame that only gives the stream's position. */
  data: string;
}

type Reader = { read(): Promise<{ done: boolean; value?: Uint8Array }> };

/** The parser passes over a frame without data, which is how the server opens: with its position alone. */
function openingId(head: string): string | undefined {
  const frames = head.split(/\r?\n\r?\n/).slice(0, -1);
  const first = frames.find((frame) => /^id:/m.test(frame)) ?? "";
  return /^data:/m.test(first) ? undefined : /^id: ?(.+)$/m.exec(first)?.[1];
}

async function* framesOf(reader: Reader, dog: Watchdog, needsPosition: boolean): AsyncGenerator<Frame, void> {
  const { createParser } = await import("eventsource-parser");
  const frames: Frame[] = [];
  const parser = createParser({ onEvent: (frame) => frames.push(frame) });
  const decoder = new TextDecoder();
  let head = needsPosition ? "" : null;
  for (;;) {
    const { done, value } = await dog.guard(reader.read());
    if (done) return;
    const text = decoder.decode(value, { stream: true });
    if (head !== null) {
      head += text;
      const id = openingId(head);
      if (id !== undefined) frames.push({ id, data: "" });
    }
    parser.feed(text);
    if (frames.length > 0) head = null;
    yield* frames.splice(0);
  }
}

/** Reconnects from the last event it gave out, so that nothing is missed or repeated. */
export async function* streamEvents<Event>(
  connection: Connection,
  path: Path,
  options: StreamOptions = {},
): AsyncGenerator<Event, void> {
  const { signal } = options;
  const address = connection.address(path);
  const report = stateReporter(options);
  let position = options.after;
  for (let failures = 0; !signal?.aborted; failures++) {
    const dog = watchdog(SILENCE_MS, signal);
    try {
      const headers = { accept: "text/event-stream", ...(position && { "last-event-id": position }) };
      const reply = await dog.guard(connection.open(address, { method: "GET", headers, signal: dog.signal }));
      if (reply.status !== 200 || !reply.body)
        throw errorOfReply(reply.status, await dog.guard(reply.text()));
      report("live");
      for await (const frame of framesOf(reply.body.getReader(), dog, !position)) {
        if (signal?.aborted) return;
        failures = 0;
        if (frame.data !== "") {
          const event: unknown = { id: frame.id, type: frame.event, data: JSON.parse(frame.data) };
          // Trusted like any other reply.
          yield event as Event;
        }
        position = frame.id ?? position;
      }
    } catch (error) {
      if (error instanceof SyntaxError) throw error;
      if (error instanceof DroverError && !isOutage(error) && error.status !== 429) throw error;
    } finally {
      dog.close();
    }
    if (signal?.aborted) return;
    report("reconnecting");
    await pause(backoffMs(failures), signal).catch(() => undefined);
  }
}
