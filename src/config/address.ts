import { Refusal } from "../domain/refusal.js";
import { variable, type Env } from "./home.js";

export function hostOf(env: Env): string {
  const host = variable(env, "DROVER_HOST")?.replace(/^\[(.*)\]$/, "$1") ?? "127.0.0.1";
  if (/^[\w.:-]+$/.test(host) && URL.canParse(serverUrl(host, 80))) return host;
  throw new Refusal(
    "invalid",
    "DROVER_HOST must be a host name or IP address alone, such as 127.0.0.1 or 0.0.0.0. The port goes in DROVER_PORT.",
  );
}

/** Zero lets the system choose a free port. */
export function portOf(env: Env): number {
  const port = variable(env, "DROVER_PORT") ?? "7420";
  if (/^\d+$/.test(port) && Number(port) <= 65_535) return Number(port);
  const fix = port.startsWith("tcp://")
    ? " Kubernetes set it for a Service named drover: set it yourself, or set enableServiceLinks: false."
    : "";
  throw new Refusal(
    "invalid",
    `DROVER_PORT must be a port number up to 65535, not ${JSON.stringify(port)}.${fix}`,
  );
}

/** Where a client on this machine reaches a server that listens on `host`. */
export function serverUrl(host: string, port: number): string {
  if (host === "0.0.0.0") return `http://127.0.0.1:${port}`;
  if (host === "::") return `http://[::1]:${port}`;
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}
