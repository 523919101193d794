// What Linux's /proc says of a process.
import { readdirSync, readFileSync } from "node:fs";

const read = (pid, name) => readFileSync(`/proc/${pid}/${name}`, "utf8");
const megabytes = (text, name) => (Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(text)[1]) * 1024) / 1e6;
const threadsOf = (pid) => readdirSync(`/proc/${pid}/task`);

export const residentMb = (pid) => megabytes(read(pid, "status"), "VmRSS");
export const peakResidentMb = (pid) => megabytes(read(pid, "status"), "VmHWM");

/** A page that several processes share is split between them. */
export const proportionalMb = (pid) => megabytes(read(pid, "smaps_rollup"), "Pss");

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const cpuMs = (pid) =>
  sum(threadsOf(pid).map((thread) => Number(read(pid, `task/${thread}/schedstat`).split(" ")[0]) / 1e6));

export function descendantsOf(pid) {
  const children = threadsOf(pid).flatMap((thread) => read(pid, `task/${thread}/children`).split(" "));
  return children.filter(Boolean).flatMap((child) => [Number(child), ...descendantsOf(child)]);
}
