/** Telegram's limit on a message. A string's length never counts less than Telegram does. */
const LIMIT = 4096;

/** Cuts at a paragraph, line or word where one is near the limit, and never inside a character. @param {string} text */
export function split(text) {
  const parts = [];
  for (let rest = text; rest !== "";) {
    const end = rest.length <= LIMIT ? rest.length : cutIn(rest.slice(0, LIMIT));
    parts.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  // Telegram refuses a blank message.
  return parts.filter((part) => part.trim() !== "");
}

/** @param {string} head */
function cutIn(head) {
  for (const gap of ["\n\n", "\n", " "]) {
    const at = head.lastIndexOf(gap);
    if (at > LIMIT / 2) return at + gap.length;
  }
  return /[\ud800-\udbff]$/.test(head) ? LIMIT - 1 : LIMIT;
}
