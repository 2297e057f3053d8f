import { hereInput, readInboxHere, readStatusHere } from "../../ops/here.ts";
import { activityOf } from "../../ops/status.ts";
import type { InboxItem } from "../../status/items.ts";
import { shortSha } from "../../system/text.ts";
import { defineTool, described, firstOf, READS } from "../tool.ts";

const MOST_ROWS = 20;
const MOST_ITEMS = 10;

export const ONLY_THE_USER = 'Tell the user what waits for them. Only they settle it, with "drover inbox".';

const entries = { all: described(hereInput.entries.all, "Every repository, and not only this one") };

interface Items {
  items: Pick<InboxItem, "id" | "where" | "kind" | "title" | "detail" | "url">[];
  moreItems?: number;
}

/** Without their verbs, which are not the agent's. */
export function itemsIn(all: InboxItem[]): Items {
  const { shown, more } = firstOf(all, MOST_ITEMS);
  const items = shown.map(({ id, where, kind, title, detail, url, prUrl }) => ({
    ...{ id, where, kind, title, detail },
    url: url ?? (prUrl || undefined),
  }));
  return { items, moreItems: more };
}

export function itemsInWords({ items, moreItems }: Items): (string | false)[] {
  return [...items.map(({ id, where, title }) => `${id} ${where}: ${title}`), !!moreItems && `And ${moreItems} more.`];
}

export const inboxTool = defineTool(entries, {
  name: "inbox",
  description: "List what waits for the user in this repository's pull requests and tasks. Only the user settles it.",
  annotations: READS,
  async call(context, input) {
    const items = await readInboxHere(context, input);
    return { ...itemsIn(items), next: items.length > 0 ? ONLY_THE_USER : undefined };
  },
  inWords: (data) => (data.items.length > 0 ? itemsInWords(data) : ["Nothing waits for the user."]),
});

export const statusTool = defineTool(entries, {
  name: "status",
  description:
    "Show where the current branch, and this repository's pull requests and tasks, stood when drover last looked. " +
    "It runs nothing and asks no forge.",
  annotations: READS,
  async call(context, input) {
    const { standing, forges, ...all } = await readStatusHere(context, input);
    const isOwn = ({ url }: { url: string }): number => Number(url === standing?.pull?.url);
    const pulls = firstOf(
      all.pulls.toSorted((a, b) => isOwn(b) - isOwn(a) || b.headSince - a.headSince),
      MOST_ROWS,
    );
    const tasks = firstOf(
      all.tasks.toSorted((a, b) => b.id - a.id),
      MOST_ITEMS,
    );
    return {
      branch: standing && {
        ...{ name: standing.branch, worktree: context.cwd, sha: standing.sha, sync: standing.sync },
        ...{ check: standing.check, review: standing.review, pr: standing.pull?.number ?? null },
      },
      pulls: pulls.shown.map((pull) => {
        const { name, number, url, title, sha, stage, checks, review, conflicting, needs, seenAt } = pull;
        return {
          ...{ name, pr: number, url, title, sha, stage, checks, review, conflicting },
          ...{ doing: activityOf(pull), inboxItems: needs.length, seenAt: new Date(seenAt).toISOString() },
        };
      }),
      morePulls: pulls.more,
      tasks: tasks.shown.map(({ id, title, state, stage, reason, pr }) => ({ id, title, state, stage, reason, pr })),
      moreTasks: tasks.more,
      forgeProblems: forges.flatMap(({ host, problem }) => (problem ? `${host}: ${problem}` : [])),
      next: [...all.pulls, ...all.tasks].some(({ needs }) => needs.length > 0)
        ? "Call inbox for what waits for the user."
        : undefined,
    };
  },
  inWords: ({ branch, pulls, morePulls, tasks, moreTasks, forgeProblems }) => [
    branch &&
      `${branch.name ?? "A detached HEAD"} at ${shortSha(branch.sha ?? "nothing")}, ${branch.sync}: ` +
        (branch.check ? `${branch.check.state}, ${branch.check.description}` : "not checked"),
    ...pulls.map(({ name, title, doing, seenAt }) => `${name} ${title}: ${doing} (as of ${seenAt})`),
    pulls.length === 0 && "drover has seen no pull request here.",
    !!morePulls && `And ${morePulls} more pull requests.`,
    ...tasks.map(({ id, title, reason }) => `Task ${id} ${title}: ${reason}`),
    !!moreTasks && `And ${moreTasks} more tasks.`,
    ...forgeProblems,
  ],
});
