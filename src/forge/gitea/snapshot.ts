import * as v from "valibot";
import { unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import type { HostedCheck, Snapshot } from "../progress.ts";
import type { PullRequest, RepoName } from "../pulls.ts";
import { noSuchBranch, roleIn } from "../repository.ts";
import { type PullJson, type RestForge, refJson } from "../rest-forge.ts";
import { readChecks } from "./checks.ts";
import { readBranch } from "./rules.ts";

/** The commit that a ref such as `heads/main` is at, in this repository or in `from`. */
export async function readRef(gateway: Gateway, ref: string, from?: RepoName): Promise<string | undefined> {
  const parameters = { ref, ...(from && { owner: from.owner, repo: from.name }) };
  const route = "GET /repos/{owner}/{repo}/git/refs/{ref}";
  const answer = await unless([404], gateway.read(v.union([refJson, v.array(refJson)]), route, parameters));
  // The answer holds every ref that starts that way.
  return [answer].flat().find((known) => known?.ref === `refs/${ref}`)?.object.sha;
}

/**
 * Asks git, because Gitea's own record trails a push. Once a pull request has ended its head is its own ref,
 * which stays put, though Gitea goes on showing the branch's tip.
 */
export async function realHead(gateway: Gateway, { number, state, head }: PullRequest): Promise<string> {
  const from = state === "open" && head.repo;
  const ref = from ? `heads/${head.branch}` : `pull/${number}/head`;
  return (await readRef(gateway, ref, from || undefined)) ?? head.sha;
}

async function headWithChecks(gateway: Gateway, pull: PullRequest): Promise<[sha: string, checks: HostedCheck[]]> {
  const [sha, checks] = await Promise.all([realHead(gateway, pull), readChecks(gateway, pull.head.sha)]);
  return [sha, sha === pull.head.sha ? checks : await readChecks(gateway, sha)];
}

export async function snapshotOf(
  gateway: Gateway,
  pulls: Pick<RestForge, "toPull" | "discussion">,
  json: PullJson,
): Promise<Snapshot> {
  const pull = pulls.toPull(json);
  const [[sha, checks], discussion, { tip, rules, isDefault }] = await Promise.all([
    headWithChecks(gateway, pull),
    pulls.discussion(pull.number),
    readBranch(gateway, pull.base.branch),
  ]);
  if (!tip && pull.state === "open") throw noSuchBranch(gateway.address, pull.base.branch);
  return {
    pull: { ...pull, head: { ...pull.head, sha } },
    baseSha: tip ?? json.merge_base ?? sha,
    offDefault: !isDefault || undefined,
    readOnly: roleIn(json.base.repo?.permissions) === "read" || undefined,
    actionsOff: json.base.repo?.has_actions === false || undefined,
    ...{ checks, discussion, rules, queue: null, removal: null },
    mergedAs: pull.state === "merged" ? (json.merge_commit_sha ?? null) : null,
  };
}

/** The pull requests whose head is one of these. Gitea cannot list them by their branch, but each has a ref. */
export async function numbersAt(gateway: Gateway, heads: string[]): Promise<number[]> {
  const answer = await unless([404], gateway.read(v.array(refJson), "GET /repos/{owner}/{repo}/git/refs/pull"));
  return (answer ?? []).filter(({ object }) => heads.includes(object.sha)).map(({ ref }) => Number(ref.split("/")[2]));
}

/** Asks git too, since Gitea's list of branches also trails a push. */
export async function readBranchesAt(
  gateway: Gateway,
  { owner, name }: RepoName,
  sha: string,
): Promise<string[] | undefined> {
  const route = "GET /repos/{owner}/{repo}/git/refs/heads";
  const refs = await unless([403, 404], gateway.read(v.array(refJson), route, { owner, repo: name }));
  return refs?.filter(({ object }) => object.sha === sha).map(({ ref }) => ref.replace("refs/heads/", ""));
}
