import { toArgv } from "../../domain/command.js";
import type { Command } from "../../domain/fields.js";
import type { Outcome } from "../../domain/outcome.js";
import { childEnvironment } from "../../host/child-environment.js";
import { REPLACED } from "../active-run.js";
import { describeResult, explainResult, lastLines } from "../run-command.js";
import { deliver } from "./deliver.js";
import { runInTask, type TaskRun } from "./task-run.js";

/** The command, the check and the delivery. A command that has succeeded is not run again for the sake of the other two. */
export async function performCommandTask(taskRun: TaskRun, command: Command): Promise<Outcome> {
  const { context, run, task, workspace, output } = taskRun;
  const env = childEnvironment(context.config.env);

  let summary = task.answer;
  if (summary === null) {
    if (task.lastFailure !== null) output.note("Trying again.");
    const result = await runInTask(taskRun, { argv: toArgv(command), env });
    if (!result.isSuccess) return { kind: "failed", reason: describeResult("The command", result) };
    summary = lastLines(result.tail) || describeResult("The command", result);
    if (task.check !== null || task.publish !== null || task.workspace.kind === "git") {
      await workspace.checkpoint();
      if (!(await context.store.agentWork.keepAnswer(run.id, summary))) return REPLACED;
    }
  }

  if (task.check !== null) {
    output.note(`check: ${task.check}`);
    const result = await runInTask(taskRun, { argv: toArgv(task.check), env });
    if (!result.isSuccess) return { kind: "failed", reason: explainResult("The check", result) };
  }
  return deliver(taskRun, summary);
}
