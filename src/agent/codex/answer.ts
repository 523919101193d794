import { isCall, isCallOutput } from "./history.js";
import type { Notification } from "./protocol.js";

/** The message that will be the answer if the turn completes now. */
export interface Candidate {
  itemId: string;
  text: string;
  /** False when the provider marks no phases. */
  isMarkedFinal: boolean;
}

/** The last final message that is neither blank nor an aside. An unmarked one with a tool after it was a preamble. */
export function nextCandidate(
  candidate: Candidate | null,
  { method, params }: Notification,
): Candidate | null {
  if (method === "rawResponseItem/completed" && (isCall(params.item) || isCallOutput(params.item))) {
    return candidate?.isMarkedFinal ? candidate : null;
  }
  if (method !== "item/completed" || params.item.type !== "agentMessage") return candidate;
  const { id, text, phase, delivery } = params.item;
  const isFinal = phase === "final_answer" || phase === null;
  if (!isFinal || delivery === "async" || text.trim() === "") return candidate;
  return { itemId: id, text, isMarkedFinal: phase !== null };
}
