import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { BaseConfig } from "../check/base-config.ts";
import { checkEnvironment } from "../check/runner/environment.ts";
import { validateUnattended } from "../check/unattended.ts";
import type { Check } from "../config/api.ts";
import type { Commit } from "../git/clone.ts";
import { Tree } from "../git/tree.ts";
import type { AgentWorkspace } from "../run/agent-workspace.ts";
import { borrowedBy, sandboxFor } from "../run/confinement.ts";
import type { Captured } from "../system/exec.ts";
import { capture } from "../system/exec.ts";

const TOOL_LIMIT_MS = 600_000;

/** By lockfile; the first that a repository has decides. */
const INSTALLERS: [lockfile: string, command: string][][] = [
  [
    ["bun.lock", "bun install --frozen-lockfile"],
    ["pnpm-lock.yaml", "pnpm install --frozen-lockfile"],
    ["yarn.lock", "yarn install --frozen-lockfile"],
    ["package-lock.json", "npm ci --no-audit --no-fund"],
  ],
  [
    ["uv.lock", "uv sync --frozen"],
    ["poetry.lock", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"],
  ],
  [["Gemfile.lock", "bundle config set --local path vendor/bundle && bundle install"]],
  [["Cargo.lock", "cargo fetch --locked"]],
  [["go.sum", "go mod download"]],
];

/** What gives a checkout its dependencies: the config's checks that declare outputs, else what the lockfiles suggest. */
async function installsFor(tree: Tree, config: BaseConfig | undefined): Promise<Check[]> {
  if (config?.producers.length) return config.producers;
  const present = new Set((await tree.at(INSTALLERS.flat().map(([lockfile]) => lockfile))).map(({ path }) => path));
  return INSTALLERS.flatMap((family) => {
    const found = family.find(([lockfile]) => present.has(lockfile));
    return found ? [{ name: `Install from ${found[0]}`, run: ["sh", "-c", found[1]] }] : [];
  });
}

/** Checks out with dependencies, so that the agent can run tests. They may be what is broken, so failing is no error. */
export async function checkOutInstalled(
  place: AgentWorkspace,
  commit: Commit,
  config: BaseConfig | undefined,
): Promise<void> {
  const installs = await installsFor(new Tree(place.repo.clone.git, commit.tree), config);
  if (installs.length === 0) return place.checkOut(commit);
  // The last check has to run, which brings back the outputs of those that are reused.
  const checks = [...installs, { name: "Ready", run: ["true"] }];
  const options = {
    interrupt: place.interrupt,
    config: { checks, tools: config?.tools },
    workspace: place.workspace,
    keepGoing: true,
  };
  const { result } = await validateUnattended(place.repo, commit, options);
  if (result.checks.at(-1)?.outcome !== "passed") return place.checkOut(commit);
  place.installed = await place.checkout.untracked();
}

/** Runs a package manager, in the sandbox. */
export function runTool(
  place: AgentWorkspace,
  command: string[],
  folder: string,
  extra: Record<string, string>,
): Promise<Captured> {
  const { repo, workspace, worktree } = place;
  const sandbox = sandboxFor(repo);
  mkdirSync(workspace.path("tools"), { recursive: true });
  const paths = {
    writable: [worktree, workspace.path("tools")],
    readable: [join(worktree, ".git"), ...borrowedBy(repo, workspace)],
  };
  const env = sandbox?.confinedEnvironment(workspace.path("tools")) ?? checkEnvironment(repo, worktree);
  return capture(sandbox?.confine(command, { ...paths, hidden: repo.privatePaths }) ?? command, {
    cwd: join(worktree, folder),
    env: { ...env, CI: undefined, ...extra, [place.run.marker]: "tool" },
    signal: place.interrupt.stop,
    timeout: TOOL_LIMIT_MS,
  });
}
