import type { Snapshot } from "../../forge/progress.ts";
import type { PullRequest } from "../../forge/pulls.ts";
import type { Clone } from "../../git/clone.ts";
import { sharedCommit } from "../../git/diff.ts";
import { isAncestor } from "../../git/history.ts";
import type { HostedRepo, PullCommits } from "../../repo/hosted.ts";
import { rememberBelow, stackOn } from "../../repo/stack.ts";
import { isReview } from "../decide/checks.ts";
import { approvalIn, eventsOf, originOf, outstanding, wasDiscarded } from "../events.ts";
import type { Lower, Stack } from "../facts.ts";
import type { Session } from "../session.ts";
import { pullHistory } from "../stored.ts";

/** Enough of a pull request's commits to hold its parent's head. */
const MOST_COMMITS = 1000;

type Ended = Pick<Snapshot, "pull" | "mergedAs"> & { hadCi: boolean };

function parentsOf({ store, id }: HostedRepo, number: number): number[] {
  return store.memos.get<number[]>(`parents ${id}#${number}`) ?? [];
}

/** Once the base has changed, the forge no longer says what a pull request was built on. */
function rememberParents(hosted: HostedRepo, number: number, parents: number[]): void {
  const known = parentsOf(hosted, number);
  const added = parents.filter((parent) => !known.includes(parent));
  if (added.length > 0) hosted.store.memos.keep(`parents ${hosted.id}#${number}`, [...known, ...added]);
}

function forkKey({ id }: HostedRepo, number: number, parent: PullRequest): string {
  return `fork ${id}#${number} from ${parent.number}`;
}

/** The commit of the parent's that `head` is built on, if the parent has since been rebased or amended. */
async function rewrittenHead(
  hosted: HostedRepo,
  number: number,
  head: string,
  parent: PullRequest,
  clone: Clone = hosted.clone,
): Promise<string | undefined> {
  const fork = hosted.store.memos.get<string>(forkKey(hosted, number, parent));
  if (!fork || (await isAncestor(clone, fork, parent.head.sha))) return undefined;
  return (await isAncestor(clone, fork, head)) && !(await isAncestor(clone, parent.head.sha, head)) ? fork : undefined;
}

/** Keeps what the forge and git will not be able to tell later. `clone` holds the head, and the parent's. */
export async function rememberStack(
  hosted: HostedRepo,
  number: number,
  head: string,
  below: PullRequest[],
  clone: Clone = hosted.clone,
): Promise<void> {
  rememberParents(
    hosted,
    number,
    below.map((lower) => lower.number),
  );
  if (parentsOf(hosted, number).length > 0) rememberBelow(hosted, number, below);
  const [parent] = below;
  if (parent?.state !== "open" || (await rewrittenHead(hosted, number, head, parent, clone))) return;
  const fork = await sharedCommit(clone.git, head, parent.head.sha);
  if (fork) hosted.store.memos.keep(forkKey(hosted, number, parent), fork);
}

function lowerOf({ store, id }: HostedRepo, { number, state, head, base }: PullRequest): Lower {
  const history = pullHistory(store, id, number);
  // The push of a clean merge is recorded after it shows.
  const unrecorded = outstanding(history);
  const recorded = unrecorded?.cleanMerge && unrecorded.to === head.sha ? unrecorded.from : head.sha;
  const call = eventsOf(history, "merging").findLast(({ sha }) => sha === head.sha);
  return {
    ...{ number, state, branch: head.branch, head: head.sha, into: base.branch },
    origin: originOf(history, recorded, ({ cleanMerge }) => cleanMerge),
    approved: approvalIn(history) !== undefined,
    mergedUnder: (state === "merged" && call?.children) || [],
  };
}

/** For a parent that landed, and a base that was changed, before drover first looked. It asks once for each base. */
async function unseenParents(
  { hosted, forge, store, number }: Session,
  branch: string,
  { head, base }: PullCommits,
  dryRun: boolean,
): Promise<number[]> {
  const key = `unseen parents ${hosted.id}#${number} ${branch}`;
  const known = store.memos.get<number[]>(key);
  if (known) return known;
  if (await isAncestor(hosted.clone, base.sha, head.sha)) return [];
  const range = `${base.sha}..${head.sha}`;
  const commits = (await hosted.clone.git.run(["rev-list", `-${MOST_COMMITS}`, range])).split("\n");
  // It would have a commit of the parent's, and one of its own.
  if (commits.length < 2) return [];
  const former = await forge.formerBase(number);
  const found = former ? (await forge.pullsFrom(former, commits)).map((pull) => pull.number) : [];
  if (!dryRun) store.memos.set(key, found);
  return found;
}

/** A snapshot, because only that has the head that merged: Gitea goes on showing the branch's tip. */
async function readFormer({ hosted, forge, store }: Session, number: number, dryRun: boolean): Promise<Ended> {
  const key = `landed ${hosted.id}#${number}`;
  const known = store.memos.get<Ended>(key);
  if (known) return known;
  const { pull, mergedAs, checks } = await forge.snapshot(number);
  const ended = { pull: { ...pull, body: "" }, mergedAs, hadCi: checks.some((check) => !isReview(check)) };
  if (mergedAs && !dryRun) store.memos.set(key, ended);
  return ended;
}

/** Those that have landed in `tip`, each with the commit that brought it: its own merge, or that of one it merged into. */
async function arrivalsIn(hosted: HostedRepo, tip: string, former: Ended[]): Promise<Map<Ended, string>> {
  const arrivals = new Map<Ended, string>();
  const takeFrom = async (commit: string, broughtBy?: string): Promise<void> => {
    for (const one of former) {
      const { pull, mergedAs } = one;
      if (!mergedAs || arrivals.has(one) || !(await isAncestor(hosted.clone, mergedAs, commit))) continue;
      await hosted.mirror.fetch({ [`refs/drover/pull/${pull.number}`]: pull.head.sha });
      arrivals.set(one, broughtBy ?? mergedAs);
    }
  };
  await takeFrom(tip);
  // This goes on over those that it adds.
  for (const [{ pull }, arrival] of arrivals) await takeFrom(pull.head.sha, arrival);
  return arrivals;
}

/** Whether the head has commits that were this parent's own. */
async function sharesWork(clone: Clone, head: string, { pull, mergedAs }: Ended): Promise<boolean> {
  const shared = await sharedCommit(clone.git, head, pull.head.sha);
  return shared !== undefined && !(await isAncestor(clone, shared, `${mergedAs}^`));
}

/** Whether drover's clean merges on top of `known` hold a commit that the base has dropped, as when a parent is rewritten. */
export async function carriesStrays(
  { git }: Clone,
  { head, base }: PullCommits,
  stack: Stack | undefined,
  known: string,
): Promise<boolean> {
  if (!stack || known === head.sha) return false;
  const landed = stack.former.filter(({ isInBase }) => isInBase).map((parent) => parent.head);
  const others = [head.sha, "--not", known, base.sha, ...landed];
  return (await git.run(["rev-list", "-1", "--no-merges", "--ignore-missing", ...others])) !== "";
}

/** Nothing for a pull request that is in no stack, and never was. */
export async function readStack(
  session: Session,
  { pull, baseSha, offDefault }: Pick<Snapshot, "pull" | "baseSha" | "offDefault">,
  commits: PullCommits,
  dryRun: boolean,
): Promise<Stack | undefined> {
  const { hosted, number } = session;
  const { branch } = pull.base;
  const head = commits.head.sha;
  // So the user says that a branch lives on after its pull request.
  const livesOn = offDefault && wasDiscarded(session.history(), `dead-base:${baseSha}`);
  const known = { tip: baseSha, child: livesOn ? undefined : number };
  const { below, root } = offDefault ? await stackOn(hosted, branch, known) : { below: [], root: branch };
  const unseen = await unseenParents(session, branch, commits, dryRun);
  if (!dryRun) {
    rememberParents(hosted, number, unseen);
    await rememberStack(hosted, number, head, below);
  }
  const numbers = [...new Set([...parentsOf(hosted, number), ...unseen])].filter(
    (one) => !below.some((lower) => lower.number === one),
  );
  if (below.length === 0 && numbers.length === 0) return undefined;

  const former = await Promise.all(numbers.map((one) => readFormer(session, one, dryRun)));
  const arrivals = await arrivalsIn(hosted, commits.base.sha, former);
  const landedHeads: string[] = [];
  const rewritten = [below[0] && (await rewrittenHead(hosted, number, head, below[0]))];
  for (const [one, arrival] of arrivals) {
    if (await isAncestor(hosted.clone, arrival, head)) continue;
    const fork = await rewrittenHead(hosted, number, head, one.pull);
    if (fork || (await sharesWork(hosted.clone, head, one))) landedHeads.push(one.pull.head.sha);
    rewritten.push(fork);
  }
  return {
    root,
    below: below.map((one) => lowerOf(hosted, one)),
    former: former.map((one) => ({ ...lowerOf(hosted, one.pull), isInBase: arrivals.has(one), hadCi: one.hadCi })),
    landedHeads,
    rewrittenHeads: rewritten.filter((fork) => fork !== undefined),
  };
}
