import type { IncomingHttpHeaders } from "node:http";
import type { Config } from "../../config/config.js";

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/;

/** As a URL spells it: in lower case, without its port, and an IPv6 address in brackets. */
function nameOf(host: string): string | null {
  const address = `http://${/^[^[]*:.*:/.test(host) ? `[${host}]` : host}`;
  return /^[\w.:*[\]-]+$/.test(host) && URL.canParse(address)
    ? new URL(address).hostname.replace(/\.$/, "")
    : null;
}

/**
 * Gives the reason to refuse a request, if any. The Host check stops a site that points its own name at this
 * server, and the Origin check a page that calls it from elsewhere.
 */
export function hostChecker(
  config: Pick<Config, "host" | "allowedHosts">,
): (headers: IncomingHttpHeaders) => string | null {
  const listed = config.allowedHosts.flatMap((host) => nameOf(host) ?? []);
  const ownName = nameOf(config.host);
  const isListed = (name: string): boolean =>
    listed.some(
      (entry) => entry === "*" || (entry.startsWith("*.") ? name.endsWith(entry.slice(1)) : name === entry),
    );

  /** A proxy may replace the Host, so a name that is listed in full counts as this server too. */
  function isOwnOrigin(origin: string, host: string): boolean {
    if (!/^https?:/.test(origin) || !URL.canParse(origin)) return false;
    const page = new URL(origin);
    return page.host === new URL(`${page.protocol}//${host}`).host || listed.includes(page.hostname);
  }

  return ({ host = "", origin }) => {
    const name = URL.canParse(`http://${host}`) ? nameOf(host) : null;
    if (name === null || !(LOOPBACK.test(name) || name === ownName || isListed(name)))
      return `This server does not answer to the name "${name ?? host.slice(0, 100)}". Add it to DROVER_ALLOWED_HOSTS.`;
    if (origin !== undefined && !isOwnOrigin(origin, host))
      return `A page at ${origin.slice(0, 100)} may not call this server. If that is the server's own address behind a proxy, add its name to DROVER_ALLOWED_HOSTS.`;
    return null;
  };
}
