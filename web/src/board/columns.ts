import { STATES_FOR, type TaskAction } from "../../../src/domain/task-actions.js";
import type { TaskStatus } from "../../../src/domain/task.js";

export interface Column {
  name: string;
  icon: TaskStatus;
  statuses: TaskStatus[];
  /** The actions that bring a card here. */
  reachedBy: TaskAction[];
}

export const COLUMNS: Column[] = [
  { name: "Backlog", icon: "backlog", statuses: ["backlog"], reachedBy: [] },
  {
    name: "Queued",
    icon: "ready",
    statuses: ["dispatched", "ready", "waiting"],
    reachedBy: ["unblock", "reject", "reclaim"],
  },
  { name: "Running", icon: "running", statuses: ["running"], reachedBy: [] },
  { name: "In review", icon: "review", statuses: ["review"], reachedBy: [] },
  { name: "Blocked", icon: "blocked", statuses: ["blocked"], reachedBy: ["block"] },
  { name: "Done", icon: "done", statuses: ["done"], reachedBy: ["approve"] },
];

export const ARCHIVE: Column = {
  name: "Archived",
  icon: "archived",
  statuses: ["archived"],
  reachedBy: ["archive"],
};

/** What dropping a card on a column does, if that move is allowed. */
export const moveTo = (column: Column, from: TaskStatus): TaskAction | undefined =>
  column.statuses.includes(from)
    ? undefined
    : column.reachedBy.find((action) => STATES_FOR[action].includes(from));
