const HIDDEN = /(?![\n\t])[\p{Cc}\u200b\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** For what a person approves: characters that would hide or reorder text are spelled out. */
export const revealHidden = (text: string): string =>
  text.replace(
    HIDDEN,
    (character) => `⟨U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`,
  );
