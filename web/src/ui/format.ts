import type { Workspace } from "../../../src/domain/workspace.js";

export const formatCount = (count: number): string => count.toLocaleString("en");

export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Enough of an id to tell it from its neighbours. */
export const shortId = (id: string): string => id.slice(id.indexOf("_") + 1).slice(0, 6);

export function formatSpan(ms: number): string {
  if (ms < 999.5) return `${Math.max(Math.round(ms), 0)} ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

export function formatDistance(atMs: number, nowMs: number): string {
  const minutes = Math.floor(Math.abs(atMs - nowMs) / 60_000);
  if (minutes === 0) return atMs > nowMs + 15_000 ? "in under 1m" : "now";
  const hours = Math.floor(minutes / 60);
  const amount = hours === 0 ? `${minutes}m` : hours < 48 ? `${hours}h` : `${Math.floor(hours / 24)}d`;
  return atMs > nowMs ? `in ${amount}` : `${amount} ago`;
}

export function describeWorkspace(workspace: Workspace): string {
  if (workspace.kind === "scratch") return "Fresh folder";
  return workspace.kind === "dir"
    ? workspace.path
    : [workspace.repo, workspace.ref].filter(Boolean).join(" @ ");
}
