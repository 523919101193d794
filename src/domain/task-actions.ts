import type { TaskStatus } from "./task.js";

export const TASK_ACTIONS = [
  "block",
  "unblock",
  "assign",
  "reclaim",
  "approve",
  "reject",
  "archive",
] as const;
export type TaskAction = (typeof TASK_ACTIONS)[number];

const UNFINISHED: TaskStatus[] = ["backlog", "waiting", "ready", "dispatched", "running"];

/** The states in which each action is allowed. */
export const STATES_FOR: Record<TaskAction, TaskStatus[]> = {
  block: [...UNFINISHED, "review"],
  unblock: ["blocked", "backlog"],
  assign: [...UNFINISHED, "review", "blocked"],
  reclaim: ["dispatched", "running"],
  approve: ["review"],
  reject: ["review"],
  archive: [...UNFINISHED, "review", "blocked", "done"],
};

export const actionsFor = (status: TaskStatus): TaskAction[] =>
  TASK_ACTIONS.filter((action) => STATES_FOR[action].includes(status));
