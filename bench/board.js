import { dispatchOnce } from "../dist/dispatcher/dispatcher.js";
import { withRig } from "./rig/rig.js";
import { interleave, timeMs, times } from "./rig/sampling.js";

const LARGE = 100_000;
const SMALL = 1000;
const BATCH = 1000;

/** Of each ten tasks, one is held, four wait for it, and five are ready behind a `maxRunning` that is used up. */
async function fill({ client }, count) {
  for (let first = 0; first < count; first += BATCH) {
    const tasks = times(BATCH, (offset) => {
      const index = first + offset;
      const dependsOn = index % 10 > 5 ? [`task-${index - (index % 10)}`] : [];
      return { title: `Task ${index}`, key: `task-${index}`, hold: index % 10 === 0, dependsOn };
    });
    await client.tasks.import(tasks);
  }
}

const withBoard = (count, work) =>
  withRig({ profile: { maxRunning: 4 } }, async (rig) => {
    await rig.fleet.startServer();
    await fill(rig.fleet, count);
    return work(rig);
  });

const CALLS = {
  "A dispatcher's full pass": ({ backend }) => dispatchOnce(backend),
  "A list of 50 tasks": ({ fleet }) => fleet.client.tasks.list({ limit: 50 }),
  "A list of 50 held tasks": ({ fleet }) => fleet.client.tasks.list({ limit: 50, status: "backlog" }),
  "A status call": ({ fleet }) => fleet.client.status(),
};

export const measure = () =>
  withBoard(LARGE, (large) =>
    withBoard(SMALL, async (small) => {
      const rows = [];
      for (const [name, call] of Object.entries(CALLS)) {
        const samples = await interleave(
          { rounds: 100, warmUp: 50 },
          { drover: () => timeMs(() => call(large)), baseline: () => timeMs(() => call(small)) },
        );
        rows.push({
          name: `${name} with 100,000 tasks; baseline: with 1,000`,
          unit: "ms",
          ...samples,
          target: { atMost: 1.5, ofRatio: true },
        });
      }
      return rows;
    }),
  );
