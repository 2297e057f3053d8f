import type { VNode } from "preact";
import type { Stats } from "../../ops/dashboard/types.ts";
import { useData } from "./data.ts";
import { dollars, timeTaken } from "./format.ts";
import { Empty, Plot } from "./parts.tsx";

type Day = Stats["days"][number];

interface Series {
  name: string;
  tone: string;
  of(day: Day): number;
}

function Columns({
  days,
  series,
  format,
  none,
}: {
  days: Day[];
  series: Series[];
  format(value: number): string;
  none: string;
}): VNode {
  const most = Math.max(...days.map((day) => series.reduce((sum, { of }) => sum + of(day), 0)));
  if (most === 0) return <Empty>{none}</Empty>;
  return (
    <>
      <p class="legend">
        {series.map(({ name, tone, of }) => (
          <span key={name}>
            <strong class="figure">{format(days.reduce((sum, day) => sum + of(day), 0))}</strong>
            <i class={`bar ${tone}`} /> {name}
          </span>
        ))}
      </p>
      <p class="name axis">{format(most)}</p>
      <div class="columns">
        {days.map((day) => {
          const label = `${day.day}: ${series.map(({ name, of }) => `${format(of(day))} ${name}`).join(", ")}`;
          return (
            <div key={day.day} role="img" aria-label={label} title={label}>
              <div class="stack">
                {series.map(({ name, tone, of }) => (
                  <span key={name} class={`bar ${tone}`} style={{ height: `${(100 * of(day)) / most}%` }} />
                ))}
              </div>
              <span class="name">{Number(day.day.slice(-2))}</span>
            </div>
          );
        })}
      </div>
    </>
  );
}

export function TrendsView(): VNode {
  const { data, problem } = useData<Stats>("stats", true);
  if (!data) return <Empty>{problem ?? "Loading…"}</Empty>;
  const { days, flakes } = data;
  const time: Series[] = [
    { name: "running checks", tone: "accent", of: ({ checkMs }) => checkMs },
    { name: "saved by reuse", tone: "faint", of: ({ savedMs }) => savedMs },
  ];
  return (
    <div class="trends">
      <Plot title="Check time, last 14 days">
        <Columns days={days} series={time} format={timeTaken} none="No checks have run." />
      </Plot>
      <Plot title="Spend, last 14 days">
        <Columns
          days={days}
          series={[{ name: "on models", tone: "accent", of: ({ costUsd }) => costUsd }]}
          format={dollars}
          none="No cost has been reported."
        />
      </Plot>
      <Plot title="Flakiest checks, last 14 days">
        {flakes.length === 0 && <Empty>No check has failed and then passed on a re-run.</Empty>}
        {flakes.map(({ name, count }) => (
          <div class="bar-row" key={name}>
            <span>{name}</span>
            <span class="track">
              <span class="bar busy" style={{ width: `${(100 * count) / (flakes[0]?.count ?? 1)}%` }} />
            </span>
            <span class="name">{count}×</span>
          </div>
        ))}
      </Plot>
    </div>
  );
}
