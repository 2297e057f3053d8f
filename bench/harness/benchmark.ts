import type { World } from "../../test/support/world.ts";

export interface Stage {
  /** A scratch machine of the benchmark's own, removed afterwards. */
  world: World;
  /** Whether timed runs post their statuses. */
  forge: boolean;
  /** The local clones to replay, and how many commits of each. */
  repositories: string[];
  commits: number;
}

/** One line of the table. It throws instead of being yielded when the work was not really done. */
export interface Row {
  work: string;
  unit: "ms" | "MB" | "KB" | "requests" | "points" | "processes" | "%";
  /** One sample per round. */
  drover: number[];
  /** Its samples pair up with drover's. Without a baseline, the target applies to drover's figure, not to a ratio. */
  baseline?: { name: string; samples: number[] };
  /** Rounds that do different work are added up; otherwise the median counts. */
  total?: boolean;
  /** A row without one is only reported. */
  target?: { atMost: number } | { below: number };
}

export interface Benchmark {
  about: string;
  run(stage: Stage): AsyncIterable<Row>;
}
