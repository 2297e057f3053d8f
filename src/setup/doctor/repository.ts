import { join } from "node:path";
import { findConfig, uncommittedConfig } from "../../check/config/source.ts";
import { baseOf } from "../../check/history.ts";
import { installsPackages } from "../../check/reuse/installs.ts";
import { failureLogs } from "../../dispatch/control.ts";
import { trustedCommits } from "../../dispatch/install-sources.ts";
import { readPlan } from "../../dispatch/read-plan.ts";
import { generalRemedy, remedyFor } from "../../dispatch/remedy.ts";
import { installIn } from "../../dispatch/unattended.ts";
import type { Clone } from "../../git/clone.ts";
import { commitAt, resolveCommit } from "../../git/clone.ts";
import { Tree } from "../../git/tree.ts";
import type { Repo } from "../../repo/repo.ts";
import { loginSandbox, sandboxFor } from "../../run/confinement.ts";
import { hasRegistryLogin } from "../../run/grants.ts";
import { logDirOf } from "../../run/logs.ts";
import { isExecutable, readText } from "../../system/files.ts";
import { UNINTERRUPTED } from "../../system/interrupt.ts";
import { sandboxProblem } from "../../system/sandbox/sandbox.ts";
import { plural, someOf } from "../../system/text.ts";
import { planHook } from "../hook/plan.ts";
import { callsDrover, PRE_PUSH } from "../hook/scripts.ts";
import { surveyHooks } from "../hook/survey.ts";
import { broken, type Diagnosis, notChecked, optional, working } from "./finding.ts";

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
  const { file: hook, changes, manual } = planHook(PRE_PUSH, setup);
  const fix = "Run: drover install-hook";
  if (manual && callsDrover(PRE_PUSH, readText(hook)))
    return broken(manual.instruction.replace(/ Run:$/, ""), manual.line);
  if (manual || changes.length > 0) return optional("Not installed. It posts stored results when you push.", fix);
  const places = [join(setup.top, "node_modules/.bin/drover"), setup.recordedBin, Bun.which("drover") ?? ""];
  return places.some(isExecutable) ? working(hook) : broken(`${hook} cannot find drover.`, fix);
}

/** Makes HEAD's installs from nothing, as an unattended run would have to. */
export async function examineInstall(repo: Repo): Promise<Diagnosis> {
  const head = await resolveCommit(repo.clone, "HEAD");
  const sandbox = sandboxProblem() ? undefined : sandboxFor(repo);
  if (!sandbox) return notChecked("It is tried in the sandbox, which is not in use.");
  const installs = (await readPlan(repo, head, sandbox)).plan.checks.filter(installsPackages);
  if (installs.length === 0) return working("The config has none.");

  const withLogin = hasRegistryLogin(repo);
  const base = withLogin ? await commitAt(repo.clone, await baseOf(repo, head.sha)) : undefined;
  const [commit = head] = base ? await trustedCommits(repo, head, base) : [];
  const how = { interrupt: UNINTERRUPTED, force: installsPackages };
  const tried = await installIn(withLogin ? loginSandbox(repo) : sandbox, repo, commit, how);
  const { state, description, problem = description } = tried.result;
  const names = someOf(installs.map(({ name }) => name));
  if (state === "success")
    return working(`${names} passed in the sandbox${withLogin ? ", with your registry login" : ""}`);
  const remedy = withLogin ? undefined : remedyFor(repo, { text: await failureLogs(tried), install: true });
  return broken(
    `In the sandbox: ${problem}. Its log is in ${logDirOf(tried.runId)}.`,
    remedy ?? `If "drover check" passes: ${generalRemedy(repo)}`,
  );
}
