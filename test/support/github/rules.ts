// What a branch demands, and whether a pull request meets it.
import { jobsOn, passes, runState, runsOn } from "./actions.ts";

export const hasRules = (repo) => !(repo.private && repo.plan === "free");

const ADMIN_ROLE_ID = 5;
const ACTIONS_APP_ID = 15368;

export function mayBypass(repo, user, { bypass_actors }) {
  const isAdmins = ({ actor_type, actor_id }) => actor_type === "RepositoryRole" && actor_id === ADMIN_ROLE_ID;
  return repo.allows(user, "admin") && bypass_actors.some(isAdmins);
}

/** With a `user`, less the rules that they may bypass. */
export function activeRules(repo, branch, user) {
  const matches = (pattern) =>
    pattern === "~ALL" ||
    (pattern === "~DEFAULT_BRANCH"
      ? branch === repo.defaultBranch
      : new Bun.Glob(pattern).match(`refs/heads/${branch}`));
  return repo.rulesets
    .filter(({ enforcement, target }) => enforcement === "active" && target === "branch")
    .filter(({ conditions: { ref_name } }) => ref_name?.include.some(matches) && !ref_name.exclude.some(matches))
    .filter((ruleset) => !mayBypass(repo, user, ruleset))
    .flatMap(({ id, source, source_type, rules }) =>
      rules.map((rule) => ({ ...rule, ruleset_id: id, ruleset_source: source, ruleset_source_type: source_type })),
    );
}

export function demandsOf(repo, branch, user) {
  const rules = activeRules(repo, branch, user);
  const set = rules.flatMap(({ parameters }) => parameters ?? []);
  const classic = (!repo.allows(user, "admin") && repo.protections.get(branch)) || {};
  const linear = rules.some(({ type }) => type === "required_linear_history");
  const checks = set.flatMap((rule) => rule.required_status_checks ?? []);
  return {
    checks: [...checks, ...(classic.contexts ?? []).map((context) => ({ context }))],
    upToDate: classic.upToDate || set.some((rule) => rule.strict_required_status_checks_policy),
    approvals: Math.max(classic.approvals ?? 0, ...set.map((rule) => rule.required_approving_review_count ?? 0)),
    resolvedThreads: classic.resolvedThreads || set.some((rule) => rule.required_review_thread_resolution),
    queue: rules.find(({ type }) => type === "merge_queue")?.parameters,
    methods: repo.methods
      .filter((method) => !(linear && method === "merge"))
      .filter((method) => set.every((rule) => rule.allowed_merge_methods?.includes(method) ?? true)),
  };
}

export function latestStatuses(repo, sha) {
  const statuses = repo.statuses.filter((status) => status.sha === sha);
  return [...new Map(statuses.map((status) => [status.context.toLowerCase(), status])).values()];
}

/** `success`, `pending` or `failure`, for one required check. No user's status meets one that is pinned to an app. */
export function resultOf(repo, sha, { context, integration_id: app }) {
  const jobs = jobsOn(repo, sha).filter(({ name }) => name === context && (!app || app === ACTIONS_APP_ID));
  const newest = [...new Map(jobs.map((job) => [job.run.workflow, job])).values()];
  const statuses = latestStatuses(repo, sha).filter((status) => status.context.toLowerCase() === context.toLowerCase());
  const states = [
    ...newest.map((job) => (job.conclusion ? (passes(job) ? "success" : "failure") : "pending")),
    ...(app ? [] : statuses).map(({ state }) => state),
  ];
  if (states.includes("failure") || states.includes("error")) return "failure";
  return states.length === 0 || states.includes("pending") ? "pending" : "success";
}

/** GraphQL's `reviewDecision`. Each writer's latest verdict counts. */
export function reviewDecision({ repo, base, reviews }) {
  const { approvals } = demandsOf(repo, base);
  if (approvals === 0) return null;
  const verdicts = reviews.filter(({ state, user }) => !/COMMENTED|PENDING/.test(state) && repo.allows(user, "write"));
  const states = [...new Map(verdicts.map(({ user, state }) => [user, state])).values()];
  if (states.includes("CHANGES_REQUESTED")) return "CHANGES_REQUESTED";
  return states.filter((state) => state === "APPROVED").length >= approvals ? "APPROVED" : "REVIEW_REQUIRED";
}

/**
 * The rules that wait for something other than a named check. Here a tool's analysis is a run with the tool's name, a
 * workflow's name is its file's, and a deployment is `{ sha, environment }` in `repo.deployments`.
 */
function unmetSlowRule({ repo, base, sha }, user) {
  const set = activeRules(repo, base, user).flatMap(({ parameters }) => parameters ?? []);
  const all = (field) => set.flatMap((rule) => rule[field] ?? []);
  const ran = (name) => runsOn(repo, sha).some((run) => run.workflow === name && passes(runState(run)));
  const deployed = (name) => repo.deployments?.some((one) => one.sha === sha && one.environment === name);
  if (all("code_scanning_tools").some(({ tool }) => !ran(tool))) return "Waiting for Code Scanning results.";
  const workflow = all("workflows").find(({ path }) => !ran(path));
  if (workflow) return `Required workflow '${workflow.path}' is not satisfied`;
  const environment = all("required_deployment_environments").find((name) => !deployed(name));
  return environment && `Missing successful active ${environment} deployment.`;
}

/** Why a pull request may be neither merged nor queued, as `[mergeStateStatus, message]`, or undefined. */
export async function obstacleTo(pull, user) {
  const { repo, base, sha } = pull;
  const { checks, upToDate, approvals, resolvedThreads, queue } = demandsOf(repo, base, user);
  if (pull.state !== "open") return ["UNKNOWN", "Pull Request is not mergeable"];
  if (await pull.conflicts()) return ["DIRTY", "Pull Request is not mergeable"];
  if (upToDate && !queue && (await repo.git("merge-base", "--is-ancestor", `refs/heads/${base}`, sha)) === undefined) {
    return ["BEHIND", "Head branch is not up to date with the base branch."];
  }
  if (pull.draft) return ["BLOCKED", "Pull Request is still a draft"];
  const unmet = checks.find((check) => resultOf(repo, sha, check) !== "success");
  if (unmet) return ["BLOCKED", `Required status check "${unmet.context}" is expected.`];
  // While `lagging` is set, GitHub has yet to take in the checks that have passed.
  if (pull.lagging && checks[0]) return ["BLOCKED", `Required status check "${checks[0].context}" is expected.`];
  const slow = unmetSlowRule(pull, user);
  if (slow) return ["BLOCKED", `Repository rule violations found\n\n${slow}\n\n`];
  if (approvals > 0 && reviewDecision(pull) !== "APPROVED") {
    return ["BLOCKED", `At least ${approvals} approving review is required by reviewers with write access.`];
  }
  if (resolvedThreads && pull.threads.some(({ resolved }) => !resolved)) {
    return ["BLOCKED", "All comments must be resolved."];
  }
}
