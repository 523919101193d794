import { z } from "zod";
import type { Api } from "../context.js";
import { SESSION_ROUTE } from "../guards/gate.js";
import { NO_SESSION_COOKIE, type Tokens } from "../guards/tokens.js";

const response = { 200: z.object({ canWrite: z.boolean() }) };

/** These need no Redis, so a page can check its token during an outage. */
export function accessRoutes(api: Api, tokens: Tokens): void {
  api.get("/v1/access", { schema: { summary: "Get access", response } }, ({ headers }) => ({
    canWrite: tokens.accessOf(headers) === "write",
  }));

  const description = "Sets a cookie that lets this browser read Bull Board, and nothing else.";
  api.post(
    SESSION_ROUTE,
    { schema: { summary: "Open a session", description, response } },
    ({ headers }, reply) => {
      const isSecure = headers.origin?.startsWith("https:") ?? headers["x-forwarded-proto"] === "https";
      reply.header("set-cookie", tokens.sessionCookie(isSecure));
      return { canWrite: tokens.accessOf(headers) === "write" };
    },
  );

  api.delete(SESSION_ROUTE, { schema: { summary: "Close a session", response } }, ({ headers }, reply) => {
    reply.header("set-cookie", NO_SESSION_COOKIE);
    return { canWrite: tokens.accessOf(headers) === "write" };
  });
}
