import type { VNode } from "preact";
import type { Detail } from "../../ops/dashboard/types.ts";
import { ActionButton, Submit, useAction } from "./acting.tsx";
import { capitalised, count, dollars } from "./format.ts";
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
  const { card, task, open, plan, gate } = detail;
  const from = card.state ?? "";
  if (task !== null && from === "PLANNING" && plan) {
    if (shown.plan === undefined)
      return <a href={hrefOf({ key: card.key, tab: "Plan" })}>Read the plan to approve it</a>;
    return (
      <ActionButton kind="primary" request={{ do: "advance", task, from, plan: shown.plan }}>
        Advance: approve this plan
      </ActionButton>
    );
  }
  if (!open || (task !== null && from !== "ITERATING" && from !== "REVIEW")) return null;
  if (task === null && detail.merging)
    return (
      <ActionButton key="withdraw" request={{ do: "withdraw", key: card.key }}>
        Withdraw the approval
      </ActionButton>
    );
  // The diff is then of the held commit, which is not the pull request's yet.
  if (detail.items.some(({ verbs }) => verbs.includes("accept"))) return null;
  const { sha, base, since } = shown;
  if (!sha) return <a href={hrefOf({ key: card.key, tab: "Diff" })}>Read the diff to approve it</a>;
  return (
    <>
      <ActionButton
        kind="primary"
        request={
          task === null
            ? { do: "merge", key: card.key, sha, base, since, gate }
            : { do: "advance", task, from, sha, base, since }
        }
      >
        {task === null ? "Merge" : "Advance"}: approve {sha.slice(0, 7)}
      </ActionButton>
      <p class="name">
        {base && `Into ${base}`}
        {gate && `, with ${gate}`}
      </p>
    </>
  );
}

export function Side({ detail, shown }: { detail: Detail; shown: OnScreen }): VNode {
  const { card, task, tokens, estimate } = detail;
  const isLive = task !== null && card.column !== "Done";
  return (
    <aside aria-label="Actions">
      <section class="panel">
        <h3>{card.column}</h3>
        <p class="status">{capitalised(card.status)}</p>
        <Approval detail={detail} shown={shown} />
        {isLive && (
          <div class="buttons">
            {card.column !== "Ready to merge" && <ActionButton request={{ do: "resume", task }}>Resume</ActionButton>}
            {(card.state === "REVIEW" || card.state === "MERGING") && (
              <ActionButton request={{ do: "back", task }}>Back</ActionButton>
            )}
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
        <p class="figure">{dollars(card.costUsd)}</p>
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
