import { jobsOn, passes, runState } from "../actions.ts";
import { latestStatuses } from "../rules.ts";
import { connection } from "./connection.ts";

function statusNode({ id, context, state, description = null, target_url = null, created_at }) {
  const details = { description, targetUrl: target_url, createdAt: created_at };
  return { __typename: "StatusContext", id: `SC_${id}`, context, state: state.toUpperCase(), ...details };
}

function checkRunNode(repo, { id, run, name, status, conclusion, startedAt }) {
  const workflow = { id: `W_${Bun.hash.crc32(run.workflow)}`, name: run.workflow };
  return {
    ...{ __typename: "CheckRun", id: `CR_${id}`, databaseId: id, name, title: null, startedAt },
    status: status.toUpperCase(),
    conclusion: conclusion?.toUpperCase() ?? null,
    completedAt: conclusion && startedAt,
    detailsUrl: `${repo.url}/actions/runs/${run.id}/job/${id}`,
    checkSuite: () => ({
      id: `CS_${run.id}`,
      status: runState(run).status.toUpperCase(),
      workflowRun: run.app ? null : { databaseId: run.id, event: run.event, workflow },
    }),
  };
}

function countsOf(states) {
  return [...Map.groupBy(states, (state) => state.toUpperCase())].map(([state, { length }]) => ({
    state,
    count: length,
  }));
}

/** Null until something reports. Superseded jobs stay in it, and count towards its state. */
export function rollupNode(repo, sha) {
  const [statuses, jobs] = [latestStatuses(repo, sha), jobsOn(repo, sha)];
  if (statuses.length + jobs.length === 0) return null;
  const failed =
    statuses.some(({ state }) => /failure|error/.test(state)) || jobs.some((job) => job.conclusion && !passes(job));
  const pending = statuses.some(({ state }) => state === "pending") || jobs.some((job) => !job.conclusion);
  // Newest first, so that a reader who takes the last of each name gets it wrong.
  const nodes = [...jobs.toReversed().map((job) => checkRunNode(repo, job)), ...statuses.map(statusNode)];
  return {
    __typename: "StatusCheckRollup",
    id: `SCR_${repo.id}_${sha}`,
    state: failed ? "FAILURE" : pending ? "PENDING" : "SUCCESS",
    contexts: (page) => ({
      ...connection(nodes, page, (node) => node),
      checkRunCount: jobs.length,
      statusContextCount: statuses.length,
      checkRunCountsByState: countsOf(jobs.map((job) => job.conclusion ?? job.status)),
      statusContextCountsByState: countsOf(statuses.map(({ state }) => state)),
    }),
  };
}

export function commitNode(repo, sha) {
  return {
    __typename: "Commit",
    oid: sha,
    statusCheckRollup: () => rollupNode(repo, sha),
    tree: async () => ({ entries: (await repo.namesAt(sha)).map((name) => ({ name })) }),
  };
}

export async function branchNode(repo, branch) {
  const tip = await repo.tip(branch);
  if (!tip) return null;
  const rule = repo.protections.get(branch);
  return {
    name: branch,
    target: commitNode(repo, tip),
    // It holds what binds the viewer, and by default classic protection does not bind an admin.
    refUpdateRule: (_, { user }) =>
      rule && !repo.allows(user, "admin")
        ? {
            requiredStatusCheckContexts: rule.contexts,
            requiredApprovingReviewCount: rule.approvals,
            requiresConversationResolution: rule.resolvedThreads,
            requiresLinearHistory: false,
          }
        : null,
  };
}
