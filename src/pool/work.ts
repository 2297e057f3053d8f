// One job on a worker, from its order to its report.
import { checkCommit } from "../check/check.ts";
import { blamesEveryCheck, type RunPlan, runPlan } from "../check/run-plan.ts";
import { type Emit, isGreen } from "../check/schedule.ts";
import { foundNoProgram } from "../check/verdict.ts";
import type { RunResult } from "../config/api.ts";
import { maskData } from "../config/mask.ts";
import { loadSettings } from "../config/settings.ts";
import { resolveCommit } from "../git/clone.ts";
import { heldBy } from "../git/holder.ts";
import type { Repo } from "../repo/repo.ts";
import { sandboxFor } from "../run/confinement.ts";
import { lastLines, logSections } from "../run/logs.ts";
import { Run } from "../run/run.ts";
import { strangersSandbox } from "../run/strangers-sandbox.ts";
import { NO_PASSES, passesIn } from "../store/passes.ts";
import type { Store } from "../store/store.ts";
import { DroverError } from "../system/errors.ts";
import { freeBytes } from "../system/files.ts";
import { digest } from "../system/hash.ts";
import type { Interrupt } from "../system/interrupt.ts";
import type { Caller } from "./caller.ts";
import { openView } from "./copies.ts";
import { Failures } from "./failures.ts";
import type { Link } from "./link.ts";
import { News } from "./news.ts";
import { SharedPasses } from "./passes.ts";
import { planDigest } from "./place.ts";
import { type Order, PASSES, type Report } from "./protocol.ts";

const FULL_BYTES = 32 << 20;
/** A program that ran out of room may have deleted what it wrote. */
const TIGHT_BYTES = 2 * 1024 ** 3;

export interface Work {
  order: Order;
  caller: Caller;
  link: Link;
  store: Store;
  name: string;
  interrupt: Interrupt;
}

/** The memo that says that this worker has the outputs with this key. */
export function outputsMemo(key: string): string {
  return digest("pool outputs", key);
}

function hasUnder(leastBytes: number): boolean {
  return freeBytes().some(({ bytes }) => bytes < leastBytes);
}

export function isDiskFull(): boolean {
  return hasUnder(FULL_BYTES);
}

async function ranOutOfRoom(runId: string): Promise<boolean> {
  if (isDiskFull()) return true;
  if (!hasUnder(TIGHT_BYTES)) return false;
  const ends = await Promise.all(logSections(runId, undefined).map(({ path }) => lastLines(path, 200)));
  return ends.flat().some((line) => /No space left on device|ENOSPC/i.test(line));
}

interface Ran {
  /** The config has loaded, and has the checks that the member's has. */
  began: boolean;
  /** Tells the pool what passed and what failed. */
  share?(): Promise<void>;
}

function asOrdered({ order, link, store, name }: Work, ran: Ran): RunPlan {
  return async (checkRun, config, memory, options) => {
    if (planDigest(config.plan) !== order.plan)
      throw new DroverError(
        "The config gives other checks there. It may depend on the machine, or on drover's version.",
      );
    ran.began = true;
    const wanted = config.plan.checks.filter(({ index }) => order.wanted.includes(index));
    const sources = { checkRun, config, memos: store.memos, wanted, history: async () => order.history };
    const bucket = order.trusted && wanted.some(({ inputs }) => inputs) ? await link.bucket(PASSES) : undefined;
    const since = (await bucket?.status())?.streamInfo.state.last_seq ?? 0;
    const failures = new Failures(sources);
    const passes = bucket && (await SharedPasses.open(bucket, sources, failures));
    const result = await runPlan(checkRun, config, memory, {
      ...options,
      wanted: (check) => wanted.includes(check),
      force: (check) => order.forced.includes(check.index) || passes?.isInDoubt(check) === true,
    }).catch((error) => {
      if (bucket && blamesEveryCheck(error)) ran.share = () => failures.add(wanted).then(() => failures.send(bucket));
      throw error;
    });
    const { checks, tools, reads } = result;
    if (!passes || !reads) return result;
    ran.share = async () => {
      for (const check of wanted.filter(({ index, outputs }) => outputs?.length && isGreen(checks[index])))
        store.memos.set(outputsMemo(passes.keyOf(check) ?? ""), true);
      passes.noteRan(checks);
      await failures.note(checks);
      await failures.send(bucket);
      if (tools.every(({ matches }) => matches)) await passes.publish(checks, reads, { name, tools }, since);
    };
    return result;
  };
}

function reportOf({ state, description, problem, checks, tools = [] }: RunResult, { wanted }: Order): Report {
  return {
    checks: [...checks.entries()].filter(([index]) => wanted.includes(index)),
    tools,
    fault: state === "failure" && problem !== undefined ? { description, problem } : undefined,
  };
}

/** Throws for whatever is this machine's fault and not the commit's, so that another worker may try. */
export async function carryOut(work: Work): Promise<Report> {
  const { order, caller, store, interrupt } = work;
  await using news = new News(caller);
  using view = await openView(order, caller.ask, interrupt.stop);
  const { clone } = view;
  const base = order.remote && { ...order.remote, identity: order.repo };
  const remotes = { all: base ? [base] : [], base };
  const [settings, commit] = await Promise.all([loadSettings(), resolveCommit(clone, order.sha)]);
  const repo: Repo = { id: order.repo, aliases: [], store, clone, settings, remotes, privatePaths: [] };
  const config =
    order.config && "from" in order.config ? { from: await resolveCommit(clone, order.config.from) } : order.config;
  using throwaway = order.trusted ? undefined : strangersSandbox(repo);
  const sandbox = throwaway ?? sandboxFor(repo);
  using run = await Run.start("trial", repo, commit.sha);
  const holder = heldBy(clone, commit.sha);
  news.follow(run.id, holder);

  const emit: Emit = (event) => {
    if (event.type === "started" || (event.type === "finished" && isGreen(event.result))) news.add(event);
  };
  const ran: Ran = { began: false };
  const { keepGoing, cold } = order;
  const job = { repo, commit, config, sandbox, keepGoing, cold, force: false, interrupt, emit };
  const owner = `${repo.id} pool ${sandbox?.use ?? ""}`;
  const memory = { owner, memos: store.memos, passes: throwaway ? NO_PASSES : passesIn(store) };
  const checked = await checkCommit({ ...job, runPlan: asOrdered(work, ran) }, run, memory);
  const result = await maskData(checked, { holder, keys: ["description", "problem", "reason"] });
  run.finish(result);
  interrupt.stop.throwIfAborted();
  if (result.state === "failure" && (await ranOutOfRoom(run.id))) throw new DroverError("Its disk is full.");
  if (result.state === "error" || !ran.began) throw new DroverError(result.problem ?? result.description);
  const failed = result.checks.filter(({ outcome }) => outcome === "failed");
  if (failed.length > 0 && failed.every(foundNoProgram))
    throw new DroverError(failed.map(({ name, reason }) => `${name}: ${reason}`).join("; "));
  if (ran.share) {
    // One that was frozen, and has been replaced, shares nothing.
    await caller.say({ type: "here" });
    await ran.share().catch(() => {});
  }
  return reportOf(result, order);
}
