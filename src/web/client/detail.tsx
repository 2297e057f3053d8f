import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Detail, Diff } from "../../ops/dashboard/types.ts";
import { type Loaded, pathOf, useData } from "./data.ts";
import { DiffView } from "./diff.tsx";
import { moment } from "./format.ts";
import { Items } from "./items.tsx";
import { Markdown } from "./markdown.tsx";
import { Badges, Empty } from "./parts.tsx";
import { hrefOf, webUrl } from "./route.ts";
import { RunsView } from "./runs.tsx";
import { Side } from "./side.tsx";

function Tab({ tab, detail, diff }: { tab: string; detail: Detail; diff: Loaded<Diff> }): VNode {
  if (tab === "Checks") return <RunsView detail={detail} />;
  if (tab === "Diff")
    return diff.data ? (
      <DiffView diff={diff.data} />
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
  if (detail.history.length === 0) return <Empty>drover has done nothing to it yet.</Empty>;
  return (
    <ol class="panel history">
      {detail.history.map(({ at, text }) => (
        <li key={at + text}>
          <time class="name">{moment(at)}</time>
          <span>{text}</span>
        </li>
      ))}
    </ol>
  );
}

function Shown({ detail, chosenTab }: { detail: Detail; chosenTab?: string }): VNode {
  const { card } = detail;
  const tab = chosenTab ?? (card.state === "PLANNING" ? "Plan" : "Diff");
  // The diff stays on the commit that the user is reading. A newer one is offered, never swapped in under them.
  const [pinned, pin] = useState(detail.sha);
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => pin((sha) => sha ?? detail.sha), [detail.sha]);
  useEffect(() => heading.current?.focus(), []);
  const diff = useData<Diff>(pinned && pathOf("diff", { key: card.key, sha: pinned }), false);
  const shown = {
    plan: tab === "Plan" ? detail.plan?.id : undefined,
    sha: tab === "Diff" ? diff.data?.sha : undefined,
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
        </p>
        <h2 ref={heading} tabIndex={-1}>
          {card.title}
        </h2>
        <div class="badges">
          <Badges card={card} />
        </div>
      </header>
      <div class="content">
        <Items cardKey={card.key} items={detail.items} shownSha={shown.sha} />
        <nav class="tabs" aria-label="Views">
          {[...(detail.task === null ? [] : ["Plan"]), "Diff", "Checks", "History"].map((name) => (
            <a key={name} href={hrefOf({ key: card.key, tab: name })} aria-current={name === tab ? "page" : undefined}>
              {name}
            </a>
          ))}
        </nav>
        {tab === "Diff" && pinned && detail.sha !== pinned && (
          <p class="panel item" role="status">
            You are reading {pinned.slice(0, 7)}, and the commit to look at is now another.{" "}
            <button type="button" onClick={() => pin(detail.sha)}>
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
