import { useEffect } from "preact/hooks";
import { go, type PageRoute, webUrl } from "./route.ts";

export const KEYS: [key: string, does: string][] = [
  ["j / k", "Next or previous card"],
  ["Enter", "Open the card"],
  ["a", "Show its plan"],
  ["p", "Open its pull request"],
  ["n", "New task"],
  ["/", "Search: Enter goes to the first match, Esc clears it"],
  ["Esc", "Back to the board"],
  ["?", "These keys"],
];

function step(by: 1 | -1): void {
  const cards = [...document.querySelectorAll<HTMLElement>(".card")];
  const at = cards.indexOf(document.activeElement as HTMLElement);
  cards[at < 0 ? 0 : Math.max(0, Math.min(cards.length - 1, at + by))]?.focus();
}

/** No key approves anything: that takes a button. */
export function useKeys(route: PageRoute, open: (dialog: "new" | "help") => void): void {
  useEffect(() => {
    function onKey(event: KeyboardEvent): void {
      const target = event.target as HTMLElement;
      const typing = target.matches("input, textarea, select");
      if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
      if (typing && event.key === "Escape") target.blur();
      if (event.key === "Enter" && target.matches("[type=search]")) {
        event.preventDefault();
        step(1);
      }
      if (typing) return;
      const { key, url } =
        (route.key ? document.querySelector<HTMLElement>(".detail") : target.closest<HTMLElement>(".card"))?.dataset ??
        {};
      const action = {
        j: () => step(1),
        k: () => step(-1),
        a: () => key && go({ key, tab: "Plan" }),
        p: () => webUrl(url) && window.open(url, "_blank", "noreferrer"),
        n: () => open("new"),
        "?": () => open("help"),
        "/": () => document.querySelector<HTMLElement>("[type=search]")?.focus(),
        Escape: () => go({}),
      }[event.key];
      if (!action) return;
      event.preventDefault();
      action();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [route.key, open]);
}
