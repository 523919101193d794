import { markersIn } from "./markers.js";
import { readEnvironment, visitProcesses } from "./process-table.js";
import { killTrees, newTree } from "./tree.js";

/**
 * Ends what dead workers of this installation left on this machine, and tells how many processes that was.
 * It looks before it asks, and kills only the children it saw: a worker that was found dead may come back
 * and start new ones. Without /proc it finds nothing.
 */
export async function endOrphans(
  installationId: string,
  deadAmong: (workerIds: string[]) => Promise<string[]>,
): Promise<number> {
  const workerByMarker = new Map<string, string>();
  visitProcesses(null, ({ pid }) => {
    for (const { name, workerId } of markersIn(readEnvironment(pid), installationId)) {
      workerByMarker.set(name, workerId);
    }
  });
  if (workerByMarker.size === 0) return 0;
  const dead = new Set(await deadAmong([...new Set(workerByMarker.values())]));
  const orphaned = [...workerByMarker].filter(([, workerId]) => dead.has(workerId));
  return killTrees(orphaned.map(([marker]) => newTree(marker, null)));
}
