import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";

export const newItemId = (prefix: string): string => `${prefix}_${randomUUID().replaceAll("-", "")}`;

/** One response of the Responses API, as it is being written. */
export class Reply {
  readonly id = newItemId("resp");
  /** Resolves when Codex hangs up or the model closes. */
  readonly closed: Promise<void>;
  tokens = { input: 100, output: 10 };

  constructor(
    readonly http: ServerResponse,
    /** Whether Codex takes its own tools only through the `exec` tool. */
    readonly isCodeMode: boolean,
  ) {
    this.closed = new Promise((resolve) => http.once("close", resolve));
  }

  open(): void {
    if (this.http.headersSent) return;
    this.http.writeHead(200, { "content-type": "text/event-stream" });
    this.send("response.created", { response: { id: this.id } });
  }

  send(type: string, fields: Record<string, unknown>): void {
    if (this.http.writableEnded || this.http.destroyed) return;
    this.open();
    this.http.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  }

  complete(): void {
    const { input, output } = this.tokens;
    const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
    this.send("response.completed", { response: { id: this.id, usage } });
  }
}
