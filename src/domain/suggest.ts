const bare = (word: string): string => word.toLowerCase().replaceAll(/[\s_-]/g, "");

/** Edits from one word to the other, where swapping two neighbours is one. */
function distance(from: string, to: string): number {
  let before: number[] = [];
  let last = Array.from({ length: to.length + 1 }, (_, index) => index);
  const cost = (row: number[], index: number): number => row[index] ?? Infinity;
  for (let i = 1; i <= from.length; i++) {
    const row = [i];
    for (let j = 1; j <= to.length; j++) {
      const isSwap = from[i - 1] === to[j - 2] && from[i - 2] === to[j - 1];
      const replace = cost(last, j - 1) + (from[i - 1] === to[j - 1] ? 0 : 1);
      const swap = isSwap ? cost(before, j - 2) + 1 : Infinity;
      row.push(Math.min(cost(last, j) + 1, cost(row, j - 1) + 1, replace, swap));
    }
    [before, last] = [last, row];
  }
  return cost(last, to.length);
}

/** The known word that `typed` is most likely a slip for. */
export function suggest(typed: string, known: readonly string[]): string | null {
  const word = bare(typed.slice(0, 100));
  const [best] = known
    .map((candidate) => ({ candidate, edits: distance(word, bare(candidate)) }))
    .sort((a, b) => a.edits - b.edits);
  return best && best.edits <= (word.length > 5 ? 2 : 1) ? best.candidate : null;
}
