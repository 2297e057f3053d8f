import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Board } from "../../ops/dashboard/types.ts";
import { useRefresh } from "./data.ts";
import { ago } from "./format.ts";

const TICK_MS = 30_000;

/** Draws again now and then, because ages grow while nothing else changes. */
export function useAgeing(): void {
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), TICK_MS);
    return () => clearInterval(timer);
  }, []);
}

/** When drover last looked at each forge, and what is wrong. */
export function Freshness({ forges }: Pick<Board, "forges">): VNode {
  const problem = useRefresh();
  const working = forges.filter((forge) => forge.problem === null);
  const failing = forges.filter((forge) => forge.problem !== null);
  return (
    <div class="freshness">
      {problem && (
        <p class="panel item" role="alert">
          The dashboard cannot look at your forges. {problem}
        </p>
      )}
      {failing.map(({ host, lookedAt, problem }) => (
        <p key={host} class="panel item" role="alert">
          {lookedAt === null
            ? `drover has yet to list your pull requests on ${host}.`
            : `This may be out of date: drover last looked at ${host} ${ago(lookedAt)}.`}{" "}
          {problem}
        </p>
      ))}
      {working.map(({ host, triedAt, hidden }) => (
        <p key={host} class="looked">
          Looked at {host} {ago(triedAt)}. {hidden.join(" ")}
        </p>
      ))}
    </div>
  );
}
