import type { VNode } from "preact";
import type { Detail } from "../../ops/dashboard/types.ts";
import { ActionButton, Submit, useAction } from "./acting.tsx";
import { count, dollars } from "./format.ts";
import { forget, keep, recall, useKept } from "./kept.ts";
import { hrefOf } from "./route.ts";

interface OnScreen {
  plan?: number;
  sha?: string;
  base?: string;
  since?: string;
}

function Say({ task }: { task: number }): VNode {
  useKept();
  const key = `say to task ${task}`;
  const text = recall(key) ?? "";
  const action = useAction();
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (await action.act({ do: "say", task, text })) forget(key, text);
  }
  return (
    <form class="panel" onSubmit={submit}>
      <label for="say">Tell the agent</label>
      <textarea
        id="say"
        rows={3}
        required
        placeholder="An answer, or what to change"
        value={text}
        onInput={(event) => keep(key, event.currentTarget.value)}
      />
      <Submit action={action}>Say</Submit>
    </form>
  );
}

/** `shown` is what the open tab has on screen. Only that can be approved. */
function Approval({ detail, shown }: { detail: Detail; shown: OnScreen }): VNode | null {
  const { card, task, gate, offers } = detail;
  const { key, state: from = "" } = card;
  if (task !== null && offers.plan !== undefined) {
    if (shown.plan !== offers.plan) return <a href={hrefOf({ key, tab: "Plan" })}>Read the plan to approve it</a>;
    return (
      <ActionButton kind="primary" request={{ do: "advance", task, from, plan: shown.plan }}>
        Advance: approve this plan
      </ActionButton>
    );
  }
  if (!offers.commit) return null;
  const { sha, isMain, stack, verb, notes } = offers.commit;
  const { base, since } = shown;
  if (shown.sha !== sha)
    return <a href={hrefOf({ key, tab: "Diff" })}>Read the diff of {sha.slice(0, 7)} to approve it</a>;
  return (
    <>
      <ActionButton
        kind={isMain ? "primary" : undefined}
        request={
          task === null
            ? { do: "merge", key, sha, base, since, gate, stack }
            : { do: "advance", task, from, sha, base, since }
        }
      >
        {verb}: approve {sha.slice(0, 7)}
      </ActionButton>
      <p class="name">
        {base && `Into ${base}${gate && `, with ${gate}`}. `}
        {notes.join(" ")}
      </p>
    </>
  );
}

export function Side({ detail, shown }: { detail: Detail; shown: OnScreen }): VNode {
  const { card, task, tokens, estimate, offers } = detail;
  const isLive = task !== null && offers.steer;
  return (
    <aside aria-label="Actions">
      <section class="panel">
        <h3>{card.stopped ? "Stopped" : card.column}</h3>
        <p class="status">{card.status}</p>
        {offers.resume && (
          <>
            <ActionButton
              kind="primary"
              request={task === null ? { do: "follow", key: card.key } : { do: "resume", task }}
            >
              Resume
            </ActionButton>
            <p class="name">
              Or run <code>{offers.resume}</code>
            </p>
          </>
        )}
        <Approval detail={detail} shown={shown} />
        {offers.withdraw && (
          <ActionButton request={{ do: "withdraw", key: card.key }}>Withdraw the approval</ActionButton>
        )}
        {isLive && (
          <div class="buttons">
            {offers.back && <ActionButton request={{ do: "back", task }}>Back</ActionButton>}
            <ActionButton
              kind="danger"
              question="Drop this task? Its work stays on its branch."
              request={{ do: "drop", task }}
            >
              Drop
            </ActionButton>
          </div>
        )}
      </section>
      {isLive && <Say task={task} />}
      <section class="panel">
        <h3>Spent</h3>
        <p class="figure">{card.costUsd > 0 ? dollars(card.costUsd) : "No cost reported"}</p>
        {estimate ? (
          <meter
            aria-label="Tokens against the estimate"
            value={tokens}
            max={Math.max(estimate, tokens)}
            high={estimate}
            optimum={0}
          />
        ) : null}
        <p class="name">
          {count(tokens)} tokens{estimate ? ` of an estimated ${count(estimate)}` : ""}
        </p>
      </section>
    </aside>
  );
}
