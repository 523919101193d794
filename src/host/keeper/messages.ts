import type { Exit, Spawned, SpawnRequest } from "./child.js";
import type { ProcessId } from "./process-table.js";

export interface DeathReport {
  /** A module that exports `reportDeath(data)`. */
  moduleUrl: string;
  data: unknown;
}

export type NotStarted = Extract<Spawned, { kind: "not_started" }>;

export interface Launch extends Pick<SpawnRequest, "argv" | "cwd" | "env" | "input"> {
  /** The pipes that the worker reads. Output never passes through the keeper. */
  outputPath: string;
  errorPath: string | null;
}

/** A child goes by the name of its marker. An order with a `ticket` is answered by `done`. */
export type Order =
  | { kind: "configure"; deathReport: DeathReport | null; ticket: number }
  | { kind: "spawn"; marker: string; launch: Launch }
  | { kind: "write"; marker: string; text: string; ticket: number }
  | { kind: "close_input"; marker: string }
  | { kind: "kill"; marker: string }
  | { kind: "kill_descendants"; marker: string; envName: string; ticket: number }
  | { kind: "kill_all"; ticket: number }
  | { kind: "freeze_at"; clockMs: number }
  | { kind: "close" };

export type Report =
  | { kind: "started"; marker: string; root: ProcessId }
  | { kind: "not_started"; marker: string; failure: NotStarted }
  | { kind: "ended"; marker: string; exit: Exit }
  | { kind: "done"; ticket: number };

/** The machine's monotonic clock, which reads the same in the worker and its keeper. */
export const sharedClockMs = (): number => Number(process.hrtime.bigint() / 1000n) / 1000;

/** Gathers the messages given before `schedule` calls back, and sends them in one write. */
export function batched<T>(
  schedule: (flush: () => void) => void,
  send: (batch: T[]) => void,
): (message: T) => void {
  const batch: T[] = [];
  return (message) => {
    if (batch.push(message) === 1) schedule(() => send(batch.splice(0)));
  };
}
