import { connect } from "node:net";
import type { Env } from "../../config/home.js";
import { SOCKET_NAME } from "../../config/private-socket.js";

const REPLY_TIMEOUT_MS = 2000;

/** How often a starting or stopping server is looked at. */
export const POLL_MS = 20;

/** The socket is named relative to the server's folder, so the length of that folder's path does not matter to it. */
export const SOCKET_ONLY = {
  port: "0",
  unixsocket: SOCKET_NAME,
  unixsocketperm: "600",
  save: "",
  "maxmemory-policy": "noeviction",
};

export const asArguments = (settings: Record<string, string>): string[] =>
  Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);

/** Redis needs none of Drover's secrets, and refuses to start under a locale that is not installed. */
export const serverEnv = ({ PATH, LD_LIBRARY_PATH }: Env): Env => ({ PATH, LD_LIBRARY_PATH, LC_ALL: "C" });

/** The reply to one command, or null if nothing answers. */
export function ask(socket: string, command: "PING" | "SHUTDOWN"): Promise<string | null> {
  return new Promise((resolve) => {
    const connection = connect(socket, () => connection.write(`${command}\r\n`));
    const end = (reply: string | null): void => {
      connection.destroy();
      resolve(reply);
    };
    connection.on("data", (reply) => end(reply.toString().trim()));
    connection.on("error", () => end(null)).on("close", () => end(null));
    connection.setTimeout(REPLY_TIMEOUT_MS, () => end(null));
  });
}
