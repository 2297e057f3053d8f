// A branch's rules are in three places: rulesets, classic protection and the repository's settings.
import * as v from "valibot";
import { answered, unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import { incomplete } from "../http/graphql.ts";
import type { MergeMethod, Rules } from "../progress.ts";
import { noSuchBranch } from "../repository.ts";

export const settingsNode = v.object({
  viewerPermission: v.nullable(v.string()),
  mergeCommitAllowed: v.boolean(),
  squashMergeAllowed: v.boolean(),
  rebaseMergeAllowed: v.boolean(),
});
type SettingsNode = v.InferOutput<typeof settingsNode>;

export const branchNode = v.object({
  target: v.nullable(v.object({ oid: v.string() })),
  /** Classic protection as it binds this user. Unlike the rule itself, anyone may read it. */
  refUpdateRule: v.nullable(
    v.object({
      requiredStatusCheckContexts: v.nullable(v.array(v.string())),
      requiredApprovingReviewCount: v.nullable(v.number()),
      requiresConversationResolution: v.boolean(),
      requiresLinearHistory: v.boolean(),
    }),
  ),
});
type BranchNode = v.InferOutput<typeof branchNode>;

const rulesData = v.object({
  repository: v.nullable(
    v.object({ ...settingsNode.entries, mergeQueue: v.nullable(v.object({})), ref: v.nullable(branchNode) }),
  ),
});

const ruleJson = v.object({
  type: v.string(),
  ruleset_id: v.nullish(v.number()),
  parameters: v.nullish(
    v.object({
      required_status_checks: v.nullish(v.array(v.object({ context: v.string() }))),
      strict_required_status_checks_policy: v.nullish(v.boolean()),
      required_approving_review_count: v.nullish(v.number()),
      required_review_thread_resolution: v.nullish(v.boolean()),
      allowed_merge_methods: v.nullish(v.array(v.string())),
    }),
  ),
});
type RuleJson = v.InferOutput<typeof ruleJson>;

/** Its `protected` is true under a ruleset too, so that tells nothing of classic protection. */
const branchJson = v.object({ protection: v.nullish(v.object({ enabled: v.nullish(v.boolean()) })) });

const protectionJson = v.object({
  required_status_checks: v.nullish(v.object({ strict: v.nullish(v.boolean()), contexts: v.array(v.string()) })),
  required_pull_request_reviews: v.nullish(v.object({ required_approving_review_count: v.nullish(v.number()) })),
  required_conversation_resolution: v.nullish(v.object({ enabled: v.boolean() })),
  required_linear_history: v.nullish(v.object({ enabled: v.boolean() })),
});
type ProtectionJson = v.InferOutput<typeof protectionJson>;

export const SETTINGS = "viewerPermission mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed";
export const BRANCH = `target { oid } refUpdateRule {
  requiredStatusCheckContexts requiredApprovingReviewCount requiresConversationResolution requiresLinearHistory
}`;

const QUERY = `query ($owner: String!, $name: String!, $branch: String!, $ref: String!) {
  repository(owner: $owner, name: $name) {
    ${SETTINGS} mergeQueue(branch: $branch) { id } ref(qualifiedName: $ref) { ${BRANCH} }
  }
}`;

export async function readRulesets(gateway: Gateway, branch: string): Promise<RuleJson[]> {
  try {
    return await gateway.list(v.array(ruleJson), "GET /repos/{owner}/{repo}/rules/branches/{branch}", { branch });
  } catch (error) {
    // A free private repository has no rulesets, nor has an old Enterprise Server.
    if (answered(error, 403, /Upgrade to GitHub/i) || answered(error, 404)) return [];
    throw error;
  }
}

/** An admin may be exempt from classic protection, and drover keeps to it all the same. */
async function readProtection(gateway: Gateway, branch: string): Promise<ProtectionJson | undefined> {
  const route = "GET /repos/{owner}/{repo}/branches/{branch}";
  // The 404 for no protection costs quota every time, and the branch only when it has changed.
  const about = await unless([403, 404], gateway.read(branchJson, route, { branch }));
  if (about?.protection?.enabled === false) return undefined;
  return unless([403, 404], gateway.read(protectionJson, `${route}/protection`, { branch }));
}

/** Adds what only REST tells to what GraphQL has told. */
export async function wholeRules(
  gateway: Gateway,
  branch: string,
  known: { settings: SettingsNode; node: BranchNode | null; mergeQueue: boolean },
): Promise<Rules> {
  const { settings } = known;
  const [rules, classic] = await Promise.all([
    readRulesets(gateway, branch),
    settings.viewerPermission === "ADMIN" ? readProtection(gateway, branch) : undefined,
  ]);
  const binding = known.node?.refUpdateRule;
  const set = rules.flatMap(({ parameters }) => parameters ?? []);
  const has = (type: string): boolean => rules.some((rule) => rule.type === type);
  const linear =
    has("required_linear_history") || binding?.requiresLinearHistory || classic?.required_linear_history?.enabled;
  const enabled: Record<MergeMethod, boolean> = {
    merge: settings.mergeCommitAllowed && !linear,
    squash: settings.squashMergeAllowed,
    rebase: settings.rebaseMergeAllowed,
  };
  const contexts = [
    ...set.flatMap((rule) => rule.required_status_checks ?? []).map(({ context }) => context),
    ...(binding?.requiredStatusCheckContexts ?? []),
    ...(classic?.required_status_checks?.contexts ?? []),
  ];
  return {
    requiredChecks: [...new Set(contexts)],
    upToDate:
      set.some((rule) => rule.strict_required_status_checks_policy) || !!classic?.required_status_checks?.strict,
    approvals: Math.max(
      ...set.map((rule) => rule.required_approving_review_count ?? 0),
      binding?.requiredApprovingReviewCount ?? 0,
      classic?.required_pull_request_reviews?.required_approving_review_count ?? 0,
    ),
    resolvedThreads:
      set.some((rule) => rule.required_review_thread_resolution) ||
      !!(binding?.requiresConversationResolution || classic?.required_conversation_resolution?.enabled),
    mergeQueue: known.mergeQueue || has("merge_queue"),
    slow: ["code_scanning", "workflows", "required_deployments"].some(has) || undefined,
    methods: (["merge", "squash", "rebase"] as const).filter(
      (method) => enabled[method] && set.every((rule) => rule.allowed_merge_methods?.includes(method) ?? true),
    ),
  };
}

export async function readRules(gateway: Gateway, branch: string): Promise<Rules> {
  const { owner, name } = gateway.address;
  const { repository } = await gateway.graphql(rulesData, QUERY, { owner, name, branch, ref: `refs/heads/${branch}` });
  if (!repository) throw incomplete(gateway.address);
  if (!repository.ref) throw noSuchBranch(gateway.address, branch);
  return wholeRules(gateway, branch, {
    settings: repository,
    node: repository.ref,
    mergeQueue: !!repository.mergeQueue,
  });
}
