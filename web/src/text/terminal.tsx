import { useEffect, useState, useSyncExternalStore, type ReactNode } from "react";
import { pause } from "../../../src/client/timers.js";
import { follow } from "../live/follow.js";
import { Redraws } from "../live/redraws.js";
import { useSession } from "../session/session.js";
import { formatCount } from "../ui/format.js";
import { VirtualList } from "../ui/virtual-list.js";
import { Ansi } from "./ansi.js";
import { Screen } from "./screen.js";

interface Props {
  of: "processes" | "tasks";
  id: string;
  /** Whether more output can come. */
  isLive: boolean;
}

const HOLD_SECONDS = 25;
const REST_MS = 30;
const EMPTY_REST_MS = 500;

/** The output of a process or task, as it comes. Give it a `key` of the id. */
export function Terminal({ of, id, isLive }: Props): ReactNode {
  const { client, live } = useSession();
  const [log] = useState(() => ({
    screen: new Screen(),
    redraws: new Redraws(),
    offset: 0,
    isLoaded: false,
  }));
  useSyncExternalStore(log.redraws.subscribe, log.redraws.version);

  useEffect(() => {
    const shown = new AbortController();
    async function read(signal: AbortSignal, waitSeconds?: number): Promise<void> {
      const { text, nextOffset, droppedBytes } = await client[of].log(id, {
        offset: log.offset,
        waitSeconds,
        signal,
      });
      if (shown.signal.aborted) return;
      const isNew = nextOffset !== log.offset;
      if (droppedBytes > 0)
        log.screen.note(`${formatCount(droppedBytes)} bytes of the output that follows were not kept.`);
      if (isNew) log.screen.write(text);
      if (isNew || !log.isLoaded) log.redraws.request();
      Object.assign(log, { offset: nextOffset, isLoaded: true });
      if (!isNew && !isLive) return shown.abort();
      await pause(waitSeconds && !isNew ? EMPTY_REST_MS : REST_MS, signal);
    }
    const hold = (signal: AbortSignal): Promise<void> =>
      read(signal, isLive && log.isLoaded ? HOLD_SECONDS : undefined);
    void follow(live, { hold, poll: read }, shown.signal);
    return () => shown.abort();
  }, [client, live, log, of, id, isLive]);

  const { lines } = log.screen;
  const hiddenLines = lines[0]?.number ?? 0;
  if (lines.length === 0)
    return (
      <p className="terminal silent">
        {!log.isLoaded ? "Loading…" : isLive ? "No output yet." : "No output."}
      </p>
    );
  return (
    <>
      {hiddenLines > 0 && (
        <p className="callout">
          The first {formatCount(hiddenLines)} lines are not shown.
          {of === "processes" && <code>drover proc log {id}</code>}
        </p>
      )}
      <VirtualList
        label="Lines of output"
        className="terminal"
        items={lines}
        keyOf={(line) => line.number}
        rowPx={19}
        overscan={20}
        followsEnd
      >
        {(line) => <div className={line.isNote ? "line note" : "line"}>{<Ansi text={line.text} />}</div>}
      </VirtualList>
    </>
  );
}
