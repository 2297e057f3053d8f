import type { VNode } from "preact";
import type { PoolView } from "../../ops/dashboard/types.ts";
import { useData } from "./data.ts";
import { timeTaken } from "./format.ts";
import { Empty, Plot } from "./parts.tsx";

function Repository({ workers, queues, saved }: PoolView["repos"][number]): VNode {
  return (
    <div class="trends">
      <Plot title="Workers">
        {workers.length === 0 && <Empty>No worker has joined. "drover worker" starts one.</Empty>}
        {workers.map(({ id, name, labels, busy, slots, version, compatible }) => (
          <div class="bar-row" key={id}>
            <span>
              {name} <span class="name">{[...labels, version].join(" · ")}</span>
            </span>
            <span class="track">
              {busy > 0 && <span class="bar busy" style={{ width: `${(100 * busy) / slots}%` }} />}
            </span>
            <span class="name">{compatible ? `${busy} of ${slots} busy` : "takes no jobs from this version"}</span>
          </div>
        ))}
      </Plot>
      <Plot title="Queues">
        {queues.length === 0 && <Empty>No job is queued.</Empty>}
        {queues.map(({ labels, waiting, running }) => (
          <p key={labels.join()}>
            {labels.join(" and ") || "Any worker"} <span class="name">{`${waiting} waiting, ${running} taken`}</span>
          </p>
        ))}
      </Plot>
      <Plot title="Saved by shared passes">
        <p class="legend">
          <span>
            <strong class="figure">{timeTaken(saved.ms)}</strong>
            in {saved.checks} {saved.checks === 1 ? "check" : "checks"}
          </span>
        </p>
      </Plot>
    </div>
  );
}

export function PoolPage(): VNode {
  const { data, problem } = useData<PoolView>("pool", true);
  if (!data) return <Empty>{problem ?? "Loading…"}</Empty>;
  return (
    <>
      {data.repos.map((one) => (
        <section key={one.repo} class="pool">
          <h2>{one.repo ? `${one.repo}, at ${data.url}` : `The pool at ${data.url}`}</h2>
          {one.problem ? (
            <p class="panel item" role="alert">
              {one.problem}
            </p>
          ) : (
            <Repository {...one} />
          )}
        </section>
      ))}
    </>
  );
}
