import { z } from "zod";
import { taskStatusSchema } from "./task.js";

/** A task with those that it depends on and those that depend on it, nearest first. */
export const taskGraphSchema = z.object({
  tasks: z.array(
    z.object({ id: z.string(), title: z.string(), status: taskStatusSchema, dependsOn: z.array(z.string()) }),
  ),
  isTruncated: z.boolean(),
});
export type TaskGraph = z.infer<typeof taskGraphSchema>;
