import * as v from "valibot";
import { unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import type { Rules } from "../progress.ts";
import { readRepository } from "../repository.ts";

/** Any reader gets these. */
const branchJson = v.object({
  commit: v.object({ id: v.string() }),
  enable_status_check: v.boolean(),
  status_check_contexts: v.nullish(v.array(v.string())),
  required_approvals: v.number(),
  /** Empty for anyone but an admin. */
  effective_branch_protection_name: v.string(),
});

async function demandsUpToDate(gateway: Gateway, name: string | undefined): Promise<boolean> {
  if (!name) return false;
  const route = "GET /repos/{owner}/{repo}/branch_protections/{name}";
  const rule = await unless(
    [403, 404],
    gateway.read(v.object({ block_on_outdated_branch: v.boolean() }), route, { name }),
  );
  return rule?.block_on_outdated_branch ?? false;
}

function findBranch(gateway: Gateway, branch: string): Promise<v.InferOutput<typeof branchJson> | undefined> {
  return unless([404], gateway.read(branchJson, "GET /repos/{owner}/{repo}/branches/{branch}", { branch }));
}

export async function readTip(gateway: Gateway, branch: string): Promise<string | undefined> {
  return (await findBranch(gateway, branch))?.commit.id;
}

/** A branch's tip and rules. One that does not exist has no tip. */
export async function readBranch(
  gateway: Gateway,
  branch: string,
): Promise<{ tip?: string; rules: Rules; isDefault: boolean }> {
  const [repository, json] = await Promise.all([readRepository(gateway), findBranch(gateway, branch)]);
  const { allow_merge_commits: merge, allow_squash_merge: squash, allow_rebase: rebase } = repository;
  // An empty list demands that every status pass.
  const patterns = json?.status_check_contexts?.length ? json.status_check_contexts : ["*"];
  const rules: Rules = {
    requiredChecks: json?.enable_status_check ? patterns : [],
    upToDate: await demandsUpToDate(gateway, json?.effective_branch_protection_name),
    approvals: json?.required_approvals ?? 0,
    resolvedThreads: false,
    mergeQueue: false,
    methods: (["merge", "squash", "rebase"] as const).filter((method) => ({ merge, squash, rebase })[method]),
  };
  return { tip: json?.commit.id, rules, isDefault: branch === repository.default_branch };
}
