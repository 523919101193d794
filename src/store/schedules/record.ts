import { z } from "zod";
import { Refusal } from "../../domain/refusal.js";
import type { RunScript } from "../scripts.js";
import { maybe } from "../stored.js";
import { storedSchedule, type StoredSchedule } from "../views/schedule.js";

// A change to a schedule is worked out from a copy of its record and Redis's time, and is written only if that copy
// is still current.

const found = z.object({ now: z.number(), view: storedSchedule });
const sought = found.extend({ view: maybe(storedSchedule) });
const written = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("written"), view: storedSchedule }),
  z.object({ kind: z.literal("stale") }),
  z.object({
    kind: z.literal("invalid"),
    problems: z.array(z.object({ field: z.string(), message: z.string() })),
  }),
]);

export const readSchedule = (run: RunScript, id: string): Promise<z.infer<typeof found>> =>
  run("schedules/read", { id }, found);

export const findSchedule = (run: RunScript, id: string): Promise<z.infer<typeof sought>> =>
  run("schedules/read", { id, mayBeMissing: true }, sought);

/** Null if the schedule is no longer at `revision`. */
export async function writeSchedule(
  run: RunScript,
  script: string,
  { id, revision }: { id: string; revision?: string | undefined },
  args: object,
): Promise<StoredSchedule | null> {
  const reply = await run(`schedules/${script}`, { id, revision, ...args }, written);
  if (reply.kind === "invalid") throw Refusal.ofFields(reply.problems);
  return reply.kind === "written" ? reply.view : null;
}

/** A slot as a script takes it. */
export const slotOrNull = (slot: number): number | null => (Number.isFinite(slot) ? slot : null);
