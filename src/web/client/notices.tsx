import { type ComponentChildren, createContext, type VNode } from "preact";
import { useCallback, useContext, useEffect, useState } from "preact/hooks";
import { type Outdated, ReportOutdated } from "./data.ts";

const MESSAGE_MS = 10_000;

interface Message {
  text: string;
  /** Until it is closed, or the next button is pressed. */
  stays?: boolean;
}

export const Announce = createContext<(message: Message | undefined) => void>(() => {});
const Oldest = createContext<Outdated | undefined>(undefined);

/** Says so when anything on screen could not be kept up to date. */
export function OutdatedNotice(): VNode | null {
  const oldest = useContext(Oldest);
  return oldest ? (
    <p class="panel item" role="alert">
      This is how things stood at {new Date(oldest.since).toLocaleTimeString()}, and the page keeps trying.{" "}
      {oldest.problem}
    </p>
  ) : null;
}

/** Collects what the page has to say of itself, and shows the answers to its buttons. */
export function Notices({ children }: { children: ComponentChildren }): VNode {
  const [message, announce] = useState<Message>();
  const [outdated, setOutdated] = useState<Outdated[]>([]);
  const report = useCallback((one: Outdated) => {
    setOutdated((all) => [...all, one]);
    return () => setOutdated((all) => all.filter((other) => other !== one));
  }, []);
  useEffect(() => {
    if (!message || message.stays) return;
    const timer = setTimeout(() => announce(undefined), MESSAGE_MS);
    return () => clearTimeout(timer);
  }, [message]);
  return (
    <Announce.Provider value={announce}>
      <ReportOutdated.Provider value={report}>
        <Oldest.Provider value={outdated[0]}>{children}</Oldest.Provider>
      </ReportOutdated.Provider>
      <output class="toast">
        {message?.text}
        {message?.stays && (
          <button type="button" aria-label="Dismiss" onClick={() => announce(undefined)}>
            ×
          </button>
        )}
      </output>
    </Announce.Provider>
  );
}
