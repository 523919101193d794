import { setTimeout as sleep } from "node:timers/promises";
import type { DutyFactory } from "./duty.js";

/** Long enough for a healthy worker to reconnect and renew after an outage of Redis. */
const GRACE_MS = 2000;
const LOOK_AGAIN_MS = 250;

/** Reclaims the runs of workers whose lease has run out. */
export const reapWorkers: DutyFactory = ({ store }) => ({
  name: "reap-workers",
  async tick() {
    const deadline = performance.now() + 2 * GRACE_MS;
    while ((await store.fleet.reap(GRACE_MS)) > 0 && performance.now() < deadline) await sleep(LOOK_AGAIN_MS);
  },
});
