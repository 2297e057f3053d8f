// Where the sandbox gets installs that it could not make itself: the user's own runs, and one that has their login.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { InstallSource } from "../check/reuse/flow.ts";
import { type Commit, resolveCommit } from "../git/clone.ts";
import { mergeBase } from "../git/diff.ts";
import { Git, inGitFolder } from "../git/git.ts";
import { listCommits, madeHere } from "../git/history.ts";
import { HostedRepo } from "../repo/hosted.ts";
import type { Repo } from "../repo/repo.ts";
import { rootCommit, stackOn } from "../repo/stack.ts";
import type { Sandbox } from "../run/confinement.ts";
import { hasRegistryLogin } from "../run/grants.ts";
import { MOST_RUNS } from "../run/logs.ts";
import { resultOf } from "../run/result.ts";
import { checkoutsDir, cloneName, type WorkspaceUse, workspacesIn } from "../run/workspace.ts";
import { clonesOf, latestRuns } from "../store/runs.ts";
import { capture } from "../system/exec.ts";
import { physical } from "../system/files.ts";
import { isForAgent } from "../system/for-agent.ts";
import { isInside, stateDir } from "../system/paths.ts";

/** In a sandbox's caches, the packages that an install leaves outside the checkout. None of these holds a login. */
const DOWNLOADS = `cargo/registry cargo/git go/pkg/mod maven gradle/caches nuget yarn-global/cache corepack/v1
  cache/Cypress cache/ms-playwright home/.cache/puppeteer`.split(/\s+/);

function workspacesOf(commonDir: string, use: WorkspaceUse): string[] {
  return workspacesIn(join(checkoutsDir(), cloneName(commonDir, use))).map(physical);
}

function usersClones(repo: Repo): string[] {
  const known = new Set([...clonesOf(repo.store, repo.aliases), ...repo.privatePaths]);
  return [...known].filter((folder) => existsSync(join(folder, "HEAD")));
}

async function madeIn(commonDir: string): Promise<string[]> {
  const git = new Git(commonDir, inGitFolder(commonDir));
  const email = (await git.attempt(["config", "user.email"])).stdout.trim();
  return email ? madeHere(git, ["--all", `--author=<${email.replace(/[.+]/g, "[$&]")}>`]) : [];
}

/** In a stack, the base is another pull request, and may be anyone's. Then only the stack's root counts. */
async function trustedBase(repo: Repo, base: Commit): Promise<Commit> {
  if (!(repo instanceof HostedRepo)) return base;
  const { forge, clone } = repo;
  const listed = ["for-each-ref", "--format=%(refname:lstrip=3)", `--points-at=${base.sha}`, "refs/remotes/origin"];
  const branches = (await clone.git.run(listed)).split("\n").filter(Boolean);
  const main = await forge.defaultBranch();
  if (branches.includes(main)) return base;
  const [branch] = branches;
  if (!branch) return repo.fetchBranch(main);
  // Even a branch with a lasting name is not trusted while it is itself up for review.
  const open = (await Promise.all(branches.map((one) => forge.findOpen(forge.address, one)))).find(Boolean);
  if (!open) return rootCommit(repo, branch, base);
  return repo.fetchBranch((await stackOn(repo, open.base.branch)).root);
}

/**
 * The commits whose install may have the login: the newest under `commit` that has nothing but the base, what the user
 * has checked as themselves and what they committed on this machine, and the base itself. An address alone proves
 * nothing, since anyone can write it. An agent can write all that a clone holds, so for one only the forge's base counts.
 */
export async function trustedCommits(repo: Repo, commit: Commit, target: Commit): Promise<Commit[]> {
  const { clone } = repo;
  const base = await trustedBase(repo, target);
  if (isForAgent()) return repo instanceof HostedRepo ? [base] : [];
  const range = `${base.sha}..${commit.sha}`;
  // Those in the state folder are of drover's own copy, and were sandboxed, as an agent's are.
  const ranHere = new Set(
    latestRuns(repo, "check", null, MOST_RUNS).flatMap((run) =>
      isInside(run.clone, physical(stateDir())) || resultOf(run)?.forAgent ? [] : run.sha,
    ),
  );
  const checked = (await clone.git.run(["rev-list", "--topo-order", range]))
    .split("\n")
    .filter((sha) => ranHere.has(sha));
  const [added, ...made] = await Promise.all([
    listCommits(clone, ["--reverse", range, ...checked.map((sha) => `^${sha}`)]),
    ...usersClones(repo).map(madeIn),
  ]);
  const users = new Set(made.flat());
  const foreign = added.findIndex(({ sha, byDrover }) => byDrover || !users.has(sha));
  const own = foreign < 0 ? added.at(-1) : added[foreign - 1];
  const newest = own?.sha ?? checked[0] ?? (await mergeBase(clone, base.sha, commit.sha));
  return newest === base.sha ? [base] : [await resolveCommit(clone, newest), base];
}

/** Inside a sandbox, because the code that ran there may have put links among its caches. */
async function copyDownloads(sandbox: Sandbox, workspace: string, toolsDir: string): Promise<void> {
  for (const path of DOWNLOADS.filter((one) => existsSync(join(workspace, "tools", one)))) {
    const [from, to] = [join(workspace, "tools", path), join(toolsDir, path)];
    const command = ["/bin/sh", "-c", 'mkdir -p "$2" && chmod -R u+w "$2" && cp -Rpn "$1/." "$2"', "sh", from, to];
    const env = { PATH: "/usr/bin:/bin" };
    await capture(sandbox.confine(command, { writable: [toolsDir], readable: [from], hidden: [] }), { cwd: "/", env });
  }
}

/** `install` makes a commit's install with the login. It is called only if nothing that is there already fits. */
export function installSources(
  repo: Repo,
  sandbox: Sandbox,
  trusted: () => Promise<Commit[]>,
  install: (commit: Commit) => Promise<unknown>,
): InstallSource[] {
  const own = { workspaces: async () => usersClones(repo).flatMap((clone) => workspacesOf(clone, "check")) };
  if (!hasRegistryLogin(repo)) return [own];
  const withLogin = (at?: number): InstallSource => ({
    async workspaces() {
      const commit = at === undefined ? undefined : (await trusted())[at];
      if (commit) await install(commit);
      return workspacesOf(repo.clone.commonDir, "login");
    },
    shareDownloads: (from, toolsDir) => copyDownloads(sandbox, from, toolsDir),
  });
  return [own, withLogin(), withLogin(0), withLogin(1)];
}
