import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { type Card, COLUMNS, type Column } from "../../ops/dashboard/types.ts";
import { dollars } from "./format.ts";
import { Badges, badgesOf, Empty } from "./parts.tsx";
import { hrefOf } from "./route.ts";

const NOTHING: Record<Column, string> = {
  "Needs you": "Nothing waits for you.",
  Working: "drover is idle.",
  Waiting: "Nothing waits on CI or a reviewer.",
  "Ready to merge": "Nothing could merge right now.",
  Done: "Nothing has merged lately.",
  "Left alone": "",
};

function CardLink({ card }: { card: Card }): VNode {
  return (
    <a class="card" href={hrefOf({ key: card.key })} data-key={card.key} data-url={card.url}>
      <span class="name">
        {card.name}
        {card.costUsd > 0 && <span class="cost">{dollars(card.costUsd)}</span>}
      </span>
      <strong>{card.title}</strong>
      <span class="status">{card.status}</span>
      <span class="badges">
        <Badges card={card} />
      </span>
    </a>
  );
}

function Welcome(): VNode {
  return (
    <section class="welcome">
      <h2>Nothing here yet</h2>
      <p>
        <code>drover sweep</code> finds your open pull requests, and <code>drover service install</code> keeps watching
        them.
      </p>
      <p>
        To hand a change to the agent, run <code>drover task enable</code> in a repository and press <kbd>n</kbd>.
      </p>
    </section>
  );
}

/** `lastKey` is the card that was open, which gets the focus back. */
export function BoardView({ cards, search, lastKey }: { cards: Card[]; search: string; lastKey?: string }): VNode {
  useEffect(() => {
    if (lastKey && document.activeElement === document.body)
      document.querySelector<HTMLElement>(`[data-key="${CSS.escape(lastKey)}"]`)?.focus();
  }, [lastKey]);
  if (cards.length === 0) return <Welcome />;
  const words = search.toLowerCase().split(/\s+/);
  const found = cards.filter((card) => {
    const shown = [card.name, card.title, card.status, ...badgesOf(card).map(({ text }) => text)]
      .join(" ")
      .toLowerCase();
    return words.every((word) => shown.includes(word));
  });
  return (
    <div class="board">
      {COLUMNS.map((column, at) => {
        const own = found.filter((card) => card.column === column);
        if (own.length === 0 && !NOTHING[column]) return null;
        return (
          <section key={column} class={`column column-${at}`} aria-label={column}>
            <h2>
              {column} <span class="tally">{own.length}</span>
            </h2>
            {own.length === 0 && <Empty>{search ? "No match." : NOTHING[column]}</Empty>}
            <ul>
              {own.map((card) => (
                <li key={card.key}>
                  <CardLink card={card} />
                </li>
              ))}
            </ul>
          </section>
        );
      })}
    </div>
  );
}
