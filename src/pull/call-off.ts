import { isStopped } from "./events.ts";
import { optOutAmong } from "./policy.ts";
import type { Session } from "./session.ts";

const STORE_POLL_MS = 250;
const FORGE_POLL_MS = 10_000;

/** Fires when slow work is no longer wanted: the user has stopped it or opted the pull request out, or that has ended. */
export function watchForCallOff(
  session: Session,
  optOutLabels: () => Promise<string[]>,
): { signal: AbortSignal } & Disposable {
  const calledOff = new AbortController();
  const askForge = async (): Promise<void> => {
    const pull = await session.hosted.forge.pull(session.number);
    const isOptedOut = pull.labels.length > 0 && optOutAmong(pull.labels, await optOutLabels()) !== undefined;
    if (isOptedOut || pull.state !== "open") calledOff.abort();
  };
  const known = session.history().length;
  const askStore = (): void => {
    const history = session.history();
    if (isStopped(history) || history.slice(known).some(({ type }) => type === "halted")) calledOff.abort();
  };
  const polls = [
    setInterval(askStore, STORE_POLL_MS),
    // An outage stops no work. Nothing is pushed without another look.
    setInterval(() => askForge().catch(() => {}), FORGE_POLL_MS),
  ];
  return { signal: calledOff.signal, [Symbol.dispose]: () => polls.forEach(clearInterval) };
}
