/** Takes the token out of `#token=…`, and out of the address bar and this tab's history with it. */
export function takeTokenFromAddress(): string | null {
  // A plus sign is part of a token, and no space.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (token !== null) history.replaceState(null, "", location.pathname + location.search);
  return token || null;
}

/** Whether it could be sent in a header at all. */
export const looksLikeToken = (token: string): boolean => /^[ -~]+$/.test(token);
