import { quotedForPrompt, section } from "../../agent/prompt.ts";
import { type Inspection, inspect } from "../../change/gate.ts";
import type { Commit } from "../../git/clone.ts";
import { changedFiles } from "../../git/diff.ts";
import { type Conflict, mergeTrees, scratchCommit, withEntries } from "../../git/history.ts";
import { Tree, type TreeEntry } from "../../git/tree.ts";
import { regeneratorFor } from "../../repair/conflicts/lockfiles.ts";
import { type Loss, lostInMerge, lostOfBase } from "../../repair/conflicts/losses.ts";
import { type Lockfile, regenerate } from "../../repair/conflicts/regenerate.ts";
import { hasMarkers, mergeStructurally } from "../../repair/conflicts/structural.ts";
import { outcomeSchema, TryFailed } from "../../repair/outcome.ts";
import { someOf } from "../../system/text.ts";
import type { Edits, Repair } from "./repair.ts";

interface Sorted {
  /** Files that need no more work, and the base's version of each lockfile. */
  settled: TreeEntry[];
  lockfiles: Lockfile[];
  forAgent: string[];
}

const MOST_LOSSES = 10;

function leftToUser(reason: string): TryFailed {
  return new TryFailed(reason, reason, { gaveUp: true });
}

/** Gives each conflict to the cheapest thing that can settle it. */
async function sortConflicts({ session }: Repair, merged: Tree, conflicts: Conflict[]): Promise<Sorted> {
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
    if (!hasMarkers(text)) throw leftToUser(`${path} is binary, or one side deleted or moved it`);
    const structural = await mergeStructurally(session.hosted.clone, conflict);
    if (structural) sorted.settled.push(structural);
    else sorted.forAgent.push(path);
  }
  return sorted;
}

/** The agent resolves the markers or, given none, mends a merge that has failed its checks. */
async function withAgent(
  repair: Repair,
  start: Commit,
  paths: string[],
): Promise<Required<Pick<Edits, "tree" | "summary" | "inspection">>> {
  const { clone } = repair.session.hosted;
  const situation = section(
    "The files with conflict markers",
    paths.length > 0 && quotedForPrompt("paths", paths.join("\n")),
  );
  const role = paths.length > 0 ? "conflicts" : "fix";
  const { answer, tree, inspection } = await repair.ask(start, {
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
  if (others.length > 0)
    inspection.objections.push(`it also changes ${someOf(others.map(({ path }) => path))}, which had no conflict`);
  return { tree, summary: answer.summary, inspection };
}

/** Adds an objection for each part of either side's change that the merge lacks. */
async function withLosses(
  { session, facts }: Repair,
  { tree, inspection }: Pick<Edits, "tree" | "inspection">,
  losses: Loss[],
): Promise<Inspection | undefined> {
  if (losses.length === 0) return inspection;
  const { hosted } = session;
  const secrets = inspection ? (await session.agent()).secrets : [];
  const before = losses.map(({ file }) => ({ path: file.oldPath, mode: file.oldMode, oid: file.oldOid }));
  const shown = await inspect(hosted, [await withEntries(hosted.clone, tree, before), tree], {
    ...facts,
    secrets,
  });
  const reasons = [...new Set(losses.map(({ reason }) => reason))];
  const rest = reasons.splice(MOST_LOSSES).length;
  return {
    objections: [...reasons, ...(rest > 0 ? [`${rest} more like these`] : []), ...(inspection?.objections ?? [])],
    diff: async () => {
      const own = inspection?.objections.length ? `\n\nWhat the agent did:\n${await inspection.diff()}` : "";
      return `What the merge does to those files:\n${await shown.diff()}${own}`;
    },
  };
}

/** Merges the base into the head. The manifests are merged before the lockfiles that follow from them. */
export async function mergeBaseIn(repair: Repair): Promise<void> {
  const { session, facts, attempt } = repair;
  const { clone } = session.hosted;
  const { head, base } = facts.commits;
  const asCommit = (tree: string): Promise<Commit> => scratchCommit(clone, tree, [head.sha, base.sha]);
  const merged = await mergeTrees(clone, head.sha, base.sha);
  const { settled, lockfiles, forAgent } = await sortConflicts(
    repair,
    new Tree(clone.git, merged.tree),
    merged.conflicts,
  );

  const summary =
    merged.conflicts.length > 0
      ? `Resolves conflicts in ${someOf(
          merged.conflicts.map(({ path }) => path),
          20,
        )}.`
      : "";
  let result: Pick<Edits, "tree" | "summary" | "inspection"> = {
    tree: await withEntries(clone, merged.tree, settled),
    summary,
  };
  if (forAgent.length > 0) result = await withAgent(repair, await asCommit(result.tree), forAgent);
  for (const lockfile of lockfiles)
    result.tree = await regenerate(await repair.openWorkspace(), repair.facts.commits, result.tree, lockfile);
  const sides = { ours: head.sha, theirs: base.sha };
  const losses = await lostInMerge(clone, { ...sides, merged: result.tree });
  const conflicted = merged.conflicts.map(({ path }) => path);
  losses.push(...(await lostOfBase(clone, { ...sides, merged: result.tree }, conflicted)));
  if (attempt.failedChecks) {
    const mended = await withAgent(repair, await asCommit(result.tree), []);
    mended.inspection.objections.push(...(result.inspection?.objections ?? []));
    result = { ...mended, summary: `${result.summary} ${mended.summary}` };
    // The fault may be in the pull request's own lines.
    losses.push(...(await lostInMerge(clone, { ...sides, merged: result.tree }, { mayRewrite: true })));
  }

  const { pull } = facts.seen;
  const cleanMerge = merged.conflicts.length === 0 && result.tree === merged.tree;
  await repair.propose({
    ...result,
    inspection: await withLosses(repair, result, losses),
    merges: base.sha,
    subject: `Merge ${pull.base.branch} into ${pull.head.branch}`,
    cleanMerge,
  });
}
