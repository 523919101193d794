// A worker reduced to its keeper and one child. As a module, it is also that keeper's death report.
import { readFileSync, writeFileSync } from "node:fs";

export async function reportDeath({ folder, hang }) {
  const pids = readFileSync(`${folder}/pids`, "utf8").trim().split(/\s+/);
  const survivors = pids.filter((pid) => {
    try {
      return !/\) [ZX]/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
    } catch {
      return false;
    }
  });
  writeFileSync(`${folder}/report`, JSON.stringify({ survivors }));
  if (hang) await new Promise(() => setInterval(() => {}, 1000));
}

if (process.argv[2]) {
  const { startKeeper } = await import("../../../dist/host/keeper/keeper.js");
  const { installationId, workerId, folder, script, leaseMs, hang } = JSON.parse(process.argv[2]);
  const deathReport = { moduleUrl: import.meta.url, data: { folder, hang } };
  const keeper = await startKeeper({ installationId, workerId, deathReport });
  process.on("SIGTERM", () => void keeper.close().then(() => process.exit(0)));
  if (leaseMs) {
    keeper.freezeAfter(leaseMs);
    setInterval(() => keeper.freezeAfter(leaseMs), leaseMs / 4);
  }
  const env = { PATH: process.env.PATH };
  await keeper.spawn({
    runId: "run",
    argv: ["sh", "-c", script],
    cwd: folder,
    env,
    input: "none",
    onOutput() {},
  });
  writeFileSync(`${folder}/keeper`, `${keeper.pid}\n`);
}
