import { ApiError, notFound } from "../http.ts";
import { mergeNow } from "../merging.ts";
import { demandsOf, hasRules, obstacleTo } from "../rules.ts";
import { findPull } from "./shapes.ts";

async function checkedMerge(pull, user, { sha: pinned, merge_method: method = "merge" }) {
  if (!["merge", "squash", "rebase"].includes(method)) throw new ApiError(422, "Invalid request.");
  const { methods, queue } = demandsOf(pull.repo, pull.base, user);
  const head = pull.sha;
  if (pull.state === "open" && pinned && pinned !== head) {
    throw new ApiError(409, "Head branch was modified. Review and try the merge again.");
  }
  if (pull.unknownFor > 0) throw new ApiError(405, "Pull Request is not mergeable");
  const obstacle = await obstacleTo(pull, user);
  if (obstacle) throw new ApiError(405, obstacle[1]);
  if (queue) throw new ApiError(405, "Changes must be made through the merge queue");
  if (!methods.includes(method)) throw new ApiError(405, `The ${method} method is not allowed on this repository.`);
  const sha = await mergeNow(pull, method, "api", head);
  if (!sha) throw new ApiError(405, "This branch can't be rebased");
  pull.mergedBy = user;
  return { sha, merged: true, message: "Pull Request successfully merged" };
}

function merge(call) {
  const pull = findPull(call);
  return call.repo.changed(() => checkedMerge(pull, call.user, call.body));
}

function showProtection({ repo, branch }) {
  if (!hasRules(repo)) throw new ApiError(403, "Upgrade to GitHub Pro or make this repository public.");
  const rule = repo.protections.get(branch);
  if (!rule) throw notFound();
  return {
    required_status_checks: { strict: rule.upToDate, contexts: rule.contexts },
    required_pull_request_reviews: { required_approving_review_count: rule.approvals },
    required_conversation_resolution: { enabled: rule.resolvedThreads },
  };
}

async function showBranch({ repo, branch }) {
  const sha = await repo.tip(branch);
  if (!sha) throw notFound();
  return { name: branch, commit: { sha }, protection: { enabled: repo.protections.has(branch) } };
}

export const mergeRoutes = [
  ["PUT", "/pulls/:number/merge", "write", merge],
  ["GET", "/branches/:branch+/protection", "admin", showProtection],
  ["GET", "/branches/:branch+", "read", showBranch],
];
