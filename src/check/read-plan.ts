import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Clone, type Commit, resolveCommit } from "../git/clone.ts";
import { Tree } from "../git/tree.ts";
import { remove } from "../system/files.ts";
import { newId } from "../system/hash.ts";
import type { Plan } from "./config/plan.ts";
import { findConfig } from "./config/source.ts";
import { splitPlan } from "./config/split.ts";
import { withLines } from "./config/toml.ts";
import type { Sandbox } from "../run/confinement.ts";
import { DEFAULT_CONTEXT } from "../config/names.ts";
import { openProject, type Project } from "../repo/repo.ts";
import { measureInputs } from "./reuse/keys.ts";
import { Measurer } from "./reuse/measure.ts";
import { type LoadedConfig, Workspace } from "./workspace.ts";

const LOAD_LIMIT_MS = 300_000;

/** Loads a commit's config and runs nothing else of it. */
export async function readPlan(project: Project, commit: Commit, sandbox?: Sandbox): Promise<LoadedConfig> {
  const run = { id: newId(), logDir: mkdtempSync(join(tmpdir(), "drover-")) };
  const options = { signal: AbortSignal.timeout(LOAD_LIMIT_MS), emit: () => {}, sandbox };
  const workspace = new Workspace(project, commit, run, options);
  try {
    const config = await workspace.loadConfig(false);
    const written = config.plan.checks.filter(({ inputs }) => Array.isArray(inputs));
    await measureInputs(written, new Measurer(workspace.tree, undefined), config.file).catch(async (error) => {
      throw await withLines(error, config.toml);
    });
    return config;
  } finally {
    await workspace.close();
    remove(run.logDir);
  }
}

/** The checks as a run would have them. Nothing is stored. */
export async function previewPlan(project: Project, commit: Commit): Promise<Plan> {
  const { plan } = await readPlan(project, commit);
  return splitPlan(plan, new Measurer(new Tree(project.clone.git, commit.tree), undefined));
}

/** The name of the status that validating HEAD would post. */
export async function configuredContext(clone: Clone): Promise<string> {
  const commit = await resolveCommit(clone, "HEAD");
  if (!(await findConfig(new Tree(clone.git, commit.tree)))) return DEFAULT_CONTEXT;
  return (await readPlan(await openProject(clone.git.cwd), commit)).plan.context;
}
