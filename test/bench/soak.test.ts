import { expect, test } from "vitest";
import { judge } from "../../bench/soak/judge.js";

const series = (valueAt) => Array.from({ length: 90 }, (_, index) => valueAt(index));

test.for([
  ["a warm-up and then a plateau", series((at) => Math.min(at, 30)), {}, /^level/],
  ["a sawtooth", series((at) => 100 + (at % 10) * 20), {}, /^level/],
  ["a steady leak", series((at) => 100 + at), {}, /GROWS/],
  ["a late leak", series((at) => 100 + Math.max(at - 60, 0) * 2), {}, /GROWS/],
  ["a step within the noise", series((at) => (at < 60 ? 5 : 7)), { noise: 3 }, /^level/],
  ["a rise below a cap", series((at) => at), { cap: 100 }, /^rising/],
  ["a rise past a cap", series((at) => at), { cap: 80 }, /GROWS/],
])("the soak judges %s", ([, values, rule, verdict]) => {
  expect(judge(values, rule).verdict).toMatch(verdict);
});
