import { checkout } from "./benchmarks/checkout.ts";
import { commands } from "./benchmarks/commands.ts";
import { commits } from "./benchmarks/commits.ts";
import { dashboard } from "./benchmarks/dashboard.ts";
import { history } from "./benchmarks/history.ts";
import { hook } from "./benchmarks/hook.ts";
import { innerLoop } from "./benchmarks/inner-loop.ts";
import { mcp } from "./benchmarks/mcp.ts";
import { memory } from "./benchmarks/memory.ts";
import { onCommit } from "./benchmarks/on-commit.ts";
import { poolCheck, poolCommands, poolScale, poolSpread } from "./benchmarks/pool.ts";
import { repair } from "./benchmarks/repair.ts";
import { requests } from "./benchmarks/requests.ts";
import { reuseLarge, reuseSmall } from "./benchmarks/reuse.ts";
import { reviewJudges, reviewSize } from "./benchmarks/review.ts";
import { sandbox } from "./benchmarks/sandbox.ts";
import { serviceEndurance, serviceReaction } from "./benchmarks/service.ts";
import { sizes } from "./benchmarks/sizes.ts";
import { sweepQuiet, sweepScale } from "./benchmarks/sweep.ts";
import { sweepGitea } from "./benchmarks/sweep-gitea.ts";
import { worktrees } from "./benchmarks/worktrees.ts";
import type { Benchmark } from "./harness/benchmark.ts";

/** By the name that selects it, in the order of the table. */
export const benchmarks: Record<string, Benchmark> = {
  checkout,
  "reuse-large": reuseLarge,
  "reuse-small": reuseSmall,
  commits,
  "inner-loop": innerLoop,
  worktrees,
  history,
  hook,
  "on-commit": onCommit,
  requests,
  memory,
  "review-judges": reviewJudges,
  "review-size": reviewSize,
  repair,
  sandbox,
  "sweep-quiet": sweepQuiet,
  "sweep-scale": sweepScale,
  "sweep-gitea": sweepGitea,
  reaction: serviceReaction,
  endurance: serviceEndurance,
  dashboard,
  commands,
  mcp,
  sizes,
  "pool-check": poolCheck,
  "pool-commands": poolCommands,
  "pool-spread": poolSpread,
  "pool-scale": poolScale,
};
