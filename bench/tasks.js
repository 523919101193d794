import { insist, withRig } from "./rig/rig.js";
import { PRINT_TIME, printedMs, times } from "./rig/sampling.js";

const LINKS = 100;
const WARM_UP = 20;

/** From the moment that Redis recorded a parent as done to the clock that its child's command printed. */
async function handOvers({ fleet: { client }, redisUsage }, name, workspace) {
  const chain = times(WARM_UP + LINKS, (index) => ({
    title: `Link ${index}`,
    key: `${name}-${index}`,
    dependsOn: index === 0 ? [] : [`${name}-${index - 1}`],
    command: PRINT_TIME,
    workspace,
  }));
  const before = await redisUsage();
  const { items } = await client.tasks.import(chain);
  const last = await client.tasks.wait(items.at(-1).id);
  insist(last.status === "done", last);
  const after = await redisUsage();

  const gaps = [];
  for (let index = WARM_UP; index < items.length; index++) {
    const parent = await client.tasks.get(items[index - 1].id);
    gaps.push(
      printedMs((await client.tasks.log(items[index].id)).text) - Date.parse(parent.runs.at(-1).endedAt),
    );
  }
  return {
    gaps,
    cpuMs: (after.cpuMs - before.cpuMs) / chain.length,
    bytes: (after.bytes - before.bytes) / chain.length,
  };
}

export const measure = () =>
  withRig({}, async (rig) => {
    const { fleet } = rig;
    await Promise.all([fleet.startServer(), fleet.startDispatcher(), fleet.startWorker()]);
    const inDir = await handOvers(rig, "dir", { kind: "dir", path: fleet.folder() });
    const inScratch = await handOvers(rig, "scratch", { kind: "scratch" });
    const target = { atMost: 25 };
    return [
      {
        name: "Parent done → child task started, in a scratch workspace",
        unit: "ms",
        drover: inScratch.gaps,
        target,
      },
      {
        name: "Parent done → child task started, in a dir workspace",
        unit: "ms",
        drover: inDir.gaps,
        target,
      },
      { name: "Redis CPU per command task", unit: "ms", drover: [inScratch.cpuMs] },
      {
        name: "Redis memory per ended command task, with its job and events",
        unit: "bytes",
        drover: [inScratch.bytes],
      },
    ];
  });
