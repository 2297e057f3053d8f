import { findConfig } from "../../check/config/source.ts";
import type { Clone } from "../../git/clone.ts";
import { isAncestor, mergeTrees } from "../../git/history.ts";
import { Tree } from "../../git/tree.ts";
import type { PullCommits } from "../../repo/hosted.ts";
import { hasWorkflows } from "./workflows.ts";

/** What git can tell of a head and a base. A forge's own word on conflicts may be stale or still unknown. */
export interface Shape {
  behind: boolean;
  conflicts: string[];
  hasConfig: boolean;
  hasWorkflows: boolean;
}

export async function readShape(clone: Clone, { head, base }: PullCommits): Promise<Shape> {
  const tree = new Tree(clone.git, head.tree);
  const [current, config, workflows] = await Promise.all([
    isAncestor(clone, base.sha, head.sha),
    findConfig(tree),
    hasWorkflows(tree),
  ]);
  const conflicts = current ? [] : (await mergeTrees(clone, head.sha, base.sha)).conflicts.map(({ path }) => path);
  return { behind: !current, conflicts, hasConfig: config !== undefined, hasWorkflows: workflows };
}
