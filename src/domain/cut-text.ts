/** At most `maxLength` UTF-16 units of the text, never ending in half a character. */
export function cutText(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const splitsPair = (text.charCodeAt(maxLength - 1) & 0xfc00) === 0xd800;
  return text.slice(0, splitsPair ? maxLength - 1 : maxLength);
}
