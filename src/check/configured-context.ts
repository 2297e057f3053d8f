import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Clone, type Commit, resolveCommit } from "../git/clone.ts";
import { Tree } from "../git/tree.ts";
import { remove } from "../system/files.ts";
import { newId } from "../system/hash.ts";
import type { Plan } from "./config/plan.ts";
import { findConfig } from "./config/source.ts";
import { DEFAULT_CONTEXT } from "./names.ts";
import { openProject, type Project } from "./project.ts";
import { Workspace } from "./workspace.ts";

/** Loads a commit's config and runs nothing else of it. */
export async function readPlan(project: Project, commit: Commit): Promise<Plan> {
  const logDir = mkdtempSync(join(tmpdir(), "drover-"));
  const ignore = (): void => {};
  const options = { runId: newId(), logDir, signal: new AbortController().signal, emit: ignore, onGroups: ignore };
  const workspace = new Workspace(project, commit, options);
  try {
    return (await workspace.loadConfig()).plan;
  } finally {
    await workspace.close();
    remove(logDir);
  }
}

/** The name of the status that validating HEAD would post. */
export async function configuredContext(clone: Clone): Promise<string> {
  const commit = await resolveCommit(clone, "HEAD");
  if (!(await findConfig(new Tree(clone.git, commit.tree)))) return DEFAULT_CONTEXT;
  return (await readPlan(await openProject(clone.git.cwd), commit)).context;
}
