import * as v from "valibot";
import type { Gateway } from "../http/gateway.ts";
import type { PullRequest, Push } from "../pulls.ts";
import { GHOST } from "../rest-forge.ts";

const activityJson = v.object({
  after: v.string(),
  timestamp: v.string(),
  activity_type: v.string(),
  actor: v.nullish(v.object({ login: v.string() })),
});

/** A pull request's timeline names a pusher only for a forced push, so this reads the activity of its branch. */
export async function readPushes(gateway: Gateway, { head, state }: PullRequest): Promise<Push[]> {
  if (!head.repo) return [];
  const parameters = { owner: head.repo.owner, repo: head.repo.name, ref: `refs/heads/${head.branch}`, per_page: 100 };
  const all = (await gateway.read(v.array(activityJson), "GET /repos/{owner}/{repo}/activity", parameters)).reverse();
  // Other branches may have had its name, before it and since.
  const untilEnd = state === "open" ? all : all.slice(0, all.findLastIndex(({ after }) => after === head.sha) + 1);
  return untilEnd
    .slice(untilEnd.findLastIndex(({ activity_type }) => activity_type === "branch_deletion") + 1)
    .map(({ after, actor, activity_type, timestamp }) => ({
      sha: after,
      login: actor?.login ?? GHOST,
      forced: activity_type === "force_push",
      at: Date.parse(timestamp),
    }));
}
