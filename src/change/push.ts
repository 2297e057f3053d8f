import { existsSync } from "node:fs";
import { join } from "node:path";
import { identityOf } from "../forge/forge.ts";
import type { RepoName } from "../forge/pulls.ts";
import { RemoteConfig } from "../forge/remote-config.ts";
import { pushRemotes } from "../forge/remotes.ts";
import { borrowing, type Clone } from "../git/clone.ts";
import { configEnvironment, Git, GitError, inGitFolder } from "../git/git.ts";
import { isAncestor } from "../git/history.ts";
import { isPassingFault } from "../git/passing-fault.ts";
import type { Published } from "../repo/branch.ts";
import { cloneUrl, orWithToken, sshUrlsOf, tokenUrl } from "../repo/git-login.ts";
import type { HostedRepo } from "../repo/hosted.ts";
import type { Repo } from "../repo/repo.ts";
import type { Captured } from "../system/exec.ts";
import { isForAgent } from "../system/for-agent.ts";
import { masked } from "../system/redact.ts";
import { printable } from "../system/text.ts";
import { objectionOfHook } from "./in-agents-clone.ts";

export interface Push {
  repo: RepoName;
  branch: string;
  /** The head that was observed; none for a branch that must not exist yet. */
  from: string | undefined;
  to: string;
  /** The user's clone, if it has the commit and the mirror may not. */
  lender?: Clone;
}

export type PushOutcome = { outcome: "pushed" } | { outcome: "moved" } | { outcome: "refused"; message: string };

const LIMIT_MS = 1_800_000;

/**
 * From the user's clone when there is one, so that their pre-push hook has its say. It borrows the commit, and gains no
 * ref. An agent could have changed where that clone pushes to, and by what means, so for one it is from the mirror.
 */
async function route(
  { user, mirror, forge, gitLogin }: HostedRepo,
  repo: RepoName,
  inMirror: Git,
): Promise<{ git: Git; url: string }> {
  const onTheWeb = cloneUrl(forge.address, repo);
  if (!user || isForAgent()) return { git: inMirror, url: onTheWeb };
  const identity = identityOf({ ...forge.address, ...repo });
  const remotes = [
    ...(await pushRemotes(user.clone, user.settings, await RemoteConfig.read(user.clone.git))),
    ...user.remotes.all,
  ];
  const url = remotes.find((remote) => remote.identity === identity)?.url ?? onTheWeb;
  const borrowed = JSON.stringify(join(mirror.clone.commonDir, "objects"));
  const { worktree, gitDir } = user.clone;
  const env = { ...gitLogin, GIT_ALTERNATE_OBJECT_DIRECTORIES: borrowed };
  return { git: worktree ? new Git(worktree, env) : new Git(gitDir, inGitFolder(gitDir, env)), url };
}

/** Fast-forwards a branch from the very head that was observed, or leaves it as it is. */
export async function pushCommit(hosted: HostedRepo, push: Push, signal: AbortSignal): Promise<PushOutcome> {
  const { repo, branch, from, to, lender } = push;
  if (hosted.cloneFault) return { outcome: "refused", message: hosted.cloneFault };
  const own = hosted.mirror.clone;
  const clone = lender ? { ...own, git: own.git.with(borrowing([join(lender.commonDir, "objects")])) } : own;
  if (from && !(await isAncestor(clone, from, to))) throw new Error(`${to} does not descend from ${from}`);
  const { git, url } = await route(hosted, repo, clone.git);
  const ref = `refs/heads/${branch}`;
  const objection = isForAgent() && (await objectionOfHook(hosted, { url, ref, from, to }, signal));
  if (objection) return { outcome: "refused", message: objection };
  const attempt = (using: Git, args: (url: string) => string[]): Promise<Captured> =>
    orWithToken(using, url, (useToken) =>
      using.attempt(args(useToken ? tokenUrl(hosted.forge.address, repo) : url), { signal, timeout: LIMIT_MS }),
    );
  const run = async (using: Git, args: (url: string) => string[]): Promise<string> => {
    const result = await attempt(using, args);
    signal.throwIfAborted();
    return using.outputOf(args(url), result);
  };
  const lfs = join((lender ?? clone).commonDir, "lfs");
  if (existsSync(join(lfs, "objects")))
    await run(clone.git, (at) => ["-c", `lfs.storage=${lfs}`, "lfs", "push", at, to]);
  const flags = [
    "--porcelain",
    "--no-follow-tags",
    "--recurse-submodules=no",
    `--force-with-lease=${ref}:${from ?? ""}`,
  ];
  // Given a remote's address, newer git moves the clone's copy of the branch to a commit that it has only borrowed.
  const untracked = (at: string): string[] => [
    "-c",
    `remote.drover-push.url=${at}`,
    "push",
    ...flags,
    "--",
    "drover-push",
  ];
  const pushed = await attempt(git, (at) => [...untracked(at), `${to}:${ref}`]);
  if (pushed.exitCode === 0) return { outcome: "pushed" };

  // An error does not say whether the push took effect. The branch does.
  const listed = await run(git, (at) => ["ls-remote", "--", at, ref]);
  const tip = listed
    .split("\n")
    .find((line) => line.endsWith(`\t${ref}`))
    ?.split("\t")[0];
  if (tip === to) return { outcome: "pushed" };
  if (tip !== from) return { outcome: "moved" };
  const lines = printable(`${pushed.stderr}\n${pushed.stdout}`)
    .split("\n")
    .filter((line) => /\S/.test(line) && !/^(To |Done|hint:)/.test(line));
  const message = masked(lines.slice(-20).join("\n"), hosted.secrets);
  if (isPassingFault(message)) throw new GitError(`The push did not get through: ${message}`);
  return { outcome: "refused", message };
}

/** Pushes a commit of the user's own by the remote's name, as they would, so that git updates its copy of the branch. */
export async function pushOwnCommit(
  { gitLogin }: HostedRepo,
  { clone, settings }: Repo,
  { remote, repo, branch }: Published,
  sha: string,
): Promise<void> {
  const git = new Git(clone.git.cwd, gitLogin);
  const args = ["push", "--quiet", "--no-follow-tags", "--", remote, `${sha}:refs/heads/${branch}`];
  const pushed = await orWithToken(git, remote, async (useToken) => {
    if (!useToken) return git.attempt(args);
    // The remote may push to other places too.
    const urls = await sshUrlsOf(git, remote);
    const onForge = (await pushRemotes(clone, settings, await RemoteConfig.read(clone.git), urls))
      .filter(({ name, identity }) => urls.includes(name) && identity === identityOf(repo))
      .map(({ name }) => name);
    const rule = `url.${tokenUrl(repo)}`;
    const rewriting = { [`${rule}.insteadOf`]: onForge, [`${rule}.pushInsteadOf`]: onForge };
    return git.attempt(args, { env: configEnvironment(rewriting, gitLogin) });
  });
  git.outputOf(args, pushed);
}
