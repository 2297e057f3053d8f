import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Item, Verb } from "../../ops/dashboard/types.ts";
import { ActionButton, Submit, useAction } from "./acting.tsx";
import { capitalised, dollars } from "./format.ts";
import { forget, keep, keptUnder, recall, useKept } from "./kept.ts";

const LABELS: Record<string, Partial<Record<Verb, string>>> = {
  sending: { send: "Send now", cancel: "Cancel sending" },
  setback: { cancel: "Stop the agent", discard: "Leave it to the agent" },
};

function Raise({ id }: { id: string }): VNode {
  const [usd, setUsd] = useState("10");
  const action = useAction();
  function submit(event: Event): void {
    event.preventDefault();
    action.act({ do: "inbox", id, verb: "raise", usd: Number(usd) });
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
      <Submit action={action} kind="primary">
        Allow {dollars(Number(usd))} more
      </Submit>
    </form>
  );
}

/** A held change can be accepted only while its commit is `shownSha`, the one whose diff is on screen. */
function ItemPanel({ item, textKey, shownSha }: { item: Item; textKey: string; shownSha?: string }): VNode {
  const typed = recall(textKey);
  const text = typed ?? item.draft;
  const unread = item.verbs.includes("accept") && item.commit !== shownSha;
  const verbs = item.verbs.filter((verb) => verb !== "raise" && (!unread || verb !== "accept"));
  return (
    <section class="panel item" aria-label="Waits for you">
      <h3>{item.title}</h3>
      {item.note && <p class="note">{item.note}</p>}
      {item.detail && <pre>{item.detail}</pre>}
      {text !== undefined && (
        <textarea
          aria-label="Your reply"
          rows={3}
          value={text}
          onInput={(event) => keep(textKey, event.currentTarget.value)}
        />
      )}
      {item.verbs.includes("raise") && <Raise id={item.id} />}
      <div class="buttons">
        {unread && <span>Read the diff of {item.commit?.slice(0, 7)} to accept it.</span>}
        {verbs.map((verb) => (
          <ActionButton
            key={verb}
            kind={verb === "discard" || verb === "cancel" ? undefined : "primary"}
            request={{ do: "inbox", id: item.id, verb, text }}
            // Once it is sent, drover has the text, whatever the forge makes of it.
            onDone={verb === "send" ? () => forget(textKey, typed) : undefined}
          >
            {LABELS[item.kind]?.[verb] ?? capitalised(verb)}
          </ActionButton>
        ))}
        {typed !== undefined && typed !== item.draft && (
          <button type="button" onClick={() => keep(textKey, undefined)}>
            {item.draft === undefined ? "Delete my text" : item.note ? "Undo my edits" : "Use the agent's text"}
          </button>
        )}
      </div>
    </section>
  );
}

const UNSENT: Item = {
  id: "",
  kind: "notice",
  title: "Your text, for a reply that no longer waits for you",
  detail: "If the agent holds another reply in that thread, your text takes its place.",
  verbs: [],
};

/** What the user has typed belongs to the thread, since each new comment there ends its item and may begin another. */
export function Items({ cardKey, items, shownSha }: { cardKey: string; items: Item[]; shownSha?: string }): VNode {
  useKept();
  const prefix = `reply on ${cardKey} to `;
  const panels = new Map(items.map((item) => [item.remark ?? item.id, item]));
  for (const remark of keptUnder(prefix)) if (!panels.has(remark)) panels.set(remark, UNSENT);
  return (
    <>
      {[...panels].map(([key, item]) => (
        <ItemPanel key={key} item={item} textKey={prefix + key} shownSha={shownSha} />
      ))}
    </>
  );
}
