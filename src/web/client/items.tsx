import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Item } from "../../ops/dashboard/types.ts";
import { ActionButton, useAction } from "./acting.tsx";
import { capitalised, dollars } from "./format.ts";

type Verb = "send" | "accept" | "retry" | "raise" | "discard";

function Raise({ id }: { id: string }): VNode {
  const [usd, setUsd] = useState("10");
  const { busy, act } = useAction();
  function submit(event: Event): void {
    event.preventDefault();
    if (!busy) act({ do: "inbox", id, verb: "raise", usd: Number(usd) });
  }
  return (
    <form class="buttons" onSubmit={submit}>
      <input
        type="number"
        aria-label="Dollars more"
        required
        min="0.01"
        step="0.01"
        value={usd}
        onInput={(event) => setUsd(event.currentTarget.value)}
      />
      <button type="submit" class="primary" aria-disabled={busy} aria-busy={busy}>
        Allow {dollars(Number(usd))} more
      </button>
    </form>
  );
}

/** A held change can be accepted only while its commit is `shownSha`, the one whose diff is on screen. */
export function ItemPanel({ item, shownSha }: { item: Item; shownSha?: string }): VNode {
  const [text, setText] = useState(item.draft);
  const unread = item.verbs.includes("accept") && item.commit !== shownSha;
  const verbs = (item.verbs as Verb[]).filter((verb) => verb !== "raise" && (!unread || verb !== "accept"));
  return (
    <section class="panel item" aria-label="Waits for you">
      <h3>{item.title}</h3>
      {item.detail && <pre>{item.detail}</pre>}
      {text !== undefined && (
        <textarea
          aria-label="Your reply"
          rows={3}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      )}
      {item.verbs.includes("raise") && <Raise id={item.id} />}
      <div class="buttons">
        {unread && <span>Read the diff of {item.commit?.slice(0, 7)} to accept it.</span>}
        {verbs.map((verb) => (
          <ActionButton
            key={verb}
            kind={verb === "discard" ? undefined : "primary"}
            request={{ do: "inbox", id: item.id, verb, text }}
          >
            {capitalised(verb)}
          </ActionButton>
        ))}
      </div>
    </section>
  );
}
