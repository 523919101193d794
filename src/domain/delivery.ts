import { z } from "zod";
import { timeSchema } from "./fields.js";

/** One event on its way to one webhook. */
export const deliverySchema = z
  .object({
    /** The `webhook-id` header, which is the same in every attempt. */
    id: z.string(),
    url: z.string(),
    type: z.string(),
    status: z.enum(["pending", "delivered", "failed"]),
    attempts: z.number(),
    /** Why the latest attempt failed. */
    error: z.string().nullable(),
    createdAt: timeSchema,
  })
  .meta({ id: "Delivery" });
export type Delivery = z.infer<typeof deliverySchema>;
