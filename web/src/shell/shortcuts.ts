import { useEffect, useEffectEvent } from "react";

const CHORD_MS = 1500;
const actions = new Map<string, () => void>();
let chordStartMs = -Infinity;

addEventListener("keydown", (event) => {
  // Escape leaves a text box, so that the other keys work again.
  if (
    event.key === "Escape" &&
    event.target instanceof HTMLElement &&
    event.target.matches("main :is(input, textarea)")
  )
    event.target.blur();
  const isTaken =
    event.target instanceof Element &&
    event.target.closest("input, textarea, select, [role=dialog], [role=menu]");
  if (isTaken || event.metaKey || event.ctrlKey || event.altKey) return;
  const action = actions.get(event.timeStamp - chordStartMs < CHORD_MS ? `g ${event.key}` : event.key);
  chordStartMs = event.key === "g" ? event.timeStamp : -Infinity;
  if (action === undefined) return;
  event.preventDefault();
  action();
});

/** `keys` is one key, or "g" and a second one, as in "g b". It does nothing while the user types. */
export function useShortcut(keys: string, action: (() => void) | null): void {
  const act = useEffectEvent(() => action?.());
  const isOn = action !== null;
  useEffect(() => {
    if (!isOn) return undefined;
    actions.set(keys, act);
    return () => void actions.delete(keys);
  }, [keys, isOn]);
}

/** Moves the focus through the cards or rows of the list that has it, or with `lists`, to a neighbouring list. */
export function moveFocus({ rows = 0, lists = 0 }: { rows?: number; lists?: number }): void {
  const all = [...document.querySelectorAll(".virtual, [data-rows]")]
    .map((list) => [...list.querySelectorAll<HTMLElement>("[data-row]")])
    .filter((list) => list.length > 0);
  const isCurrent = (row: HTMLElement): boolean => row === document.activeElement;
  const listIndex = all.findIndex((list) => list.some(isCurrent));
  const rowIndex = all[listIndex]?.findIndex(isCurrent) ?? 0;
  const target = listIndex === -1 ? all[0]?.[0] : all[listIndex + lists]?.[lists === 0 ? rowIndex + rows : 0];
  target?.focus();
}
