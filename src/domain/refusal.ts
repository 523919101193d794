export type RefusalKind = "invalid" | "not_found" | "conflict" | "too_large" | "full" | "unavailable";

/** A request or setting that Drover will not take. The message names the cause and the remedy, and needs no stack. */
export class Refusal extends Error {
  override readonly name = "Refusal";

  constructor(
    readonly kind: RefusalKind,
    message: string,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
