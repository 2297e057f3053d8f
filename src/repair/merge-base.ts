import { quotedForPrompt, section } from "../agent/prompt.ts";
import type { Clone, Commit } from "../git/clone.ts";
import { changedFiles } from "../git/diff.ts";
import { asIfMerged, type Conflict, mergeTrees, scratchCommit, withEntries } from "../git/history.ts";
import { Tree, type TreeEntry } from "../git/tree.ts";
import { someOf } from "../system/text.ts";
import { regeneratorFor } from "./conflicts/lockfiles.ts";
import { type Loss, lostInMerge, lostOfBase } from "./conflicts/losses.ts";
import { type Lockfile, regenerate } from "./conflicts/regenerate.ts";
import { hasMarkers, mergeStructurally } from "./conflicts/structural.ts";
import type { Edits, MergeProblem, RepairJob, RepairTools } from "./job.ts";
import { askToEdit, outcomeSchema, TryFailed } from "./job.ts";

interface Sorted {
  /** Files that need no more work, and the base's version of each lockfile. */
  settled: TreeEntry[];
  lockfiles: Lockfile[];
  forAgent: string[];
}

type Resolution = Required<Pick<Edits, "tree" | "summary" | "turns" | "objections">>;

const MOST_LOSSES = 10;

function leftToUser(reason: string): TryFailed {
  return new TryFailed(reason, reason, { gaveUp: true });
}

function whyNoMarkers({ path, ours, theirs }: Conflict, text: string): string {
  if (!ours || !theirs) return `one side deleted or moved ${path}`;
  return text.includes("\0") ? `${path} is binary` : `git cannot merge ${path} line by line`;
}

/** Gives each conflict to the cheapest thing that can settle it. */
async function sortConflicts(clone: Clone, merged: Tree, conflicts: Conflict[]): Promise<Sorted> {
  const sorted: Sorted = { settled: [], lockfiles: [], forAgent: [] };
  for (const conflict of conflicts) {
    const { path, base, ours, theirs } = conflict;
    const entry = ours?.mode.startsWith("100") && theirs?.mode.startsWith("100") ? await merged.entry(path) : undefined;
    const text = entry ? await merged.text(entry) : "";
    const regenerator = entry && regeneratorFor(path, text);
    if (ours && theirs && regenerator) {
      sorted.settled.push(theirs);
      sorted.lockfiles.push({ ancestor: base, ours, theirs, ...regenerator });
      continue;
    }
    // With no markers to remove, nobody could tell whether it had been resolved.
    if (!hasMarkers(text)) throw leftToUser(whyNoMarkers(conflict, text));
    const structural = await mergeStructurally(clone, conflict);
    if (structural) sorted.settled.push(structural);
    else sorted.forAgent.push(path);
  }
  return sorted;
}

/** The agent resolves the markers or, given none, mends a merge that has failed its checks. */
async function withAgent(job: RepairJob, tools: RepairTools, start: Commit, paths: string[]): Promise<Resolution> {
  const { clone } = tools;
  const situation = section(
    "The files with conflict markers",
    paths.length > 0 && quotedForPrompt("paths", paths.join("\n")),
  );
  const role = paths.length > 0 ? "conflicts" : "fix";
  const { answer, tree } = await askToEdit(job, tools, start, {
    role,
    situation,
    input: { files: paths },
    schema: outcomeSchema,
  });
  if (answer.outcome === "gave_up")
    throw leftToUser(`the agent finds it is not mechanical: ${answer.summary.slice(0, 500)}`);
  const resolved = new Tree(clone.git, tree);
  for (const path of paths) {
    const entry = await resolved.entry(path);
    if (!entry || hasMarkers(await resolved.text(entry))) throw new TryFailed(`the agent left ${path} unresolved`);
  }
  const others =
    paths.length > 0 ? (await changedFiles(clone, start.tree, tree)).filter(({ path }) => !paths.includes(path)) : [];
  const objections =
    others.length > 0 ? [`it also changes ${someOf(others.map(({ path }) => path))}, which had no conflict`] : [];
  return { tree, summary: answer.summary, turns: [[start.tree, tree]], objections };
}

async function describeLosses(clone: Clone, tree: string, losses: Loss[]): Promise<Edits["losses"]> {
  if (losses.length === 0) return undefined;
  const before = losses.map(({ file }) => ({ path: file.oldPath, mode: file.oldMode, oid: file.oldOid }));
  const reasons = [...new Set(losses.map(({ reason }) => reason))];
  const rest = reasons.splice(MOST_LOSSES).length;
  if (rest > 0) reasons.push(`${rest} more like these`);
  return { reasons, before: await withEntries(clone, tree, before) };
}

/** Merges the base into the head. The manifests are merged before the lockfiles that follow from them. */
export async function mergeBaseIn(
  job: RepairJob,
  tools: RepairTools,
  { failedChecks, landedHeads = [], rewrittenHeads = [], attributesOf }: MergeProblem,
): Promise<Edits> {
  const { pull, head, base } = job;
  const { clone } = tools;
  const asCommit = (tree: string): Promise<Commit> => scratchCommit(clone, tree, [head.sha, base.sha]);

  const theirs = (await asIfMerged(clone, base, [...landedHeads, ...rewrittenHeads])).sha;
  const merged = await mergeTrees(clone, head.sha, theirs, { attributesOf, unions: true });
  const conflicted = merged.conflicts.map(({ path }) => path);
  const { settled, lockfiles, forAgent } = await sortConflicts(
    clone,
    new Tree(clone.git, merged.tree),
    merged.conflicts,
  );
  const summary = conflicted.length > 0 ? `Resolves conflicts in ${someOf(conflicted, 20)}.` : "";
  let result: Resolution = { tree: await withEntries(clone, merged.tree, settled), summary, turns: [], objections: [] };
  if (forAgent.length > 0) result = await withAgent(job, tools, await asCommit(result.tree), forAgent);
  for (const lockfile of lockfiles) result.tree = await regenerate(job, tools, result.tree, lockfile);

  // What a rewritten parent has dropped may have been left for this pull request to bring, so that counts as a loss.
  const sides = { ours: head.sha, theirs: (await asIfMerged(clone, base, landedHeads)).sha };
  const losses = await lostInMerge(clone, { ...sides, merged: result.tree });
  losses.push(...(await lostOfBase(clone, { ...sides, theirs, merged: result.tree }, conflicted)));
  if (failedChecks) {
    const { tree, summary, turns } = await withAgent(job, tools, await asCommit(result.tree), []);
    result = { ...result, tree, summary: `${result.summary} ${summary}`, turns: [...result.turns, ...turns] };
    // The fault may be in the pull request's own lines.
    losses.push(...(await lostInMerge(clone, { ...sides, merged: tree }, { mayRewrite: true })));
  }

  return {
    ...result,
    losses: await describeLosses(clone, result.tree, losses),
    merges: base.sha,
    subject: `Merge ${pull.baseBranch} into ${pull.branch}`,
    cleanMerge: conflicted.length === 0 && result.tree === merged.tree,
  };
}
