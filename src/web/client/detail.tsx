import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Detail, Diff } from "../../ops/dashboard/types.ts";
import { type Loaded, pathOf, perform, useData } from "./data.ts";
import { DiffView } from "./diff.tsx";
import { HistoryView } from "./history.tsx";
import { Items } from "./items.tsx";
import { Markdown } from "./markdown.tsx";
import { Badges, Empty } from "./parts.tsx";
import { go, hrefOf, useRoute, webUrl } from "./route.ts";
import { RunsView } from "./runs.tsx";
import { Side } from "./side.tsx";

function Tab({ tab, detail, diff }: { tab: string; detail: Detail; diff: Loaded<Diff> }): VNode {
  if (tab === "Checks") return <RunsView detail={detail} />;
  if (tab === "Diff")
    return diff.data ? (
      <DiffView cardKey={detail.card.key} diff={diff.data} />
    ) : (
      <Empty>{detail.sha ? (diff.problem ?? "Loading the diff…") : "There is no commit yet."}</Empty>
    );
  if (tab === "Plan") {
    if (!detail.plan)
      return (
        <Empty>{detail.task === null ? "Only a task has a plan." : "The agent has not written a plan yet."}</Empty>
      );
    return (
      <section class="panel">
        <Markdown text={detail.plan.text} />
      </section>
    );
  }
  if (tab === "Request" && detail.about) return <p class="panel request">{detail.about.request}</p>;
  return <HistoryView detail={detail} />;
}

/**
 * The commit whose diff to show. One that can be approved or accepted stays while the user is reading it: a newer one
 * is offered, never swapped in under them. Any other gives way to the next.
 */
function useReading(detail: Detail, isReading: boolean): { sha: string | null; catchUp(): void } {
  const [pinned, pin] = useState<string | null>(null);
  const stays = (sha: string | null): boolean =>
    isReading && sha !== null && detail.candidates.every((one) => one.sha !== sha || one.fate === "held");
  const sha = stays(pinned) ? pinned : detail.sha;
  const toPin = stays(sha) ? sha : null;
  useEffect(() => pin(toPin), [toPin, pinned]);
  return { sha, catchUp: () => pin(null) };
}

function Commits({ detail: { card, head, candidates }, sha }: { detail: Detail; sha: string | null }): VNode {
  const commits = [...(head ? [{ sha: head, fate: "on the forge" }] : []), ...candidates];
  return (
    <nav class="commits" aria-label="Commits">
      {commits.map((one) => (
        <a
          key={one.sha}
          href={hrefOf({ key: card.key, tab: "Diff", commit: one.sha })}
          aria-current={one.sha === sha ? "true" : undefined}
        >
          <code>{one.sha.slice(0, 7)}</code> {one.fate}
        </a>
      ))}
    </nav>
  );
}

function Shown({ detail, chosenTab }: { detail: Detail; chosenTab?: string }): VNode {
  const { card } = detail;
  const tab = chosenTab ?? (card.state === "PLANNING" ? "Plan" : "Diff");
  const { commit: picked } = useRoute();
  const reading = useReading(detail, tab === "Diff" && !picked);
  const sha = picked ?? reading.sha;
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), []);
  const isCandidate = detail.candidates.some((one) => one.sha === sha);
  // Once a candidate is pushed it is loaded again, because what is new in it then takes in other people's pushes.
  const diff = useData<Diff>(sha && pathOf("diff", { key: card.key, sha, pushed: String(!isCandidate) }), false);
  const onScreen = tab === "Diff" ? diff.data : undefined;
  // As for a command, a difference that is cut short has not been seen.
  const read =
    onScreen?.sha === detail.head && !onScreen.news?.files?.some(({ cut }) => cut) ? onScreen.sha : undefined;
  // If this is lost, the next difference only reaches further back.
  useEffect(() => void (read && perform({ do: "read", key: card.key, sha: read }).catch(() => {})), [card.key, read]);
  const shown = {
    plan: tab === "Plan" ? detail.plan?.id : undefined,
    sha: onScreen?.sha,
    base: diff.data?.base,
    since: diff.data?.since,
  };

  return (
    <article class="detail" data-key={card.key} data-url={card.url}>
      <header>
        <p class="name">
          <a href={hrefOf({})}>← Board</a> ·{" "}
          {webUrl(card.url) ? (
            <a href={webUrl(card.url)} target="_blank" rel="noreferrer">
              {card.name} ↗
            </a>
          ) : (
            card.name
          )}
          {detail.about?.branch && ` · branch ${detail.about.branch}`}
        </p>
        <h2 ref={heading} tabIndex={-1}>
          {card.title}
        </h2>
        <div class="badges">
          <Badges card={card} />
        </div>
      </header>
      <div class="content">
        <Items cardKey={card.key} items={detail.items} shownSha={onScreen?.sha} />
        {detail.about?.answer && (
          <section class="panel" aria-label="The agent's answer">
            <h3>The agent answered, and changed nothing</h3>
            <Markdown text={detail.about.answer} />
          </section>
        )}
        <nav class="tabs" aria-label="Views">
          {[...(detail.task === null ? [] : ["Request", "Plan"]), "Diff", "Checks", "History"].map((name) => (
            <a key={name} href={hrefOf({ key: card.key, tab: name })} aria-current={name === tab ? "page" : undefined}>
              {name}
            </a>
          ))}
        </nav>
        {tab === "Diff" && detail.candidates.length > 0 && <Commits detail={detail} sha={sha} />}
        {tab === "Diff" && sha && sha !== detail.sha && !(picked && (isCandidate || sha === detail.head)) && (
          <p class="panel item" role="status">
            You are reading {sha.slice(0, 7)}, and the commit to look at is now another.{" "}
            <button type="button" onClick={picked ? () => go({ key: card.key, tab }) : reading.catchUp}>
              Show {detail.sha?.slice(0, 7)}
            </button>
          </p>
        )}
        <Tab tab={tab} detail={detail} diff={diff} />
      </div>
      <Side detail={detail} shown={shown} />
    </article>
  );
}

export function DetailView({ cardKey, tab }: { cardKey: string; tab?: string }): VNode {
  const { data, problem } = useData<Detail>(pathOf("detail", { key: cardKey }), true);
  return data ? <Shown key={cardKey} detail={data} chosenTab={tab} /> : <Empty>{problem ?? "Loading…"}</Empty>;
}
