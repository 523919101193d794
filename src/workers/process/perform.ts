import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { toArgv } from "../../domain/command.js";
import type { Outcome } from "../../domain/outcome.js";
import { childEnvironment } from "../../host/child-environment.js";
import type { ProcessWork } from "../../store/assignments.js";
import type { ActiveRun } from "../active-run.js";
import type { WorkerContext } from "../context.js";
import { inWorkspace } from "../in-workspace.js";
import type { OutputSink } from "../output-sink.js";
import { describeResult, runCommand } from "../run-command.js";
import { feedInput } from "./input.js";
import { WatchNotices } from "./watch-notices.js";

/** A process runs in its `cwd`; else in its conversation's workspace; else in a folder that the node keeps for this. */
export async function performProcess(
  context: WorkerContext,
  run: ActiveRun,
  work: ProcessWork,
  output: OutputSink,
): Promise<Outcome> {
  const { owner, conversation } = work;
  const runIn = (cwd: string): Promise<Outcome> => runProcess(context, run, work, output, cwd);
  if (owner.cwd !== null) return runIn(owner.cwd);
  if (conversation === null) {
    const folder = join(context.config.home, "processes");
    // Looking costs far less than a trip through the thread pool for every process.
    if (!existsSync(folder)) await mkdir(folder, { recursive: true });
    return runIn(folder);
  }
  const place = {
    id: conversation.workspaceId,
    workspace: conversation.workspace,
    envNames: owner.launch.sandbox?.env ?? [],
  };
  const outcome = await inWorkspace(context, run, place, ({ path }) => runIn(path));
  return outcome.kind === "deferred"
    ? { kind: "failed", reason: outcome.reason, error: outcome.reason, exitCode: 127 }
    : outcome;
}

async function runProcess(
  context: WorkerContext,
  run: ActiveRun,
  { owner }: ProcessWork,
  output: OutputSink,
  cwd: string,
): Promise<Outcome> {
  const { command, env, sandbox, watchPatterns } = owner.launch;
  const launch = sandbox
    ? context.runtime.sandboxed(toArgv(command), cwd, sandbox)
    : { argv: toArgv(command), env: { ...childEnvironment(context.config.env), ...env } };
  const watch =
    watchPatterns.length > 0 ? new WatchNotices(watchPatterns, (lines) => output.addMatches(lines)) : null;
  const liftLimit = run.limitTime(context.clock, owner.timeoutMs);
  if (owner.inputsSent > 0) run.lookForOrders();

  const result = await runCommand(context, run, {
    ...launch,
    cwd,
    input: owner.pty ? "pty" : "pipe",
    onStarted: (child) => feedInput(context.store.runs, run, child),
    onText(text) {
      output.add(text);
      watch?.push(text);
    },
  }).finally(liftLimit);

  const ending = { exitCode: result.exitCode, signal: result.signal, matches: watch?.finish() };
  if (result.isSuccess) return { kind: "completed", ...ending };
  return {
    kind: "failed",
    reason: describeResult("The command", result),
    error: result.error ?? undefined,
    ...ending,
  };
}
