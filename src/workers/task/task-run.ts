import type { Launch } from "../../agent/runtime.js";
import type { GitResult } from "../../domain/starting-point.js";
import type { TaskWork } from "../../store/assignments.js";
import type { ActiveRun } from "../active-run.js";
import type { WorkerContext } from "../context.js";
import type { RunWorkspace } from "../in-workspace.js";
import type { OutputSink } from "../output-sink.js";
import { runCommand, type CommandResult } from "../run-command.js";

/** A task's run, once its workspace is open. */
export interface TaskRun {
  context: WorkerContext;
  run: ActiveRun;
  task: TaskWork["owner"];
  parents: TaskWork["parents"];
  startFrom: GitResult | null;
  workspace: RunWorkspace;
  output: OutputSink;
}

/** Runs one of the task's commands in its workspace, with the output going to the task's log. */
export function runInTask(
  { context, run, task, workspace, output }: TaskRun,
  { argv, env }: Launch,
): Promise<CommandResult> {
  return runCommand(context, run, {
    argv,
    env: { ...env, DROVER_TASK_ID: task.id },
    cwd: workspace.path,
    onText: (text) => output.add(text),
  });
}
