import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

export type Access = "write" | "read";

const COOKIE = "drover_queues";
const SESSION_SECONDS = 12 * 3600;

export const NO_SESSION_COOKIE = `${COOKIE}=; Path=/queues; Max-Age=0; HttpOnly; SameSite=Strict`;

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

/** Digests have one length, so the time taken tells nothing of the secret's. */
const isSame = (given: string, secret: string): boolean => timingSafeEqual(digest(given), digest(secret));

/** The two bearer tokens, and the cookie that lets a browser into Bull Board. */
export class Tokens {
  constructor(
    private readonly writeToken: string,
    private readonly readToken: string | null,
  ) {}

  accessOf({ authorization = "" }: IncomingHttpHeaders): Access | null {
    const given = /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? "";
    if (isSame(given, this.writeToken)) return "write";
    return this.readToken !== null && isSame(given, this.readToken) ? "read" : null;
  }

  /** It holds only its expiry, signed. So any server with the same tokens takes it, and changing either ends it. */
  sessionCookie(isSecure: boolean): string {
    const value = this.#signed(String(Math.floor(Date.now() / 1000) + SESSION_SECONDS));
    const secure = isSecure ? "; Secure" : "";
    return `${COOKIE}=${value}; Path=/queues; Max-Age=${SESSION_SECONDS}; HttpOnly; SameSite=Strict${secure}`;
  }

  hasSession({ cookie = "" }: IncomingHttpHeaders): boolean {
    return [...cookie.matchAll(new RegExp(`(?:^|; *)${COOKIE}=((\\d+)\\.[\\w-]+)`, "g"))].some(
      ([, value = "", expiry = ""]) =>
        isSame(value, this.#signed(expiry)) && Number(expiry) * 1000 > Date.now(),
    );
  }

  #signed(expiry: string): string {
    const secret = `${this.writeToken} ${this.readToken ?? ""}`;
    return `${expiry}.${createHmac("sha256", secret).update(`${COOKIE} ${expiry}`).digest("base64url")}`;
  }
}
