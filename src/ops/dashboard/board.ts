import { keyOf } from "../../pull/stored.ts";
import { forgeHealth } from "../../status/freshness.ts";
import { type PullSummary, pullSummaries } from "../../status/pulls.ts";
import type { Stage } from "../../status/stage.ts";
import { type TaskSummary, taskSummaries } from "../../status/tasks.ts";
import { checkTimeByDay, flakiestChecks, spendByDay, storeVersion } from "../../store/trends.ts";
import { Presence } from "../../system/presence.ts";
import { DAY_MS } from "../../system/time.ts";
import { taskKey } from "../../task/task.ts";
import { enabledRepos } from "../../task/workflows.ts";
import type { OpContext } from "../context.ts";
import type { Board, Card, Column, Stats } from "./types.ts";

const PLOTTED_DAYS = 14;
const MOST_DONE_TASKS = 20;

const COLUMN_OF: Record<Stage, Column> = {
  "needs-you": "Needs you",
  stopped: "Needs you",
  working: "Working",
  waiting: "Waiting",
  ready: "Ready to merge",
  "left-alone": "Left alone",
  done: "Done",
};

function badgesOf(
  pull: PullSummary | undefined,
): Pick<Card, "checks" | "review" | "conflicting" | "approved" | "draft" | "seenAt" | "objector" | "lookedAt"> {
  const { checks = "none", review = null, conflicting = false, merging = false, draft = false } = pull ?? {};
  const open = pull?.stage !== "done";
  return {
    checks,
    review,
    conflicting,
    approved: merging && open,
    draft: draft && open,
    objector: open ? pull?.objection?.login : undefined,
    lookedAt: pull?.lookedAt,
    seenAt: open ? pull?.seenAt : undefined,
  };
}

export function pullCard(row: PullSummary): Card {
  const { name, stackedOn, title, url, stage, costUsd, needs, fault, reason } = row;
  const why = stage === "needs-you" ? needs[0]?.title : undefined;
  return {
    ...{ key: keyOf(row), column: COLUMN_OF[stage], name: stackedOn ? `${name} ${stackedOn}` : name, title },
    ...{ status: why ?? fault?.message ?? reason, url, stopped: stage === "stopped", costUsd, ...badgesOf(row) },
  };
}

export function taskCard(row: TaskSummary, pull: PullSummary | undefined): Card {
  const { id, title, stage, reason, url, state, costUsd, repo, pr } = row;
  const name = `Task ${id} · ${repo.split("/").slice(-2).join("/")}${pr ? `#${pr}` : ""}`;
  return {
    ...{ key: taskKey(row), column: COLUMN_OF[stage], name, title, status: reason, url, state },
    ...{ stopped: stage === "stopped", costUsd, ...badgesOf(pull) },
  };
}

/** A task's pull request appears once, as the task. */
export function readBoard({ store }: OpContext): Board {
  const presence = new Presence();
  const pulls = new Map(pullSummaries(store, presence).map((row) => [keyOf(row), row]));
  const tasks = taskSummaries(store, presence).reverse();
  const done = new Set(tasks.filter(({ turn }) => turn === "nobody").slice(MOST_DONE_TASKS));
  const cards = tasks
    .filter((task) => !done.has(task))
    .map((task) => {
      const key = keyOf({ repo: task.repo, number: task.pr ?? 0 });
      const card = taskCard(task, pulls.get(key));
      // A dropped task's pull request lives on.
      if (task.state !== "DROPPED") pulls.delete(key);
      return card;
    });
  const repos = Object.entries(enabledRepos(store)).map(([repo, { workflows }]) => ({
    repo,
    workflows: workflows.toReversed(),
  }));
  return { cards: [...cards, ...[...pulls.values()].map(pullCard)], repos, forges: forgeHealth(store) };
}

export function readStats({ store }: OpContext): Stats {
  const since = Date.now() - PLOTTED_DAYS * DAY_MS;
  const [times, costs] = [checkTimeByDay(store, since), spendByDay(store, since)];
  const days = Array.from({ length: PLOTTED_DAYS }, (_, at) => {
    const date = new Date();
    date.setDate(date.getDate() + at + 1 - PLOTTED_DAYS);
    const day = date.toLocaleDateString("sv");
    const isToday = (row: { day: string }): boolean => row.day === day;
    return { day, checkMs: 0, savedMs: 0, costUsd: 0, ...times.find(isToday), ...costs.find(isToday) };
  });
  const flakes = flakiestChecks(store, since, 6).map(({ repo, check, count }) => ({
    name: `${check} · ${repo.split("/").at(-1)}`,
    count,
  }));
  return { days, flakes };
}

/** Changes whenever the board may have. */
export function boardVersion({ store }: OpContext): string {
  return `${storeVersion(store)} ${new Presence().version}`;
}
