import { type ChildProcess, fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import { childEnvironment } from "../child-environment.js";
import { SMALL_NODE_FLAGS } from "./launch.js";
import { inheritedMarkers } from "./markers.js";
import { batched, type Order, type Report } from "./messages.js";

// The same file whether this module was loaded from src/ or from dist/.
const KEEPER_MAIN = fileURLToPath(new URL("../../../dist/host/keeper/keeper-main.js", import.meta.url));

export type ChildReport = Exclude<Report, { kind: "done" }>;

/** The keeper process and the worker's line to it. */
export class KeeperLink {
  readonly exited: Promise<void>;
  /** An order to a keeper that is gone is dropped. */
  readonly send: (order: Order) => void;
  readonly #process: ChildProcess;
  readonly #waiting = new Map<number, () => void>();
  #lastTicket = 0;
  #released = false;

  constructor(onReport: (report: ChildReport) => void) {
    this.#process = fork(KEEPER_MAIN, [], {
      // In a session of its own it survives a kill of the worker's group. It holds none of the worker's streams.
      detached: true,
      stdio: ["ignore", "ignore", "pipe", "ipc"],
      cwd: "/",
      env: { ...childEnvironment(process.env), ...inheritedMarkers() },
      execArgv: SMALL_NODE_FLAGS,
    });
    this.#process.stderr?.on("data", (chunk: Buffer) => process.stderr.write(chunk));
    this.exited = new Promise((resolve) =>
      this.#process.on("exit", () => resolve()).on("error", () => resolve()),
    );
    this.send = batched<Order>(queueMicrotask, (orders) => this.#process.send(orders, () => {}));
    this.#process.on("message", (reports: Report[]) => {
      for (const report of reports) {
        if (report.kind !== "done") onReport(report);
        else {
          this.#waiting.get(report.ticket)?.();
          this.#waiting.delete(report.ticket);
        }
      }
    });
  }

  get pid(): number | undefined {
    return this.#process.pid;
  }

  get alive(): boolean {
    return this.pid !== undefined && this.#process.exitCode === null && this.#process.signalCode === null;
  }

  /** Resolves when the keeper has carried the order out, or on `release`. */
  ask(order: (ticket: number) => Order): Promise<void> {
    if (this.#released) return Promise.resolve();
    const ticket = ++this.#lastTicket;
    this.send(order(ticket));
    return new Promise((resolve) => this.#waiting.set(ticket, resolve));
  }

  /** Ends every wait, once the keeper is gone and its children with it. */
  release(): void {
    this.#released = true;
    for (const resolve of this.#waiting.values()) resolve();
    this.#waiting.clear();
  }
}
