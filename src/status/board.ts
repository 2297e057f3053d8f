import { isClear } from "../pull/decision.ts";
import { type PullRow, pullRows } from "./pulls.ts";
import { keyOf } from "../pull/view.ts";
import { DAY_MS } from "../store/store.ts";
import { checkTimeByDay, flakiestChecks, spendByDay } from "../store/trends.ts";
import { type TaskRow, taskRows } from "./tasks.ts";
import { enabledRepos } from "../task/workflows.ts";
import type { Board, Card, Column, Stats } from "../web/api.ts";

const PLOTTED_DAYS = 14;
const MOST_DONE_TASKS = 20;

function pullColumn({ state, needs }: PullRow): Column {
  if (state === "merged" || state === "closed") return "Done";
  if (needs.length > 0 || state === "needs-you") return "Needs you";
  if (isClear(state)) return "Ready to merge";
  return state === "working" ? "Working" : "Waiting";
}

export function pullCard(row: PullRow): Card {
  const { name, title, url, checks, review, conflicting, costUsd, needs, fault, reason } = row;
  const status = needs[0]?.title ?? fault?.message ?? reason;
  return { key: keyOf(row), column: pullColumn(row), name, title, status, url, checks, review, conflicting, costUsd };
}

function taskColumn({ turn, state, needs }: TaskRow, pull: PullRow | undefined): Column {
  if (turn === "nobody") return "Done";
  if (turn !== "user") return pull?.state === "waiting" && turn === "drover" ? "Waiting" : "Working";
  if (state === "REVIEW" && needs.length === 0 && isClear(pull?.state)) return "Waiting";
  return state !== "PLANNING" && needs[0]?.kind === "turn" && !pull?.needs.length ? "Ready to merge" : "Needs you";
}

export function taskCard(row: TaskRow, pull: PullRow | undefined): Card {
  const { id, title, reason, url, state, costUsd, repo, pr } = row;
  const { checks = "none", review = null, conflicting = false } = pull ?? {};
  const name = `Task ${id} · ${repo.split("/").slice(-2).join("/")}${pr ? `#${pr}` : ""}`;
  return {
    key: `task:${id}`,
    column: taskColumn(row, pull),
    name,
    title,
    status: reason,
    url,
    state,
    checks,
    review,
    conflicting,
    costUsd,
  };
}

/** A task's pull request appears once, as the task. */
export function readBoard(): Board {
  const pulls = new Map(pullRows().map((row) => [keyOf(row), row]));
  const tasks = taskRows().reverse();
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
  const repos = Object.entries(enabledRepos()).map(([repo, { workflows }]) => ({
    repo,
    workflows: workflows.toReversed(),
  }));
  return { cards: [...cards, ...[...pulls.values()].map(pullCard)], repos };
}

export function readStats(): Stats {
  const since = Date.now() - PLOTTED_DAYS * DAY_MS;
  const [times, costs] = [checkTimeByDay(since), spendByDay(since)];
  const days = Array.from({ length: PLOTTED_DAYS }, (_, at) => {
    const date = new Date();
    date.setDate(date.getDate() + at + 1 - PLOTTED_DAYS);
    const day = date.toLocaleDateString("sv");
    const isToday = (row: { day: string }): boolean => row.day === day;
    return { day, checkMs: 0, savedMs: 0, costUsd: 0, ...times.find(isToday), ...costs.find(isToday) };
  });
  const flakes = flakiestChecks(since, 6).map(({ repo, check, count }) => ({
    name: `${check} · ${repo.split("/").at(-1)}`,
    count,
  }));
  return { days, flakes };
}
