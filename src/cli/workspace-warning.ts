import { existsSync } from "node:fs";
import type { Workspace } from "../domain/workspace.js";
import { stderr } from "./terminal/output.js";
import { oneLine } from "./terminal/text.js";

const GIT_TIMEOUT_MS = 2000;

async function hasUncommittedChanges(repo: string): Promise<boolean> {
  const { spawnSync } = await import("node:child_process");
  const words = ["--no-optional-locks", "-C", repo, "status", "--porcelain"];
  const { status, stdout } = spawnSync("git", words, { timeout: GIT_TIMEOUT_MS });
  return status === 0 && stdout.length > 0;
}

async function surpriseIn(workspace: Workspace): Promise<string | null> {
  if (workspace.kind === "scratch") return null;
  const path = workspace.kind === "dir" ? workspace.path : workspace.repo;
  if (!path.startsWith("/")) return null;
  if (!existsSync(path))
    return `There is no ${path} on this machine. Only a worker that has it can do the work.`;
  if (workspace.kind === "dir" || workspace.ref || !(await hasUncommittedChanges(path))) return null;
  return `${path} has uncommitted changes, which its clone will not have. Commit them, or use --dir.`;
}

/** Only a warning, since the workers may be on other machines. */
export async function warnOfWorkspace(workspace: Workspace): Promise<void> {
  const surprise = await surpriseIn(workspace);
  if (surprise !== null) stderr.line(`${stderr.paint("yellow", "warning:")} ${oneLine(surprise)}`);
}
