import type { FastifyReply } from "fastify";
import type { Reader } from "../store/reader.js";

/** The replies that `?wait=` holds back. */
export class Holds {
  readonly #held = new Set<AbortController>();
  #isClosing = false;

  /** Aborts when the time is up, the client has gone or the server is closing. Absent if nothing is to be held. */
  signal(reply: FastifyReply, seconds: number | undefined): AbortSignal | undefined {
    if (!seconds || this.#isClosing || reply.raw.destroyed) return undefined;
    const hold = new AbortController();
    const timer = setTimeout(() => hold.abort(), seconds * 1000);
    this.#held.add(hold);
    reply.raw.once("close", () => {
      clearTimeout(timer);
      this.#held.delete(hold);
      hold.abort();
    });
    return hold.signal;
  }

  /** The record once it has settled, or as it is when the hold ends. */
  read<Item>(
    reader: Reader<Item>,
    id: string,
    hasSettled: (item: Item) => boolean,
    reply: FastifyReply,
    seconds: number | undefined,
  ): Promise<Item> {
    const signal = this.signal(reply, seconds);
    return signal ? reader.waitFor(id, hasSettled, signal) : reader.get(id);
  }

  /** Answers every held request now. */
  close(): void {
    this.#isClosing = true;
    for (const hold of this.#held) hold.abort();
  }
}
