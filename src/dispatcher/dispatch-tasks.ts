import type { DutyFactory } from "./duty.js";

/** Hands ready tasks to the lanes, in batches, so that other callers get their turn at Redis. */
export const dispatchTasks: DutyFactory = ({ store }) => ({
  name: "dispatch-tasks",
  wakeOn: "dispatch",
  async tick() {
    while (await store.tasks.dispatch());
  },
});
