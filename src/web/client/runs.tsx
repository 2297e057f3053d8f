import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Detail, HostedCheckSummary, RunSummary } from "../../ops/dashboard/types.ts";
import { moment, timeTaken, toneOf } from "./format.ts";
import { Log } from "./log.tsx";
import { Badge, Empty } from "./parts.tsx";
import { webUrl } from "./route.ts";

const KINDS: Record<string, string> = {
  check: "Checks",
  trial: "Trial run",
  install: "Install for the agent",
  review: "Review",
  agent: "Agent",
};

function CheckRow({ check, span }: { check: RunSummary["checks"][number]; span: number }): VNode {
  const { name, outcome, startedMs = 0, durationMs, reason } = check;
  return (
    <>
      <div class="bar-row">
        <span>{name}</span>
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
      {reason && <p class={`cause ${toneOf(outcome)}`}>{reason}</p>}
    </>
  );
}

/** A log opens by itself while it is written, and at a failure that no later run has replaced. */
function Run({ run, isLatest }: { run: RunSummary; isLatest: boolean }): VNode {
  const [chosen, choose] = useState<string | null>();
  const growing = run.state === "running";
  const usual = growing ? run.logs.at(-1) : run.logs.find(({ failed }) => failed && isLatest);
  const open = chosen === undefined ? usual : run.logs.find(({ name }) => name === chosen);
  const span = Math.max(1, ...run.checks.map(({ startedMs = 0, durationMs }) => startedMs + durationMs));
  return (
    <section class="panel run">
      <h3>
        {KINDS[run.kind]} <code>{run.sha.slice(0, 7)}</code>{" "}
        <Badge state={run.kind === "install" && run.state === "success" ? "installed" : run.state} />{" "}
        <time class="name">{moment(run.startedAt)}</time>
      </h3>
      {run.description && <p>{run.description}</p>}
      {run.problem && <p class={`cause ${toneOf(run.state)}`}>{run.problem}</p>}
      {run.checks.map((check) => (
        <CheckRow key={check.name + check.startedMs} check={check} span={span} />
      ))}
      <div class="buttons">
        {run.logs.map((log) => (
          <button
            key={log.name}
            type="button"
            aria-pressed={log === open}
            onClick={() => choose(log === open ? null : log.name)}
          >
            Log: {log.title}
          </button>
        ))}
      </div>
      {open && (
        // Using a log is choosing it, so that it is not swapped for another under the reader.
        <div onFocusIn={() => choose(open.name)}>
          <Log
            key={open.name}
            log={{ run: run.id, name: open.name }}
            title={open.title}
            failed={open.failed}
            growing={growing}
          />
        </div>
      )}
    </section>
  );
}

function HostedFailure({ check, isFirst }: { check: HostedCheckSummary; isFirst: boolean }): VNode {
  const { name, step, description, excerpt } = check;
  return (
    <details open={isFirst}>
      <summary>
        {name} failed{step && ` in the step “${step}”`}
      </summary>
      <p class="cause bad">{excerpt || description || "drover has read no reason. Its badge leads to the forge."}</p>
    </details>
  );
}

function HostedChecks({ checks }: { checks: HostedCheckSummary[] }): VNode {
  return (
    <section class="panel run">
      <h3>On the forge</h3>
      <div class="badges">
        {checks.map(({ name, state, url }) => (
          <a key={name + url} href={webUrl(url)} target="_blank" rel="noreferrer">
            <Badge state={state}>
              {name}: {state}
            </Badge>
          </a>
        ))}
      </div>
      {checks
        .filter(({ state }) => state === "failed")
        .map((check, index) => (
          <HostedFailure key={check.name + check.url} check={check} isFirst={index === 0} />
        ))}
    </section>
  );
}

export function RunsView({ detail: { runs, hostedChecks } }: { detail: Detail }): VNode {
  if (runs.length + hostedChecks.length === 0) return <Empty>No checks have run yet.</Empty>;
  return (
    <>
      {hostedChecks.length > 0 && <HostedChecks checks={hostedChecks} />}
      {runs.map((run) => (
        <Run key={run.id} run={run} isLatest={run === runs.find(({ kind }) => kind === run.kind)} />
      ))}
    </>
  );
}
