import { join } from "node:path";
import { findConfig, uncommittedConfig } from "../../check/config/source.ts";
import { readPlan } from "../../dispatch/read-plan.ts";
import type { Clone } from "../../git/clone.ts";
import { commitAt } from "../../git/clone.ts";
import { Tree } from "../../git/tree.ts";
import type { Repo } from "../../repo/repo.ts";
import { sandboxFor } from "../../run/confinement.ts";
import { readText } from "../../system/files.ts";
import { sandboxProblem } from "../../system/sandbox/sandbox.ts";
import { plural } from "../../system/text.ts";
import { planHook } from "../hook/plan.ts";
import { callsDrover } from "../hook/scripts.ts";
import { isExecutable, surveyHooks } from "../hook/survey.ts";
import { broken, type Diagnosis, optional, working } from "./finding.ts";

/** `context` is the status that HEAD's config posts, or null when there is no config. */
export async function examineConfig(repo: Repo): Promise<Diagnosis & { context: string | null }> {
  const { clone } = repo;
  const head = await commitAt(clone, "HEAD");
  const entry = head && (await findConfig(new Tree(clone.git, head.tree)));
  if (!head || !entry) {
    const file = uncommittedConfig(clone);
    const finding = file
      ? broken(`${file} is not committed, and drover reads it from the commit.`, "Commit it.")
      : optional("This commit has no drover.toml or drover.config.ts.", "Run: drover init");
    return { ...finding, context: null };
  }
  const { plan } = await readPlan(repo, head, sandboxProblem() ? undefined : sandboxFor(repo));
  const { context, checks } = plan;
  return { ...working(`${entry.path}: ${plural(checks.length, "check")}, posted as "${context}"`), context };
}

export async function examineHook({ git }: Clone): Promise<Diagnosis> {
  const setup = await surveyHooks(git);
  if (typeof setup === "string") return optional("There is no worktree here.", "Run this in a worktree.");
  const { hook, changes, manual } = planHook(setup);
  const fix = "Run: drover install-hook";
  if (manual && callsDrover(readText(hook))) return broken(manual.instruction.replace(/ Run:$/, ""), manual.line);
  if (manual || changes.length > 0) return optional("Not installed. It posts stored results when you push.", fix);
  const places = [join(setup.top, "node_modules/.bin/drover"), setup.recordedBin, Bun.which("drover") ?? ""];
  return places.some(isExecutable) ? working(hook) : broken(`${hook} cannot find drover.`, fix);
}
