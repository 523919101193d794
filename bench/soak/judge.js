const GROWTH_ALLOWED = 0.1;

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/**
 * Compares the median of the last third of `values` with that of the middle third. The first is the warm-up.
 * `noise` is a difference that means nothing. With `cap`, a value may grow up to that.
 */
export function judge(values, { noise = 0, cap }) {
  const [first, middle, last] = [0, 1, 2].map((third) =>
    median(values.slice((values.length * third) / 3, (values.length * (third + 1)) / 3)),
  );
  const peak = Math.max(...values);
  const isLevel = last - middle <= Math.max(middle * GROWTH_ALLOWED, noise);
  const verdict = isLevel ? "level" : peak <= cap ? `rising, below its cap of ${cap}` : "GROWS";
  return { first, middle, last, peak, verdict };
}
