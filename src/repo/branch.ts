// The user's current branch, and where git pushes it.

import type { RepoAddress } from "../forge/forge.ts";
import { RemoteConfig } from "../forge/remote-config.ts";
import { withoutCredentials } from "../forge/remote-url.ts";
import { baseAddress, pushRemotes, type Remote } from "../forge/remotes.ts";
import type { Clone } from "../git/clone.ts";
import { GitError } from "../git/git.ts";
import { DroverError } from "../system/errors.ts";
import type { Repo } from "./repo.ts";

export interface Published {
  /** A remote's name, or a URL that git has in place of one. */
  remote: string;
  repo: RepoAddress;
  branch: string;
}

export interface Destination extends Published {
  /** A branch that it tracks and that the user may mean, although git would not push there. */
  rival?: Published;
}

type OnForge = Remote & { address: RepoAddress };

/** What git's settings say about pushing one branch. */
interface PushSettings {
  /** From `branch.NAME.pushRemote` or `remote.pushDefault`. */
  chosen?: string;
  tracked?: { remote: string; branch: string };
  /** Its name on the remote, where a push refspec or `push.default` decides that. */
  pushedAs?: string;
  /** Where a push to each remote goes. */
  remotes: Remote[];
  /** Those of them on the base's forge: `origin`, then the others. */
  onForge: OnForge[];
}

function branchIn(ref: string): string | undefined {
  return /^refs\/heads\/(.+)/.exec(ref)?.[1];
}

export async function currentBranch({ git }: Clone): Promise<string | undefined> {
  const { exitCode, stdout, stderr } = await git.attempt(["symbolic-ref", "--quiet", "HEAD"]);
  if (exitCode > 1) throw new GitError(`git symbolic-ref failed: ${stderr.trim()}`);
  return branchIn(stdout);
}

/** Where the clone may have the default branch, the likeliest first. */
export function defaultBranchRefs({ remotes }: Pick<Repo, "remotes">): string[] {
  const prefix = `refs/remotes/${remotes.base?.name}/`;
  // Only `git clone` records the remote's HEAD, so the usual names stand in for it.
  return [`${prefix}HEAD`, `${prefix}main`, `${prefix}master`, "refs/heads/main", "refs/heads/master"];
}

async function readPushSettings({ clone, settings, remotes: { base } }: Repo, local: string): Promise<PushSettings> {
  const { git } = clone;
  const [config, mapped] = await Promise.all([
    RemoteConfig.read(git),
    git.run(["for-each-ref", "--format=%(push:remoteref)", `refs/heads/${local}`]),
  ]);
  const chosen = config.setting(`branch.${local}.pushremote`) ?? config.setting("remote.pushdefault");
  const remote = config.setting(`branch.${local}.remote`);
  const mode = config.setting("push.default") ?? "simple";
  const branch = branchIn(config.setting(`branch.${local}.merge`) ?? "");
  // "." is this clone: the branch tracks another of its branches.
  const tracked = remote && remote !== "." ? { remote, branch: branch ?? local } : undefined;
  const followsTracked = /^(upstream|tracking)$/.test(mode) && (chosen ?? remote) === remote;
  const keepsName = chosen !== undefined || /^(current|matching)$/.test(mode) || tracked?.branch === local;
  const pushedAs = branchIn(mapped) ?? (followsTracked ? tracked?.branch : keepsName ? local : undefined);
  const named = [chosen, tracked?.remote].flatMap((name) => name ?? []);
  const remotes = await pushRemotes(clone, settings, config, named);
  const onForge = remotes
    .filter((known): known is OnForge => known.address !== undefined && known.address.host === base?.address?.host)
    .sort((a, b) => Number(b.name === "origin") - Number(a.name === "origin"));
  return { chosen, tracked, pushedAs, remotes, onForge };
}

/** Where the current branch may have been pushed, and under which name; the likeliest first. */
export async function remoteNames(repo: Repo): Promise<{ branch: string; remote: string; repo?: RepoAddress }[]> {
  const local = await currentBranch(repo.clone);
  if (!local) return [];
  const { chosen, tracked, pushedAs, remotes } = await readPushSettings(repo, local);
  const pushRemote = chosen ?? tracked?.remote;
  const own = (remote: string | undefined): [string | undefined, string] => [remote, local];
  const names: [string | undefined, string | undefined][] = [
    [pushRemote, pushedAs],
    own(pushRemote),
    // A tracked branch of another name may only be where this one started.
    ...(tracked?.branch === local ? [own(tracked.remote)] : []),
    own("origin"),
    [tracked?.remote, tracked?.branch],
    ...remotes.map(({ name }) => own(name)),
  ];
  const found = names.flatMap(([remote, branch]) =>
    [...remotes, ...repo.remotes.all]
      .filter(({ name, address }) => name === remote && address?.host === repo.remotes.base?.address?.host)
      .flatMap(({ name, identity, address }) =>
        branch ? [[`${name} ${identity} ${branch}`, { branch, remote: name, repo: address }] as const] : [],
      ),
  );
  return [...new Map(found).values()];
}

/** The same, for a repository on a known forge. */
export async function publishedNames(repo: Repo): Promise<Published[]> {
  return (await remoteNames(repo)).flatMap(({ repo, ...name }) => (repo ? [{ ...name, repo }] : []));
}

/** The remote of that name or, given none, the first on the forge. */
function requireOnForge({ remotes }: Repo, { onForge }: PushSettings, name: string | undefined): OnForge {
  const { host } = baseAddress(remotes);
  const remote = onForge.find((known) => known.name === (name ?? known.name));
  if (remote) return remote;
  const what = name ? `Git pushes to ${withoutCredentials(name)}, which is not` : "Git pushes to no remote";
  throw new DroverError(`${what} on ${host}. Name one that is, with "git config remote.pushDefault NAME".`);
}

/** The tracked remote, if it is a fork. To track the shared repository says where work starts, not where it goes. */
function trackedFork({ remotes }: Repo, { tracked, onForge }: PushSettings): string | undefined {
  const isNamed = (name: string): boolean => remotes.all.some((known) => known.name === name);
  return onForge.find(
    ({ name, identity }) => name === tracked?.remote && isNamed(name) && identity !== remotes.base?.identity,
  )?.name;
}

/** The remote that a branch started from the current one goes to: the user's fork, if they work from one. */
export async function remoteForNewBranch(repo: Repo): Promise<OnForge> {
  const settings = await readPushSettings(repo, (await currentBranch(repo.clone)) ?? "HEAD");
  return requireOnForge(repo, settings, settings.chosen ?? trackedFork(repo, settings));
}

/** The remote that has a branch of this name already, as after a push without `-u`. */
async function remoteHolding({ clone }: Repo, { onForge }: PushSettings, local: string): Promise<string | undefined> {
  const refs = onForge.map(({ name }) => `refs/remotes/${name}/${local}`);
  const found = (await clone.git.run(["for-each-ref", "--format=%(refname)", ...refs])).split("\n");
  return onForge[refs.findIndex((ref) => found.includes(ref))]?.name;
}

/**
 * Where `git push` sends the branch. Where git would refuse, or would push onto one of `bases`, the branch keeps its
 * name and goes where it already is, or else where a new one would.
 */
export async function destinationOf(repo: Repo, local: string, bases: string[]): Promise<Destination> {
  const settings = await readPushSettings(repo, local);
  const { chosen, tracked, pushedAs, onForge } = settings;
  const isGits = pushedAs !== undefined && !bases.includes(pushedAs);
  const name =
    chosen ??
    (isGits ? tracked?.remote : undefined) ??
    (await remoteHolding(repo, settings, local)) ??
    trackedFork(repo, settings);
  const { name: remote, address } = requireOnForge(repo, settings, name);
  const mayBeMeant = tracked && !bases.includes(tracked.branch) && (!isGits || tracked.branch === local);
  const trackedRepo = onForge.find((known) => known.name === tracked?.remote)?.address;
  const rival = mayBeMeant && trackedRepo ? { ...tracked, repo: trackedRepo } : undefined;
  return { remote, repo: address, branch: isGits ? pushedAs : local, rival };
}
