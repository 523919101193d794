/**
 * Each child gets a variable with a name of its own, whose value names its owner. A Drover that runs inside
 * a child therefore adds its markers to the outer one's, and never replaces them.
 */
const PREFIX = "DROVER_CHILD_";
const MARKER = new RegExp(`\0(${PREFIX}[0-9A-F]{32})=([^\0/]*)/([^\0]*)`, "g");

export interface Owner {
  installationId: string;
  workerId: string;
}

export const newMarkerName = (): string => PREFIX + crypto.randomUUID().replaceAll("-", "").toUpperCase();

export const markerValue = (owner: Owner): string =>
  `${encodeURIComponent(owner.installationId)}/${owner.workerId}`;

/** The markers of the Drovers that this process runs inside. */
export function inheritedMarkers(): Record<string, string> {
  const markers: Record<string, string> = {};
  for (const [name, value] of Object.entries(process.env)) {
    if (name.startsWith(PREFIX) && value !== undefined) markers[name] = value;
  }
  return markers;
}

/** `environment` has a NUL before each variable. */
export function markersIn(environment: string, installationId: string): { name: string; workerId: string }[] {
  return [...environment.matchAll(MARKER)]
    .filter((match) => match[2] === encodeURIComponent(installationId))
    .map(([, name = "", , workerId = ""]) => ({ name, workerId }));
}
