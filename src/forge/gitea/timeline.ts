import * as v from "valibot";
import type { Gateway } from "../http/gateway.ts";
import type { PullRequest, Push } from "../pulls.ts";
import { GHOST, ISSUES } from "../rest-forge.ts";

const eventJson = v.object({
  type: v.string(),
  old_ref: v.optional(v.string()),
  user: v.nullish(v.object({ login: v.string() })),
  body: v.optional(v.string(), ""),
  created_at: v.string(),
});

/** The body of a push's event. The last commit is the new head. */
const pushJson = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ is_force_push: v.boolean(), commit_ids: v.array(v.string()) }),
);

async function readTimeline(gateway: Gateway, number: number): Promise<v.InferOutput<typeof eventJson>[]> {
  // Asked for no page, it answers with all of it.
  return (await gateway.read(v.nullish(v.array(eventJson)), `GET ${ISSUES}/{number}/timeline`, { number })) ?? [];
}

export async function readFormerBase(gateway: Gateway, number: number): Promise<string | undefined> {
  return (await readTimeline(gateway, number)).findLast(({ type }) => type === "change_target_branch")?.old_ref;
}

/** Gitea forgets the pushes so far when the base is changed. */
export async function readPushes(gateway: Gateway, { number, author }: PullRequest): Promise<Push[]> {
  const events = await readTimeline(gateway, number);
  const first = events.findIndex(({ type }) => type === "pull_push");
  const listed = events.flatMap(({ type, user, body, created_at }, index): Push[] => {
    const { success, output } = v.safeParse(pushJson, body);
    const sha = type === "pull_push" && success && output.commit_ids.at(-1);
    if (!sha) return [];
    const push = { sha, login: user?.login ?? GHOST, forced: output.is_force_push, at: Date.parse(created_at) };
    // Opening it and changing its base both list its commits like a push, in the name of whoever did that.
    const isListing = (index === first && push.login === author) || events[index - 1]?.type === "change_target_branch";
    return isListing && !push.forced ? [] : [push];
  });
  // A forced push may be listed twice, once with its commits.
  return listed.filter(({ sha, forced }, at) => forced || (listed[at - 1]?.sha !== sha && listed[at + 1]?.sha !== sha));
}
