const LABEL_CHARACTERS = 120;

/** One short line, to name a job or a command in a list. Mask the text first: a cut could split a secret. */
export function labelOf(text: string): string {
  const line = text
    .slice(0, 4 * LABEL_CHARACTERS)
    .replaceAll(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return line.length > LABEL_CHARACTERS ? `${line.slice(0, LABEL_CHARACTERS - 1).toWellFormed()}…` : line;
}
