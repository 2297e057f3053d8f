import type { BaseConfig } from "../../check/config/base.ts";
import { findConfig } from "../../check/config/source.ts";
import { readBaseConfig } from "../../dispatch/base-config.ts";
import type { Forge } from "../../forge/forge.ts";
import type { Snapshot } from "../../forge/progress.ts";
import type { Clone } from "../../git/clone.ts";
import { isAncestor, mergeTrees } from "../../git/history.ts";
import { Tree } from "../../git/tree.ts";
import type { PullCommits } from "../../repo/hosted.ts";
import type { Seen } from "../facts.ts";
import type { Session } from "../session.ts";
import { hasWorkflows } from "./workflows.ts";

interface Read {
  commits: PullCommits;
  shape: Shape;
  baseConfig: BaseConfig | undefined;
}

const lastRead = new WeakMap<Session, Read>();

/** Fetches the head and the base, and reads what follows from them alone. A session does so once for each pair. */
export async function readCommits(
  session: Session,
  { pull, baseSha }: Pick<Snapshot, "pull" | "baseSha">,
  dryRun: boolean,
): Promise<Read> {
  const { hosted } = session;
  const last = lastRead.get(session);
  const onSameBase = last?.commits.base.sha === baseSha ? last : undefined;
  if (onSameBase?.commits.head.sha === pull.head.sha) return onSameBase;
  const commits = await hosted.fetchPull(pull, baseSha);
  const [shape, baseConfig] = await Promise.all([
    readShape(hosted.clone, commits),
    onSameBase ? onSameBase.baseConfig : readBaseConfig(hosted, commits.base, dryRun),
  ]);
  const read = { commits, shape, baseConfig };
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

async function readShape(clone: Clone, { head, base }: PullCommits): Promise<Shape> {
  const tree = new Tree(clone.git, head.tree);
  const [current, config, workflows] = await Promise.all([
    isAncestor(clone, base.sha, head.sha),
    findConfig(tree),
    hasWorkflows(tree),
  ]);
  const conflicts = current ? [] : (await mergeTrees(clone, head.sha, base.sha)).conflicts.map(({ path }) => path);
  return { behind: !current, conflicts, hasConfig: config !== undefined, hasWorkflows: workflows };
}

/** Such a branch is merged into another at each release, and lives on. Protection is no sign: a rule may cover every branch. */
const LASTING =
  /^(main|master|trunk|dev(el(op(ment)?)?)?|next|beta|canary|qa|uat|integration|staging|stable|prod(uction)?|(release|support)s?([/-].*)?|v?\d+(\.(\d+|x))+)$/i;

/** The pull request that has merged all of the base, if the base is only that pull request's branch. */
export async function readMergedBase(
  forge: Forge,
  { pull, baseSha, offDefault }: Omit<Snapshot, "discussion">,
): Promise<Seen["mergedBase"]> {
  if (!offDefault || LASTING.test(pull.base.branch)) return undefined;
  const pulls = await forge.pullsFrom(pull.base.branch, baseSha);
  const merged = pulls.find(({ state }) => state === "merged");
  if (!merged || pulls.some(({ state }) => state === "open")) return undefined;
  return { number: merged.number, into: merged.base.branch };
}
