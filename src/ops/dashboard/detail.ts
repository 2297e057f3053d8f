import * as v from "valibot";
import { reportOf, storedReports } from "../../dispatch/review/stored.ts";
import type { RepoAddress } from "../../forge/forge.ts";
import { type FileDiff, mergeBase, readDiff } from "../../git/diff.ts";
import { describeEvent, describeGate } from "../../pull/describe.ts";
import type { History } from "../../pull/events.ts";
import { findSummary, isOpen, pullHistory } from "../../pull/stored.ts";
import { HostedRepo } from "../../repo/hosted.ts";
import { checkResultSchema } from "../../run/result.ts";
import { taskItems } from "../../status/inbox.ts";
import { type PullSummary, summarizePull } from "../../status/pulls.ts";
import { summarizeTask } from "../../status/tasks.ts";
import { parseStored } from "../../store/parse.ts";
import { type RunRow, runsOn } from "../../store/runs.ts";
import { spentSince } from "../../store/spend.ts";
import type { Store } from "../../store/store.ts";
import { pullSubject } from "../../store/subject.ts";
import { DroverError } from "../../system/errors.ts";
import { describeTaskEvent } from "../../task/describe.ts";
import { findTask, historyOf, lastOf, pullOf, type Task } from "../../task/task.ts";
import type { OpContext } from "../context.ts";
import { pullCard, taskCard } from "./board.ts";
import { logsOf } from "./logs.ts";
import type { Detail, Diff, RunSummary } from "./types.ts";

const MOST_RUNS = 12;
const MOST_PATCH = 300_000;
const MOST_DIFF = 4_000_000;
const MODES: Record<string, string> = {
  100644: "now a plain file",
  100755: "now executable",
  120000: "a symbolic link",
  160000: "a submodule",
};

interface CardSubject {
  repo: string;
  address: RepoAddress;
  task?: Task;
  pull?: PullSummary;
}

function subjectOf(store: Store, key: string): CardSubject {
  const id = /^task:(\d+)$/.exec(key)?.[1];
  const task = id ? findTask(store, Number(id)) : undefined;
  const [repo = "", number] = task ? [task.repo, pullOf(store, task)] : key.split("#");
  const summary = findSummary(store, repo, Number(number ?? 0));
  const address = task?.address ?? summary?.address;
  if (!address) throw new DroverError("drover knows no such pull request.");
  return { repo, address, task, pull: summary && summarizePull(store, summary) };
}

function commitsIn(history: History): string[] {
  return history.flatMap((event) => [
    ...("head" in event && event.head ? [event.head] : []),
    ...("candidate" in event ? [event.candidate.to] : []),
  ]);
}

/** What the page shows of a run that is no review. An agent's has neither part. */
const OUTLINE = v.object({ state: v.optional(v.string(), "done"), checks: v.optional(v.array(checkResultSchema), []) });

function summaryOf(run: RunRow): RunSummary {
  const { id, kind, sha, started_at: startedAt, result } = run;
  const { state, checks } = parseStored(OUTLINE, result ?? '{"state":"running"}', `the result of run ${id}`);
  return {
    id,
    kind,
    sha,
    startedAt,
    state: (kind === "review" && reportOf(run)?.verdict) || state,
    checks,
    logs: logsOf(id, checks).map(({ name, title }) => ({ name, title })),
  };
}

export function readDetail({ store }: OpContext, key: string): Detail {
  const { repo, task, pull } = subjectOf(store, key);
  const subject = pullSubject(repo, pull?.number ?? 0);
  const [own, pulls] = [task ? historyOf(store, task) : [], pull ? pullHistory(store, repo, pull.number) : []];
  const row = task && summarizeTask(store, task, own);
  const plan = lastOf(own, "planned");
  const items = [...(row ? taskItems(row) : []), ...(pull?.needs ?? [])].filter(({ kind }) => kind !== "turn");
  const held = items.find(({ kind }) => kind === "change")?.commit;
  const sha = held ?? row?.sha ?? pull?.sha ?? null;
  const shas = [
    sha ?? "",
    pull?.sha ?? "",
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
    open: pull !== undefined && isOpen(pull),
    merging: pull?.merging ?? false,
    gate: task ? "" : describeGate(pull?.choices),
    plan: plan ? { id: plan.id, text: plan.plan } : null,
    tokens: row?.tokens ?? spentSince(store, 0, subject).tokens,
    estimate: row?.estimate ?? null,
    items,
    hostedChecks: pull?.hostedChecks ?? [],
    runs: runsOn(
      store,
      repo,
      shas,
      own.flatMap((event) => (event.type === "asked" ? [event.run] : [])),
      MOST_RUNS,
    ).map(summaryOf),
    history: history
      .filter(({ text }) => text)
      .sort((a, b) => b.id - a.id)
      .slice(0, 300)
      .map(({ at, text }) => ({ at, text })),
  };
}

/** What a patch's header says and its lines do not. */
function describeFile({ status, oldPath, oldMode, mode, binary }: FileDiff): string {
  const isNewMode = status === "added" ? mode !== "100644" : status !== "deleted" && mode !== oldMode;
  return [status === "renamed" ? `renamed from ${oldPath}` : status, isNewMode && MODES[mode], binary && "binary"]
    .filter(Boolean)
    .join(", ");
}

/** All that a commit would bring to the base, with the findings of its latest review. */
export async function diffOf({ store }: OpContext, key: string, sha: string): Promise<Diff> {
  const { address, task, pull } = subjectOf(store, key);
  const hosted = await HostedRepo.reopen(store, address, undefined);
  const { clone } = hosted;
  if (pull?.sha === sha)
    await hosted.mirror.fetch({
      [`refs/drover/pull/${pull.number}`]: sha,
      [`refs/drover/base/${pull.number}`]: pull.baseSha,
    });
  const from = await mergeBase(clone, pull?.baseSha ?? `refs/remotes/origin/${task?.base}`, sha);
  let room = MOST_DIFF;
  const files = (await readDiff(clone, from, sha)).map((file) => {
    const { path, patch, binary } = file;
    const whole = binary ? "" : patch.slice(patch.indexOf("\n@@ ") + 1 || patch.length);
    const sent = whole.slice(0, Math.max(0, Math.min(MOST_PATCH, room)));
    room -= sent.length;
    return { path, status: describeFile(file), patch: sent, cut: sent.length < whole.length };
  });
  return {
    sha,
    since: from,
    base: pull ? pull.base : task?.base,
    files,
    findings: storedReports(hosted, sha).find(({ partial }) => !partial)?.findings ?? [],
  };
}

export function pullOnCard({ store }: OpContext, key: string): { repo: string; number: number } {
  const { pull, task } = subjectOf(store, key);
  if (!pull || task) throw new DroverError("A task is merged by advancing it.");
  return { repo: pull.repo, number: pull.number };
}
