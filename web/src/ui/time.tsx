import { useSyncExternalStore, type ReactNode } from "react";
import { formatDistance, formatSpan } from "./format.js";

const listeners = new Set<() => void>();
setInterval(() => document.hidden || listeners.forEach((listener) => listener()), 1000);

function everySecond(listener: () => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

const wholeSecondMs = (): number => Math.ceil(Date.now() / 1000) * 1000;

export const useNowMs = (): number => useSyncExternalStore(everySecond, wholeSecondMs);

const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const formatTime = (at: string): string => exact.format(new Date(at));

export function Ago({ at }: { at: string }): ReactNode {
  const text = useSyncExternalStore(everySecond, () => formatDistance(Date.parse(at), wholeSecondMs()));
  return (
    <time dateTime={at} title={formatTime(at)}>
      {text}
    </time>
  );
}

/** Counts on while there is no `to`. */
export function Elapsed({ from, to }: { from: string; to: string | null }): ReactNode {
  const spanMs = useSyncExternalStore(everySecond, () =>
    to === null
      ? Math.round((wholeSecondMs() - Date.parse(from)) / 1000) * 1000
      : Date.parse(to) - Date.parse(from),
  );
  return <span className="figure">{formatSpan(spanMs)}</span>;
}
