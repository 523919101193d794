/** A browser may refuse storage altogether. The dashboard then works, and forgets on a reload. */
export function recall(name: string): string | null {
  try {
    return localStorage.getItem(`drover.${name}`);
  } catch {
    return null;
  }
}

export function remember(name: string, value: string | null): void {
  try {
    if (value === null) localStorage.removeItem(`drover.${name}`);
    else localStorage.setItem(`drover.${name}`, value);
  } catch {
    // See above.
  }
}
