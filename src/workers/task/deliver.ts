import { toArgv } from "../../domain/command.js";
import { cutText } from "../../domain/cut-text.js";
import type { Outcome } from "../../domain/outcome.js";
import { resultOnTopOf } from "../../domain/starting-point.js";
import { publishEnvironment } from "../../host/git/publish-environment.js";
import { REPLACED } from "../active-run.js";
import { explainResult } from "../run-command.js";
import { runInTask, type TaskRun } from "./task-run.js";

/** An environment variable holds at most 128 KiB, and no NUL. */
const asVariable = (text: string): string => cutText(text.replaceAll("\0", ""), 30_000);

/** Pushes and publishes finished work. If either fails the work is kept, and only this step is tried again. */
export async function deliver(taskRun: TaskRun, summary: string): Promise<Outcome> {
  const { context, run, task, workspace, output, startFrom } = taskRun;

  async function isOwner(): Promise<boolean> {
    const orders = await context.store.runs.readOrders(run.id);
    return orders !== null && orders.stop === null && context.clock.isHeld && !run.stopped;
  }

  let result = null;
  if (task.workspace.kind === "git") {
    const mayPush = (): Promise<boolean> => context.clock.whenHeld(run.signal).then(isOwner);
    const pushed = await workspace.push(asVariable(`${task.title}\n\n${summary}`), mayPush, run.signal);
    if (pushed.kind === "empty")
      return { kind: "completed", summary, isEmptyChange: true, result: startFrom };
    if (pushed.kind === "failed")
      return (await isOwner()) ? { kind: "failed", reason: pushed.reason, keepsAnswer: true } : REPLACED;
    result = resultOnTopOf(startFrom, pushed.branch, pushed.commit);
  }
  if (task.publish === null) return { kind: "completed", summary, result };

  output.note(`publish: ${task.publish}`);
  const env = {
    ...publishEnvironment(context.config.git, context.config.env),
    DROVER_BRANCH: result?.branch ?? "",
    DROVER_COMMIT: result?.commit ?? "",
    DROVER_REPO: task.workspace.kind === "git" ? task.workspace.repo : "",
    DROVER_TITLE: asVariable(task.title),
    DROVER_SUMMARY: asVariable(summary),
  };
  const published = await runInTask(taskRun, { argv: toArgv(task.publish), env });
  if (!published.isSuccess)
    return { kind: "failed", reason: explainResult("The publish command", published), keepsAnswer: true };
  return { kind: "completed", summary, result, publishOutput: published.tail };
}
