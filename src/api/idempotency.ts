import { createHash } from "node:crypto";
import type { FastifyRequest } from "fastify";
import { newId, type IdKind } from "../domain/ids.js";
import { Refusal } from "../domain/refusal.js";
import type { Claim, IdempotencyStore } from "../store/idempotency.js";
import type { Api } from "./context.js";

const claims = new WeakMap<FastifyRequest, Claim>();

const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 32);

/**
 * The id for what this request stores. Every attempt with one `Idempotency-Key` gets the same, and the store takes
 * an id once, so the work is not doubled even if the server dies before it has answered.
 */
export function idFor(request: FastifyRequest, kind: IdKind, index = 0): string {
  const claim = claims.get(request);
  return claim ? `${kind}_${digest(`${claim.seed} ${index}`).slice(0, 16)}` : newId(kind);
}

/** Gives every POST of `api` with a known key the answer that the key first got. A refusal leaves the key free. */
export function honourIdempotencyKeys(api: Api, store: IdempotencyStore): void {
  api.addHook("preHandler", async (request, reply) => {
    const given = request.headers["idempotency-key"];
    if (request.method !== "POST" || !given) return undefined;
    const key = digest(String(given));
    const fingerprint = digest(JSON.stringify([request.routeOptions.url, request.params, request.body]));
    const known = await store.claim(key, fingerprint);
    if (known.kind === "mismatch")
      throw new Refusal(
        "conflict",
        "This Idempotency-Key was used for a different request in the last day. Use a new key, or repeat that request exactly.",
      );
    if (known.kind === "claimed") return void claims.set(request, { key, seed: known.seed });
    return reply
      .code(known.answer.status)
      .header("idempotent-replayed", "true")
      .type("application/json")
      .send(known.answer.body);
  });

  // If Redis fails here the claim stays, and a repeat finds the work by its id.
  api.addHook("onSend", async (request, reply, payload) => {
    const claim = claims.get(request);
    if (!claim || reply.statusCode >= 500) return payload;
    if (reply.statusCode >= 400)
      return store.release(claim).then(
        () => payload,
        () => payload,
      );
    const own = { status: reply.statusCode, body: typeof payload === "string" ? payload : "" };
    const answer = await store.answer(claim, own).catch(() => own);
    reply.code(answer.status);
    return answer.body;
  });
}
