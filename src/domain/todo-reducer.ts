import { type TodoState, todoStateSchema } from "./todos.js";

/**
 * The todos to show for `conversationId` once `snapshot` has arrived. A stale, foreign or malformed snapshot
 * gives `current` itself, so that a view can redraw only when the result is another object.
 */
export function reduceTodos(
  current: TodoState | null,
  snapshot: unknown,
  conversationId: string,
): TodoState | null {
  const shown = current?.conversationId === conversationId ? current : null;
  const next = todoStateSchema.safeParse(snapshot).data;
  if (next?.conversationId !== conversationId) return shown;
  return shown !== null && next.revision <= shown.revision ? shown : next;
}
