import { newId } from "../domain/ids.js";
import type { Redactor } from "../domain/redaction.js";
import type { TaskEditRequest, TaskRequest } from "../domain/task.js";

// Requests about tasks, in the form that the scripts take.

export function newTaskFields(request: TaskRequest, redactor: Redactor): object {
  const { title, body, author, command, workspace, timeout, dependsOn, hold, ...settings } = request;
  const fields = {
    ...settings,
    ...redactor.value({ title, body }),
    command: command === null ? null : JSON.stringify(command),
    workspace: JSON.stringify(workspace),
    timeoutMs: timeout,
    conversationId: command === null ? newId("conv") : null,
  };
  return { fields, dependsOn, hold, author: redactor.value(author) };
}

export function editedFields({ author, ...edit }: TaskEditRequest, redactor: Redactor): object {
  const { title, body, command, timeout, dependsOn, profile, pool, workspace, ...settings } = edit;
  const given = {
    ...settings,
    ...redactor.value({ title, body }),
    command: command && JSON.stringify(command),
    timeoutMs: timeout,
  };
  return {
    // In a script, `false` removes a field.
    fields: Object.fromEntries(
      Object.entries(given).map(([field, value]) => [field, value === null ? false : value]),
    ),
    placement: { profile, pool, workspace: workspace && JSON.stringify(workspace) },
    dependsOn,
    author: redactor.value(author),
    detail: Object.keys(edit).join(", "),
  };
}

/** All but the agent's `own` comments also reach the agent, as a message. */
export function commentFields(
  id: string,
  text: string,
  author: string | null,
  kind: "comment" | "rejection" | "own",
): object {
  if (kind === "own") return { id, text, author };
  const by = author === null ? "" : ` by ${author}`;
  const heading =
    kind === "rejection" ? `Your work was rejected in review${by}` : `A comment on the task${by}`;
  return { id, text, author, messageId: id.replace(/^[a-z]+/, "msg"), messageText: `${heading}:\n${text}` };
}
