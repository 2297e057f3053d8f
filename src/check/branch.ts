import type { RepoAddress } from "../forge/forge.ts";
import type { RepoName } from "../forge/pulls.ts";
import { baseAddress, type Remote } from "../forge/remotes.ts";
import type { Clone } from "../git/clone.ts";
import type { Project } from "./project.ts";

export async function currentBranch({ git }: Clone): Promise<string | undefined> {
  const { stdout } = await git.attempt(["symbolic-ref", "--quiet", "HEAD"]);
  return stdout.trim().replace(/^refs\/heads\//, "") || undefined;
}

/** Where the current branch may have been pushed, and under which name; the likeliest first. */
export async function remoteNames({ clone, remotes }: Project): Promise<{ branch: string; remote: string }[]> {
  const local = await currentBranch(clone);
  if (!local) return [];
  const format = "%(push:remotename)%00%(upstream:remotename)%00%(upstream:remoteref)";
  const line = await clone.git.run(["for-each-ref", `--format=${format}`, `refs/heads/${local}`]);
  const [pushRemote, upstreamRemote, upstreamRef = ""] = line.split("\0");
  const own = (remote: string | undefined): [string | undefined, string] => [remote, local];
  const upstream: [string | undefined, string] = [upstreamRemote, upstreamRef.replace(/^refs\/heads\//, "")];
  const names = [own(pushRemote), upstream, own("origin"), ...remotes.all.map(({ name }) => own(name))];
  const found = names.flatMap(([remote = "", branch]) => {
    const known = remotes.all.find(({ name }) => name === remote);
    return known && known.address?.host === remotes.base?.address?.host ? [{ branch, remote }] : [];
  });
  return [...new Map(found.map((name) => [`${name.remote} ${name.branch}`, name])).values()];
}

/** The same, for a repository on a known forge. */
export async function publishedNames(project: Project): Promise<{ repo: RepoName; branch: string; remote: string }[]> {
  return (await remoteNames(project)).flatMap((found) => {
    const repo = project.remotes.all.find(({ name }) => name === found.remote)?.address;
    return repo ? [{ ...found, repo }] : [];
  });
}

/** The remote that the user's new branches go to: their fork, if they work from one. */
export async function pushRemote({ clone, remotes }: Project): Promise<Remote & { address: RepoAddress }> {
  const setting = async (key: string): Promise<string> =>
    (await clone.git.attempt(["config", "--get", key])).stdout.trim();
  const names = [
    await setting(`branch.${await currentBranch(clone)}.pushRemote`),
    await setting("remote.pushDefault"),
    "origin",
  ];
  const base = baseAddress(remotes);
  const onForge = remotes.all.filter(({ address }) => address?.host === base.host);
  const remote =
    names.flatMap((name) => onForge.filter((known) => known.name === name))[0] ??
    onForge[0] ??
    (remotes.base as Remote);
  return { ...remote, address: remote.address ?? base };
}
