import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { Backend } from "../queues/backend.js";
import type { Holds } from "./holds.js";
import type { Streams } from "./streams/streams.js";

export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

export interface ApiContext extends Backend {
  holds: Holds;
  streams: Streams;
}

/** Adds one resource under `/v1`. Tokens, errors and idempotency keys are already seen to. */
export type Routes = (api: Api, context: ApiContext) => void;
