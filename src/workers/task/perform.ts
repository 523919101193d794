import type { Outcome } from "../../domain/outcome.js";
import type { OpenRequest } from "../../host/workspaces/workspace.js";
import type { TaskWork } from "../../store/assignments.js";
import type { ActiveRun } from "../active-run.js";
import type { WorkerContext } from "../context.js";
import { inWorkspace } from "../in-workspace.js";
import type { OutputSink } from "../output-sink.js";
import { performAgentTask } from "./agent-task.js";
import { performCommandTask } from "./command-task.js";

/** A child with exactly one parent result in its own repository starts from that result. */
function startingPoint({ owner: { workspace }, parents }: TaskWork): OpenRequest["startFrom"] {
  const results = parents.flatMap((parent) =>
    workspace.kind === "git" && parent.workspace.kind === "git" && parent.workspace.repo === workspace.repo
      ? (parent.result ?? [])
      : [],
  );
  return new Set(results.map(({ commit }) => commit)).size === 1 ? (results[0] ?? null) : null;
}

export async function performTask(
  context: WorkerContext,
  run: ActiveRun,
  work: TaskWork,
  output: OutputSink,
): Promise<Outcome> {
  const { owner: task, parents, profile, conversation } = work;
  const startFrom = startingPoint(work);
  const place = { id: task.id, workspace: task.workspace, startFrom, envNames: profile?.env ?? [], output };
  const liftLimit = run.limitTime(context.clock, task.timeoutMs);
  return inWorkspace(context, run, place, (workspace) => {
    const taskRun = { context, run, task, parents, startFrom, workspace, output };
    if (task.command !== null) return performCommandTask(taskRun, task.command);
    if (conversation === null || profile === null)
      throw new Error(`${task.id} has neither a command nor an agent`);
    return performAgentTask(taskRun, conversation.id, profile);
  }).finally(liftLimit);
}
