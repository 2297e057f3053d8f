import type { VNode } from "preact";
import type { Detail, Pushes } from "../../ops/dashboard/types.ts";
import { pathOf, useData } from "./data.ts";
import { moment } from "./format.ts";
import { Empty } from "./parts.tsx";

function Happenings({ list, boxed }: { list: Detail["history"]; boxed?: boolean }): VNode {
  return (
    <ol class={boxed ? "panel history" : "history"}>
      {list.map(({ at, text }) => (
        <li key={at + text}>
          <time class="name">{moment(at)}</time>
          <span>{text}</span>
        </li>
      ))}
    </ol>
  );
}

function Unanswered({ problem }: { problem?: string }): VNode | null {
  return problem ? <p class="name">The forge could not say who pushed. {problem}</p> : null;
}

export function PushesSince({ cardKey, sha, after }: { cardKey: string; sha: string; after: string }): VNode {
  const { data, problem } = useData<Pushes>(pathOf("pushes", { key: cardKey, sha, after }), false);
  return (
    <>
      <Happenings list={data?.pushes ?? []} />
      {data && !data.isWhole && <p class="name">The forge has no record of who pushed {sha.slice(0, 7)}.</p>}
      <Unanswered problem={problem} />
    </>
  );
}

/** drover's own record, with the forge's record of everyone else's pushes. */
export function HistoryView({ detail: { card, head, history } }: { detail: Detail }): VNode {
  const { data, problem } = useData<Pushes>(head && pathOf("pushes", { key: card.key, sha: head }), false);
  const others = data?.pushes.filter(({ byDrover }) => !byDrover).reverse() ?? [];
  const list = [...history, ...others].sort((a, b) => b.at - a.at);
  return (
    <>
      <Unanswered problem={problem} />
      {list.length > 0 ? <Happenings list={list} boxed /> : <Empty>drover has done nothing to it yet.</Empty>}
    </>
  );
}
