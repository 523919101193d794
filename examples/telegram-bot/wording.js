/** Only a completed turn has an answer. Progress text is never passed off as one. @param {import("drover").Turn} turn */
export function describeTurn({ status, answer, error }) {
  if (status === "completed") return answer?.trim() ? answer : "I finished, and have nothing to add.";
  if (status === "interrupted") return "I was interrupted, and did not finish.";
  return `⚠️ ${error}`;
}

/** @param {import("drover").Approval} approval */
export const describeApproval = ({ command, reason }) =>
  [reason, "I ask to run:", command].filter(Boolean).join("\n\n");

/** Null stands for an approval that Drover no longer keeps. @param {import("drover").Approval | null} approval */
export function describeDecision(approval) {
  const by = approval?.author ? ` by ${approval.author}` : "";
  if (approval?.status === "allowed") return `Allowed${by}.`;
  if (approval?.status === "denied") return `Denied${by}.`;
  if (approval?.status === "expired") return "Denied, since nobody answered in time.";
  return "That request is no longer open.";
}
