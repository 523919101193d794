import type { DutyFactory } from "./duty.js";

/** Ends the backoffs and deferrals whose time has come. */
export const fireTimers: DutyFactory = ({ store }) => ({
  name: "fire-timers",
  async tick() {
    while (await store.fleet.fireTimers());
  },
});
