import type { Outcome } from "../../domain/outcome.js";
import { startingPoint } from "../../domain/starting-point.js";
import type { TaskWork } from "../../store/assignments.js";
import type { ActiveRun } from "../active-run.js";
import type { WorkerContext } from "../context.js";
import { inWorkspace } from "../in-workspace.js";
import type { OutputSink } from "../output-sink.js";
import { performAgentTask } from "./agent-task.js";
import { performCommandTask } from "./command-task.js";

export async function performTask(
  context: WorkerContext,
  run: ActiveRun,
  work: TaskWork,
  output: OutputSink,
): Promise<Outcome> {
  const { owner: task, parents, profile, conversation } = work;
  const startFrom = startingPoint(task.workspace, parents);
  const place = { id: task.id, workspace: task.workspace, startFrom, envNames: profile?.env ?? [], output };
  const liftLimit = run.limitTime(context.clock, task.timeoutMs);
  let hasBegun = false;
  const outcome = await inWorkspace(context, run, place, (workspace) => {
    hasBegun = true;
    const taskRun = { context, run, task, parents, startFrom, workspace, output };
    if (task.command !== null) return performCommandTask(taskRun, task.command, place.envNames);
    if (conversation === null || profile === null)
      throw new Error(`${task.id} has neither a command nor an agent`);
    return performAgentTask(taskRun, conversation.id, profile);
  }).finally(liftLimit);
  // A clone or a setup that fails says nothing against work that an earlier run finished.
  return outcome.kind === "failed" && !hasBegun ? { ...outcome, keepsAnswer: true } : outcome;
}
