export const nowMs = () => performance.timeOrigin + performance.now();

/** A command that prints the time at which it runs, and the reading of that. */
export const PRINT_TIME = ["date", "+%s%N"];
export const printedMs = (text) => Number(text.trim()) / 1e6;

export async function timeMs(work) {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** Samples both sides in turn, swapping which goes first, so that a drift of the machine falls on both. */
export async function interleave({ rounds, warmUp = 1 }, sides) {
  const samples = { drover: [], baseline: [] };
  for (let round = -warmUp; round < rounds; round++) {
    for (const side of round % 2 === 0 ? ["drover", "baseline"] : ["baseline", "drover"]) {
      const sample = await sides[side]();
      if (round >= 0) samples[side].push(sample);
    }
  }
  return samples;
}

/** One field of samples that have several. */
export const field = (name, { drover, baseline }) => ({
  drover: drover.map((sample) => sample[name]),
  baseline: baseline.map((sample) => sample[name]),
});
