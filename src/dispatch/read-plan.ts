import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CheckRun, type LoadedConfig } from "../check/check-run.ts";
import { findConfig } from "../check/config/source.ts";
import { splitPlan } from "../check/config/split.ts";
import { withLines } from "../check/config/toml.ts";
import { measureInputs } from "../check/reuse/keys.ts";
import { Measurer } from "../check/reuse/measure.ts";
import { DEFAULT_CONTEXT } from "../config/names.ts";
import { type Commit, resolveCommit } from "../git/clone.ts";
import { Tree } from "../git/tree.ts";
import type { Repo } from "../repo/repo.ts";
import type { Sandbox } from "../run/confinement.ts";
import { remove } from "../system/files.ts";
import { newId } from "../system/hash.ts";

const LOAD_LIMIT_MS = 300_000;

/** Loads a commit's config and runs nothing else of it. Nothing is stored. */
export async function readPlan(repo: Repo, commit: Commit, sandbox?: Sandbox): Promise<LoadedConfig> {
  const run = { id: newId(), logDir: mkdtempSync(join(tmpdir(), "drover-")) };
  const options = { signal: AbortSignal.timeout(LOAD_LIMIT_MS), emit: () => {}, sandbox };
  const checkRun = new CheckRun(repo, commit, run, options);
  try {
    const config = await checkRun.loadConfig(false);
    const written = config.plan.checks.filter(({ inputs }) => Array.isArray(inputs));
    await measureInputs(written, new Measurer(checkRun.tree), config.file).catch(async (error) => {
      throw await withLines(error, config.toml);
    });
    return config;
  } finally {
    await checkRun.close();
    remove(run.logDir);
  }
}

/** The checks as a run would have them. */
export async function previewPlan(repo: Repo, commit: Commit): Promise<LoadedConfig> {
  const config = await readPlan(repo, commit);
  return { ...config, plan: await splitPlan(config.plan, new Measurer(new Tree(repo.clone.git, commit.tree))) };
}

/** The name of the status that validating HEAD would post. */
export async function configuredContext(repo: Repo): Promise<string> {
  const { clone } = repo;
  const commit = await resolveCommit(clone, "HEAD");
  if (!(await findConfig(new Tree(clone.git, commit.tree)))) return DEFAULT_CONTEXT;
  return (await readPlan(repo, commit)).plan.context;
}
