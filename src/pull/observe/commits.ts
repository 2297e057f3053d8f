import type { BaseConfig } from "../../check/config/base.ts";
import { findConfig } from "../../check/config/source.ts";
import { readBaseConfig } from "../../dispatch/base-config.ts";
import type { Snapshot } from "../../forge/progress.ts";
import type { Clone, Commit } from "../../git/clone.ts";
import { asIfMerged, isAncestor, mergeTrees } from "../../git/history.ts";
import { Tree } from "../../git/tree.ts";
import type { PullCommits } from "../../repo/hosted.ts";
import type { Stack } from "../facts.ts";
import type { Session } from "../session.ts";
import { readStack } from "./stack.ts";
import { hasWorkflows } from "./workflows.ts";

interface Read {
  commits: PullCommits;
  stack: Stack | undefined;
  /** The commit whose config is the policy: the base, or in a stack the root's tip. */
  root: Commit;
  shape: Shape;
  baseConfig: BaseConfig | undefined;
}

function mergeStarts(stack: Stack | undefined): string[] {
  return stack ? [...stack.landedHeads, ...stack.rewrittenHeads] : [];
}

const lastRead = new WeakMap<Session, Read>();

/** Fetches the head, the base and the stack's root. What follows from commits alone, a session reads only once. */
export async function readCommits(
  session: Session,
  snapshot: Pick<Snapshot, "pull" | "baseSha" | "offDefault">,
  dryRun: boolean,
): Promise<Read> {
  const { hosted } = session;
  const { pull, baseSha } = snapshot;
  const last = lastRead.get(session);
  const same = last?.commits.base.sha === baseSha && last.commits.head.sha === pull.head.sha ? last : undefined;
  const commits = same?.commits ?? (await hosted.fetchPull(pull, baseSha));
  const stack = await readStack(session, snapshot, commits, dryRun);
  const root = stack && stack.root !== pull.base.branch ? await hosted.fetchBranch(stack.root) : commits.base;
  const isShapeKnown = same?.root.sha === root.sha && Bun.deepEquals(mergeStarts(same.stack), mergeStarts(stack));
  const [shape, baseConfig] = await Promise.all([
    isShapeKnown ? same.shape : readShape(hosted.clone, commits, root, mergeStarts(stack)),
    last?.root.sha === root.sha ? last.baseConfig : readBaseConfig(hosted, root, dryRun),
  ]);
  const read = { commits, stack, root, shape, baseConfig };
  lastRead.set(session, read);
  return read;
}

/** What git can tell of a head and a base. A forge's own word on conflicts may be stale or still unknown. */
export interface Shape {
  behind: boolean;
  conflicts: string[];
  hasConfig: boolean;
  hasWorkflows: boolean;
}

async function readShape(clone: Clone, { head, base }: PullCommits, root: Commit, starts: string[]): Promise<Shape> {
  const tree = new Tree(clone.git, head.tree);
  const [current, config, workflows] = await Promise.all([
    isAncestor(clone, base.sha, head.sha),
    findConfig(tree),
    hasWorkflows(tree),
  ]);
  const theirs = await asIfMerged(clone, base, starts);
  const merged = current ? undefined : await mergeTrees(clone, head.sha, theirs.sha, { attributesOf: root.sha });
  const conflicts = merged?.conflicts.map(({ path }) => path) ?? [];
  return { behind: !current, conflicts, hasConfig: config !== undefined, hasWorkflows: workflows };
}
