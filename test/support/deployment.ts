import { inject, onTestFinished } from "vitest";
import { createRealFleet } from "./real-fleet.js";

/** Real `drover` processes from the build, on the suite's Redis unless `redisUrl` says otherwise, ended with the test. */
export async function createDeployment(options = {}) {
  const fleet = await createRealFleet({ redisUrl: inject("redisUrl"), ...options });
  onTestFinished(() => fleet.close());
  return fleet;
}
