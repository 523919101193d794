import { useEffect, useMemo, useSyncExternalStore } from "react";
import { REFRESH_MS } from "../live/queries.js";
import { useSession } from "../session/session.js";
import { Cards } from "./cards.js";
import type { Column } from "./columns.js";

/** The board's cards, kept current for as long as the view is shown. */
export function useCards(board: string | undefined, columns: Column[]): Cards {
  const { client, live } = useSession();
  const cards = useMemo(() => new Cards(client, board), [client, board]);
  useSyncExternalStore(cards.redraws.subscribe, cards.redraws.version);

  useEffect(() => {
    const refresh = (isAfterGap: boolean): void => {
      for (const status of columns.flatMap(({ statuses }) => statuses))
        void cards.refresh(status, isAfterGap);
    };
    const stop = live.onEvents((events) => {
      for (const event of events) {
        if (event.type === "reset") refresh(true);
        else cards.apply(event);
      }
    });
    refresh(false);
    const timer = setInterval(() => document.hidden || refresh(false), REFRESH_MS);
    return () => {
      stop();
      clearInterval(timer);
    };
  }, [cards, live, columns]);
  return cards;
}
