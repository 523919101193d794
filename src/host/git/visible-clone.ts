import { copyFile, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Config } from "../../config/config.js";
import { withoutUser } from "./environment.js";
import { makeGitDir, quoteSetting } from "./git-dir.js";
import type { Mirror } from "./mirror.js";
import { gitText } from "./run-git.js";

/** Makes the `.git` that the agent sees. Drover never reads it again. */
export async function makeVisibleClone(clone: {
  path: string;
  mirror: Mirror;
  branch: string;
  base: string | null;
  /** The index with which `base` was checked out. */
  index: string;
  author: Config["git"]["author"];
}): Promise<void> {
  const { mirror, branch, base, author } = clone;
  const gitDir = join(clone.path, ".git");
  const config = [
    "\tbare = false",
    "\tlogAllRefUpdates = true",
    '[remote "origin"]',
    `\turl = ${quoteSetting(withoutUser(mirror.url))}`,
    "\tfetch = +refs/heads/*:refs/remotes/origin/*",
    "[user]",
    `\tname = ${quoteSetting(author.name)}`,
    `\temail = ${quoteSetting(author.email)}\n`,
  ].join("\n");
  await makeGitDir(gitDir, { config, branch, mirror: mirror.local.gitDir });

  const format = "--format=%(objectname) %(refname)";
  const listed = await gitText(mirror.local, ["for-each-ref", format, "refs/heads", "refs/tags"]);
  const refs = listed.replaceAll(" refs/heads/", " refs/remotes/origin/").split("\n").filter(Boolean);
  if (base !== null) refs.push(`${base} refs/heads/${branch}`);
  await writeFile(join(gitDir, "packed-refs"), refs.map((line) => `${line}\n`).join(""));

  // Git compares the index's time with each file's, to notice an edit made in the second of the checkout.
  const { atime, mtime } = await stat(clone.index);
  await copyFile(clone.index, join(gitDir, "index"));
  await utimes(join(gitDir, "index"), atime, mtime);
}
