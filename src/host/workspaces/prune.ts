import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { mirrorPath } from "../git/mirror.js";
import { copiesOf, type NodeSettings, placeOf, readCopy } from "./copy.js";
import { discard, ifPresent, namesIn, removeTree, trashOf } from "./disk.js";
import { locksOf, withLock } from "./lock.js";
import { setupMarksOf } from "./open-dir.js";

const DAY_MS = 24 * 60 * 60 * 1000;
const MIRROR_IDLE_MS = 30 * DAY_MS;
const SETUP_MARK_IDLE_MS = 365 * DAY_MS;

export async function listCopies(home: string): Promise<string[]> {
  return (await namesIn(copiesOf(home))).filter((name) => /^\w[\w.-]*$/.test(name));
}

/** Deletes what belongs to no workspace: idle mirrors, and what killed workers left. */
export async function prune(node: NodeSettings): Promise<void> {
  const { home } = node;
  for (const name of await namesIn(join(home, "mirrors"))) {
    const mirror = join(home, "mirrors", name);
    // Every use touches HEAD under the lock, so a copy that is still being made keeps its mirror.
    const isIdle = (): Promise<boolean> => isOlder(join(mirror, "HEAD"), MIRROR_IDLE_MS);
    if (!(await isIdle())) continue;
    await withLock(home, mirror, undefined, async () => {
      if ((await isIdle()) && !(await isBorrowed(node, mirror))) await discard(home, mirror);
    });
  }
  await removeOlder(setupMarksOf(home), SETUP_MARK_IDLE_MS);
  await removeOlder(locksOf(home), MIRROR_IDLE_MS);
  await removeOlder(trashOf(home), 0);
}

async function isBorrowed(node: NodeSettings, mirror: string): Promise<boolean> {
  for (const id of await listCopies(node.home)) {
    const repo = (await readCopy(placeOf(node, id)))?.repo;
    if (repo && mirrorPath(node.home, repo) === mirror) return true;
  }
  return false;
}

async function removeOlder(folder: string, ageMs: number): Promise<void> {
  for (const name of await namesIn(folder)) {
    if (await isOlder(join(folder, name), ageMs)) await removeTree(join(folder, name));
  }
}

async function isOlder(path: string, ageMs: number): Promise<boolean> {
  const stats = await ifPresent(lstat(path));
  return stats !== null && Date.now() - Math.floor(stats.mtimeMs) >= ageMs;
}
