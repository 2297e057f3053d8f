import type { Snapshot } from "../../forge/progress.ts";
import type { PullRequest } from "../../forge/pulls.ts";
import type { Clone } from "../../git/clone.ts";
import { isAncestor } from "../../git/history.ts";
import type { HostedRepo, PullCommits } from "../../repo/hosted.ts";
import { stackOn } from "../../repo/stack.ts";
import { approvalIn, eventsOf, originOf, outstanding } from "../events.ts";
import type { Lower, Stack } from "../facts.ts";
import type { Session } from "../session.ts";
import { pullHistory } from "../stored.ts";

/** Enough of a pull request's commits to hold its parent's head. */
const MOST_COMMITS = 1000;

type Ended = Pick<Snapshot, "pull" | "mergedAs">;

function parentsOf({ store, id }: HostedRepo, number: number): number[] {
  return store.memos.get<number[]>(`parents ${id}#${number}`) ?? [];
}

/** Once the base has changed, the forge no longer says what a pull request was built on. */
export function rememberParent(hosted: HostedRepo, number: number, parent: number): void {
  const known = parentsOf(hosted, number);
  if (!known.includes(parent)) hosted.store.memos.keep(`parents ${hosted.id}#${number}`, [...known, parent]);
}

function lowerOf({ store, id }: HostedRepo, { number, state, head, base }: PullRequest): Lower {
  const history = pullHistory(store, id, number);
  // The push of a clean merge is recorded after it shows.
  const unrecorded = outstanding(history);
  const recorded = unrecorded?.cleanMerge && unrecorded.to === head.sha ? unrecorded.from : head.sha;
  return {
    ...{ number, state, branch: head.branch, head: head.sha, into: base.branch },
    origin: originOf(history, recorded, ({ cleanMerge }) => cleanMerge),
    approved: approvalIn(history) !== undefined,
    mergedByDrover: state === "merged" && eventsOf(history, "merging").some(({ sha }) => sha === head.sha),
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
  const { pull, mergedAs } = await forge.snapshot(number);
  if (mergedAs && !dryRun) store.memos.set(key, { pull: { ...pull, body: "" }, mergedAs });
  return { pull, mergedAs };
}

/** Whether the head has commits of this parent's, and has yet to take in the base that the parent has landed in. */
async function isOwed(hosted: HostedRepo, { pull, mergedAs }: Ended, { head, base }: PullCommits): Promise<boolean> {
  const { clone } = hosted;
  if (!mergedAs || !(await isAncestor(clone, mergedAs, base.sha))) return false;
  await hosted.mirror.fetch({ [`refs/drover/pull/${pull.number}`]: pull.head.sha });
  if (await isAncestor(clone, mergedAs, head.sha)) return false;
  const shared = (await clone.git.attempt(["merge-base", head.sha, pull.head.sha])).stdout.trim();
  return shared !== "" && !(await isAncestor(clone, shared, `${mergedAs}^`));
}

/** Whether drover's clean merges on top of `known` hold a commit that the base has dropped, as when a parent is rewritten. */
export async function carriesStrays(
  { git }: Clone,
  { head, base }: PullCommits,
  stack: Stack | undefined,
  known: string,
): Promise<boolean> {
  if (!stack || known === head.sha) return false;
  const landed = stack.former.filter(({ state }) => state === "merged").map((parent) => parent.head);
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
  const { below, root } = offDefault ? await stackOn(hosted, branch, baseSha) : { below: [], root: branch };
  const unseen = await unseenParents(session, branch, commits, dryRun);
  if (!dryRun) {
    if (below[0]) rememberParent(hosted, number, below[0].number);
    for (const parent of unseen) rememberParent(hosted, number, parent);
  }
  const numbers = [...new Set([...parentsOf(hosted, number), ...unseen])].filter((one) => one !== below[0]?.number);
  if (below.length === 0 && numbers.length === 0) return undefined;

  const former = await Promise.all(numbers.map((one) => readFormer(session, one, dryRun)));
  const landedHeads: string[] = [];
  for (const one of former) if (await isOwed(hosted, one, commits)) landedHeads.push(one.pull.head.sha);
  return {
    root,
    below: below.map((one) => lowerOf(hosted, one)),
    former: former.map((one) => lowerOf(hosted, one.pull)),
    landedHeads,
  };
}
