import { z } from "zod";
import { approvalStatusSchema, type Approval } from "../../domain/approval.js";
import { conversationStatusSchema, type Conversation, type Message } from "../../domain/conversation.js";
import type { Redactor } from "../../domain/redaction.js";
import { todoSchema } from "../../domain/todos.js";
import { whyUnserved } from "../../domain/waiting-reasons.js";
import { workspaceSchema } from "../../domain/workspace.js";
import { count, json, maybe, text, time } from "../stored.js";
import { queuedInView } from "./run.js";
import { replyToField, turnView } from "./turn.js";

const record = z.object({
  id: z.string(),
  key: text,
  title: text,
  profile: z.string(),
  workspace: json(workspaceSchema),
  pool: z.string(),
  taskId: text,
  status: conversationStatusSchema,
  turnId: text,
  waitingReason: text,
  todos: maybe(json(z.array(todoSchema))),
  todoRevision: count,
  createdAt: time,
  updatedAt: time,
});

const whyHeldByTask = (status: string | null): string | null =>
  status === null || status === "running"
    ? null
    : `Its task is ${status}. Waiting messages reach the agent when the task runs.`;

export const conversationView = (redactor: Redactor): z.ZodType<Conversation> =>
  z
    .object({ record, lastEventId: z.string(), queuedIn: queuedInView, taskStatus: text })
    .transform(({ record: { todos, todoRevision, ...rest }, lastEventId, queuedIn, taskStatus }) => ({
      ...rest,
      workspace: redactor.value(rest.workspace),
      waitingReason: rest.waitingReason ?? whyUnserved(queuedIn) ?? whyHeldByTask(taskStatus),
      todoState: todos && { conversationId: rest.id, revision: todoRevision, todos },
      lastEventId,
    }));

export const messageView = z
  .object({
    record: z.object({
      id: z.string(),
      conversationId: z.string(),
      text: z.string(),
      author: text,
      replyTo: replyToField,
      createdAt: time,
    }),
    turn: maybe(turnView),
  })
  .transform(({ record, turn }): Message => ({ ...record, turn }));

export const approvalView = z
  .object({
    record: z.object({
      id: z.string(),
      conversationId: z.string(),
      conversationKey: text,
      taskId: text,
      turnId: z.string(),
      command: z.string(),
      reason: text,
      status: approvalStatusSchema,
      author: text,
      createdAt: time,
      expiresAt: time,
    }),
  })
  .transform(({ record }): Approval => record);
