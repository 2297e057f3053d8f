// What outlasts a reload. It is the tab's alone: whatever has the port next must not find it.
import { useLayoutEffect, useState } from "preact/hooks";

const NAME = "drover";
const kept = new Map<string, string>();

try {
  for (const [key, text] of JSON.parse(sessionStorage.getItem(NAME) ?? "[]")) kept.set(key, text);
} catch {
  // A browser that blocks cookies blocks this too, and the page then remembers only until a reload.
}

export function recall(key: string): string | undefined {
  return kept.get(key);
}

/** What follows `prefix` in each key that starts with it. */
export function keptUnder(prefix: string): string[] {
  return [...kept.keys()].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
}

export function keep(key: string, text: string | undefined): void {
  if (text === undefined) kept.delete(key);
  else kept.set(key, text);
  try {
    sessionStorage.setItem(NAME, JSON.stringify([...kept]));
  } catch {
    // As above.
  }
  dispatchEvent(new Event("kept"));
}

/** Call it once `sent` has been delivered. What the user has typed since then stays. */
export function forget(key: string, sent: string | undefined): void {
  if (recall(key) === sent) keep(key, undefined);
}

/** Draws the component again whenever something is kept or forgotten. */
export function useKept(): void {
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    const follow = (): void => redraw({});
    addEventListener("kept", follow);
    return () => removeEventListener("kept", follow);
  }, []);
}
