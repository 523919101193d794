import { sharedClockMs } from "./messages.js";
import { membersOf, signal, type Tree } from "./tree.js";

const FIRST_RECHECK_MS = 5;
const LAST_RECHECK_MS = 1000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Stops every tree when a deadline passes, and continues them when a later one is set. */
export class Freezer {
  readonly #trees: () => Tree[];
  readonly #onThaw: () => void;
  /** Only these are continued: a process that somebody else had stopped stays so. */
  readonly #stopped = new Set<number>();
  #deadlineMs = Infinity;
  #timer: NodeJS.Timeout | undefined;

  constructor(trees: () => Tree[], onThaw: () => void) {
    this.#trees = trees;
    this.#onThaw = onThaw;
  }

  get frozen(): boolean {
    return sharedClockMs() >= this.#deadlineMs;
  }

  /** A deadline that passed on its way here thaws nothing. */
  freezeAt(clockMs: number): void {
    this.#deadlineMs = clockMs;
    if (!this.frozen) this.#thaw();
    this.check();
  }

  /** Looks again and again while frozen, since a fork that was under way can outrun its parent's SIGSTOP. */
  check(recheckMs = FIRST_RECHECK_MS): void {
    clearTimeout(this.#timer);
    if (!this.frozen) {
      this.#timer = setTimeout(
        () => this.check(),
        Math.min(this.#deadlineMs - sharedClockMs(), MAX_TIMER_MS),
      );
      return;
    }
    for (const { pid, stopped } of membersOf(this.#trees())) {
      if (!stopped && signal(pid, "SIGSTOP")) this.#stopped.add(pid);
    }
    this.#timer = setTimeout(() => this.check(Math.min(recheckMs * 2, LAST_RECHECK_MS)), recheckMs);
  }

  #thaw(): void {
    if (this.#stopped.size > 0) {
      // Children first, so that a shell with job control never sees its job stopped.
      for (const { pid } of membersOf(this.#trees()).reverse())
        if (this.#stopped.has(pid)) signal(pid, "SIGCONT");
      this.#stopped.clear();
    }
    this.#onThaw();
  }
}
