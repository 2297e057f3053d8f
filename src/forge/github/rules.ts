// A branch's rules are in three places: rulesets, classic protection and the repository's settings.
import { answered, unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import { incomplete } from "../http/graphql.ts";
import type { MergeMethod, Rules } from "../progress.ts";
import { noSuchBranch } from "../repository.ts";

export interface SettingsNode {
  viewerPermission: string | null;
  mergeCommitAllowed: boolean;
  squashMergeAllowed: boolean;
  rebaseMergeAllowed: boolean;
}

export interface BranchNode {
  target: { oid: string } | null;
  /** Classic protection as it binds this user. Unlike the rule itself, anyone may read it. */
  refUpdateRule: {
    requiredStatusCheckContexts: string[] | null;
    requiredApprovingReviewCount: number | null;
    requiresConversationResolution: boolean;
    requiresLinearHistory: boolean;
  } | null;
}

interface RuleJson {
  type: string;
  ruleset_id?: number;
  parameters?: {
    required_status_checks?: { context: string }[];
    strict_required_status_checks_policy?: boolean;
    required_approving_review_count?: number;
    required_review_thread_resolution?: boolean;
    allowed_merge_methods?: string[];
  };
}

interface ProtectionJson {
  required_status_checks?: { strict?: boolean; contexts: string[] };
  required_pull_request_reviews?: { required_approving_review_count?: number };
  required_conversation_resolution?: { enabled: boolean };
  required_linear_history?: { enabled: boolean };
}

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
    return await gateway.list<RuleJson>("GET /repos/{owner}/{repo}/rules/branches/{branch}", { branch });
  } catch (error) {
    // A free private repository has no rulesets, nor has an old Enterprise Server.
    if (answered(error, 403, /Upgrade to GitHub/i) || answered(error, 404)) return [];
    throw error;
  }
}

/** An admin may be exempt from classic protection, and drover keeps to it all the same. */
async function readProtection(gateway: Gateway, branch: string): Promise<ProtectionJson | undefined> {
  const route = "GET /repos/{owner}/{repo}/branches/{branch}/protection";
  return (await unless([403, 404], gateway.request<ProtectionJson>(route, { branch })))?.data;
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
    methods: (["merge", "squash", "rebase"] as const).filter(
      (method) => enabled[method] && set.every((rule) => rule.allowed_merge_methods?.includes(method) ?? true),
    ),
  };
}

export async function readRules(gateway: Gateway, branch: string): Promise<Rules> {
  const { owner, name } = gateway.address;
  type Data = { repository: (SettingsNode & { mergeQueue: object | null; ref: BranchNode | null }) | null };
  const { repository } = await gateway.graphql<Data>(QUERY, { owner, name, branch, ref: `refs/heads/${branch}` });
  if (!repository) throw incomplete(gateway.address);
  if (!repository.ref) throw noSuchBranch(gateway.address, branch);
  return wholeRules(gateway, branch, {
    settings: repository,
    node: repository.ref,
    mergeQueue: !!repository.mergeQueue,
  });
}
