import type { Outcome } from "../../domain/outcome.js";
import type { TurnWork } from "../../store/assignments.js";
import type { ActiveRun } from "../active-run.js";
import type { WorkerContext } from "../context.js";
import { inWorkspace } from "../in-workspace.js";
import { conductTurn } from "./conduct.js";
import { processTools } from "./process-tools.js";

/** A chat's turn. The start check has already taken its input. */
export function performTurn(
  context: WorkerContext,
  run: ActiveRun,
  { conversation, profile, turn }: TurnWork,
): Promise<Outcome> {
  const place = { id: conversation.workspaceId, workspace: conversation.workspace, envNames: profile.env };
  const tools = processTools(context.store.processes, run.id, conversation.id, profile);
  return inWorkspace(context, run, place, (workspace) =>
    conductTurn(context, run, { conversationId: conversation.id, profile, workspace, tools }, turn),
  );
}
