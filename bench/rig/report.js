export function percentile(samples, share) {
  const sorted = samples.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * share;
  const below = sorted[Math.floor(place)];
  return below + (sorted[Math.ceil(place)] - below) * (place % 1);
}

export const median = (samples) => percentile(samples, 0.5);

const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 4 });

const spread = (samples) =>
  samples.length > 1 ? ` (${figure(percentile(samples, 0.1))}–${figure(percentile(samples, 0.9))})` : "";

function verdict({ atMost, atLeast, ofRatio }, value, unit) {
  const isMet = atMost === undefined ? value >= atLeast : value <= atMost;
  const bound = atMost === undefined ? `≥ ${atLeast}` : `≤ ${atMost}`;
  return `target ${bound}${ofRatio ? "×" : ` ${unit}`}: ${isMet ? "met" : "MISSED"}`;
}

/** A row is `{ name, unit, drover, baseline, target }`. Samples that were taken in pairs give the ratio a spread. */
export function describeRow({ name, unit, drover, baseline = null, target = null }) {
  const parts = [`${figure(median(drover))} ${unit}${spread(drover)}`];
  const ratio = baseline && median(drover) / median(baseline);
  if (baseline) {
    parts.push(`baseline ${figure(median(baseline))}${spread(baseline)}`);
    const pairs =
      baseline.length === drover.length ? drover.map((value, index) => value / baseline[index]) : [];
    if (Number.isFinite(ratio)) parts.push(`ratio ${figure(ratio)}×${spread(pairs)}`);
  }
  if (target) parts.push(verdict(target, target.ofRatio ? ratio : median(drover), unit));
  return `  ${name}\n      ${parts.join("   ")}`;
}
