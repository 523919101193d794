import { randomBytes } from "node:crypto";
import { mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { branchOf } from "../../domain/workspace.js";
import { chooseBase, hasWhole, requireCommit } from "../git/base-commit.js";
import { unbundle } from "../git/bundle.js";
import { EMPTY_TREE, makePrivateGitDir } from "../git/git-dir.js";
import { fetchAll, type Mirror, mirrorOf, usingMirror } from "../git/mirror.js";
import { GitFailure, gitFields, gitText, runGit } from "../git/run-git.js";
import { makeVisibleClone } from "../git/visible-clone.js";
import { type Copy, indexOf, onFiles, type Place, privateRepository } from "./copy.js";
import { discard, isPresent } from "./disk.js";
import type { Hold } from "./lock.js";
import { fingerprintOf, wholeTreeOf } from "./version.js";
import type { CheckpointHead, OpenRequest } from "./workspace.js";

type Stored = { head: CheckpointHead; bundle: Buffer | null };

/** Makes the folder anew, from the checkpoint if there is one. The caller sets it up and records it. */
export async function makeCopy(
  place: Place,
  request: OpenRequest,
  stored: Stored | null,
  hold: Hold,
): Promise<Copy> {
  const { workspace, signal } = request;
  const mirror = workspace.kind === "git" ? mirrorOf(place.node, workspace.repo, request) : null;
  const branch = branchOf(workspace, request.id) ?? "";
  const base = mirror && (await findBase(place, request, mirror, branch, stored));

  await hold.confirm();
  await discard(place.node.home, place.root);
  await mkdir(place.root, { recursive: true, mode: 0o700 });
  await mkdir(place.files);
  const copy: Copy = {
    copyId: randomBytes(8).toString("hex"),
    repo: mirror?.url ?? null,
    setup: null,
    base,
    baseTree: EMPTY_TREE,
    submodules: [],
    tree: null,
    repositories: [],
    version: stored?.head.version ?? null,
    fingerprint: fingerprintOf(EMPTY_TREE),
  };
  if (mirror === null && !stored?.bundle) return copy;

  const repo = privateRepository(place, copy.copyId, signal);
  const index = indexOf(repo, "first");
  const files = onFiles(place, repo, index);
  await makePrivateGitDir(repo.gitDir, mirror?.local.gitDir ?? null);
  const baseTree = base === null ? EMPTY_TREE : await gitText(repo, ["rev-parse", `${base}^{tree}`]);
  if (mirror !== null) {
    await runGit(files, ["read-tree", "--reset", "-u", baseTree]);
    await makeVisibleClone({ path: place.files, mirror, branch, base, index, author: place.node.git.author });
  }
  const bundled = stored?.bundle ? await unbundle(repo, stored.bundle) : baseTree;
  const whole = stored && wholeTreeOf(stored.head);
  const tree =
    mirror && whole && whole !== bundled && (await wasPushed(place, mirror, whole)) ? whole : bundled;
  if (tree !== baseTree) await runGit(files, ["read-tree", "--reset", "-u", tree]);
  const entries = (await isPresent(join(place.files, ".gitmodules")))
    ? await gitFields(files, ["ls-files", "-z", "--stage"])
    : [];
  const submodules = entries.flatMap((entry) => /^160000 [^\t]*\t(.*)$/s.exec(entry)?.[1] ?? []);
  await rename(index, indexOf(repo, tree));
  return { ...copy, baseTree, tree, submodules, fingerprint: fingerprintOf(tree) };
}

function findBase(
  place: Place,
  request: OpenRequest,
  mirror: Mirror,
  branch: string,
  stored: Stored | null,
): Promise<string | null> {
  return usingMirror(place.node.home, mirror, async () => {
    if (stored === null) {
      const ref = (request.workspace.kind === "git" && request.workspace.ref) || null;
      return chooseBase(mirror, { branch, ref, commit: request.startFrom?.commit ?? null });
    }
    const { baseCommit } = stored.head;
    if (baseCommit !== null) await requireCommit(mirror, baseCommit, "the base of its checkpoint");
    return baseCommit;
  });
}

/** What was too large for the checkpoint may be on the branch, from which the next push would otherwise delete it. */
function wasPushed(place: Place, mirror: Mirror, tree: string): Promise<boolean> {
  return usingMirror(place.node.home, mirror, async () => {
    await fetchAll(mirror).catch((error: unknown) => {
      if (!(error instanceof GitFailure)) throw error;
    });
    return hasWhole(mirror, tree);
  });
}
