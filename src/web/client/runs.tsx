import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Detail, LogChunk, RunSummary } from "../../ops/dashboard/types.ts";
import { pathOf, useData } from "./data.ts";
import { moment, timeTaken, toneOf } from "./format.ts";
import { Badge, Empty } from "./parts.tsx";
import { webUrl } from "./route.ts";

const KINDS: Record<string, string> = { check: "Checks", trial: "Trial run", review: "Review", agent: "Agent" };

/** One page at a time, following the end unless the user has paged back. */
function Log({ run, name }: { run: RunSummary; name: string }): VNode {
  const [to, setTo] = useState<number>();
  const query = { run: run.id, name, ...(to !== undefined && { to: String(to) }) };
  const { data, problem } = useData<LogChunk>(pathOf("log", query), run.state === "running" && to === undefined);
  const view = useRef<HTMLPreElement>(null);
  useEffect(() => view.current?.scrollTo(0, view.current.scrollHeight), [data]);
  return (
    <div class="log">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it */}
      <pre ref={view} role="log" aria-live="off" tabIndex={0}>
        {problem ?? data?.text ?? "Loading…"}
      </pre>
      {data && data.size > data.to - data.from && (
        <div class="buttons">
          <button type="button" disabled={data.from === 0} onClick={() => setTo(data.from)}>
            Earlier
          </button>
          <button type="button" disabled={to === undefined} onClick={() => setTo(undefined)}>
            End
          </button>
        </div>
      )}
    </div>
  );
}

function Run({ run }: { run: RunSummary }): VNode {
  const [chosen, choose] = useState<string | null>();
  const name = chosen === undefined && run.state === "running" ? run.logs.at(-1)?.name : chosen;
  const span = Math.max(1, ...run.checks.map(({ startedMs = 0, durationMs }) => startedMs + durationMs));
  return (
    <section class="panel run">
      <h3>
        {KINDS[run.kind]} <code>{run.sha.slice(0, 7)}</code> <Badge state={run.state} />{" "}
        <time class="name">{moment(run.startedAt)}</time>
      </h3>
      {run.checks.map(({ name: check, outcome, startedMs = 0, durationMs }) => (
        <div class="bar-row" key={check + startedMs}>
          <span>{check}</span>
          <span class="track">
            <span
              class={`bar ${toneOf(outcome)}`}
              style={{ marginLeft: `${(99 * startedMs) / span}%`, width: `${(99 * durationMs) / span}%` }}
            />
          </span>
          <span class="name">
            {outcome === "passed" || outcome === "failed" ? `${outcome}, ${timeTaken(durationMs)}` : outcome}
          </span>
        </div>
      ))}
      <div class="buttons">
        {run.logs.map((log) => (
          <button
            key={log.name}
            type="button"
            aria-pressed={log.name === name}
            onClick={() => choose(log.name === name ? null : log.name)}
          >
            Log: {log.title}
          </button>
        ))}
      </div>
      {name && <Log key={name} run={run} name={name} />}
    </section>
  );
}

export function RunsView({ detail: { runs, hostedChecks } }: { detail: Detail }): VNode {
  if (runs.length + hostedChecks.length === 0) return <Empty>No checks have run yet.</Empty>;
  return (
    <>
      {hostedChecks.length > 0 && (
        <section class="panel">
          <h3>On the forge</h3>
          <div class="badges">
            {hostedChecks.map(({ name, state, url }) => (
              <a key={name + url} href={webUrl(url)} target="_blank" rel="noreferrer">
                <Badge state={state}>
                  {name}: {state}
                </Badge>
              </a>
            ))}
          </div>
        </section>
      )}
      {runs.map((run) => (
        <Run key={run.id} run={run} />
      ))}
    </>
  );
}
