import { describeEvent, describeGate } from "../../pull/describe.ts";
import type { History } from "../../pull/events.ts";
import { pullHistory } from "../../pull/stored.ts";
import { candidatesOf, unpushedDrafts } from "../../status/candidates.ts";
import { taskItems } from "../../status/inbox.ts";
import type { PullSummary } from "../../status/pulls.ts";
import { summarizeTask } from "../../status/tasks.ts";
import { runsOn } from "../../store/runs.ts";
import { spentSince } from "../../store/spend.ts";
import { pullSubject } from "../../store/subject.ts";
import { describeTaskEvent } from "../../task/describe.ts";
import { answerIn, branchOf, historyOf, lastOf } from "../../task/task.ts";
import type { OpContext } from "../context.ts";
import { pullCard, taskCard } from "./board.ts";
import { offersOnPull, offersOnTask } from "./offers.ts";
import { summarizeHostedChecks, summarizeRuns } from "./runs.ts";
import { subjectOf } from "./subject.ts";
import type { Detail } from "./types.ts";

const MOST_RUNS = 12;
function commitsIn(history: History): string[] {
  return history.flatMap((event) => [
    ...("head" in event && event.head ? [event.head] : []),
    ...("candidate" in event ? [event.candidate.to] : []),
  ]);
}

export function readDetail({ store }: OpContext, key: string): Detail {
  const { repo, task, pull } = subjectOf(store, key);
  const subject = pullSubject(repo, pull?.number ?? 0);
  const [own, pulls] = [task ? historyOf(store, task) : [], pull ? pullHistory(store, repo, pull.number) : []];
  const row = task && summarizeTask(store, task, own);
  const plan = lastOf(own, "planned");
  const items = [...(row ? taskItems(row) : []), ...(pull?.needs ?? [])].filter(({ kind }) => kind !== "turn");
  const held = items.find(({ kind }) => kind === "change")?.commit;
  const candidates = candidatesOf(own, pulls, pull);
  const head = [row?.sha, pull?.sha].find((one) => one && !candidates.some(({ sha }) => sha === one)) ?? null;
  // Until a task's own work is pushed, its head cannot be approved.
  const [draft] = pull?.state === "merged" ? [] : unpushedDrafts(own);
  const sha = held ?? draft?.sha ?? head;
  const shas = [
    sha ?? "",
    pull?.sha ?? "",
    ...candidates.map((candidate) => candidate.sha),
    ...commitsIn(pulls),
    ...own.flatMap((event) => (event.type === "drafted" ? [event.sha] : [])),
  ];
  const history = [
    ...own.filter(({ type }) => type !== "conversed").map((event) => ({ ...event, text: describeTaskEvent(event) })),
    ...pulls.map((event) => ({ ...event, text: describeEvent(event) ?? "" })),
  ];
  return {
    card: row ? taskCard(row, pull) : pullCard(pull as PullSummary),
    task: task?.id ?? null,
    sha,
    head,
    candidates: candidates.map(({ sha, fate }) => ({ sha, fate })),
    about: task
      ? { request: task.request, branch: lastOf(own, "drafted") ? branchOf(task) : null, answer: answerIn(own) }
      : null,
    offers: row ? offersOnTask(row, pull, plan?.id) : offersOnPull(pull as PullSummary),
    gate: task ? "" : describeGate(pull?.choices),
    plan: plan ? { id: plan.id, text: plan.plan } : null,
    tokens: row?.tokens ?? spentSince(store, 0, subject).tokens,
    estimate: row?.estimate ?? null,
    items,
    hostedChecks: summarizeHostedChecks(pull, pulls),
    runs: summarizeRuns(
      store,
      runsOn(
        store,
        repo,
        shas,
        own.flatMap((event) => (event.type === "asked" ? [event.run] : [])),
        MOST_RUNS,
      ),
    ),
    history: history
      .filter(({ text }) => text)
      .sort((a, b) => b.id - a.id)
      .slice(0, 300)
      .map(({ at, text }) => ({ at, text })),
  };
}
