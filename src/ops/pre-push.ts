// Every push waits for this, so it loads little: no schema, and nothing more unless a result is owed.
import { destinationsOf, type Status } from "../store/statuses.ts";
import type { Store } from "../store/store.ts";
import type { OpContext } from "./context.ts";

export interface PushedTip {
  sha: string;
  branch: string;
}

/** A tip that has no result, or one that is not good and that the forge has yet to show. */
export interface DoubtfulTip extends PushedTip {
  setback?: string;
}

/** Git sends "<local ref> <local sha> <remote ref> <remote sha>" for each ref. Tags and deletions have no result. */
function pushedTips(input: string): PushedTip[] {
  // A branch's name may hold any space but ASCII's.
  return [...input.matchAll(/ ([0-9a-f]{40,64}) refs\/heads\/([^ \n]+) [0-9a-f]+[ \r]*(?=\n|$)/g)]
    .map(([, sha = "", branch = ""]) => ({ sha, branch }))
    .filter(({ sha }) => /[^0]/.test(sha));
}

/** A quick yes for the usual spellings of `host/owner/name`. Any other takes the slow way, through the remotes. */
function plainlyNames(url: string, identity: string | null): boolean {
  const usual = /^(?:(?:https?|ssh|git):\/\/(?:[^@/?#]*@)?([^/]+)\/|(?:[\w.-]+@)?([^/:]+):)(.+?)(?:\.git)?\/?$/;
  const [, inUrl, beforeColon, path] = usual.exec(url.toLowerCase()) ?? [];
  return path !== undefined && identity === `${inUrl ?? beforeColon}/${path}`;
}

/** Hands the results that are still owed to a poster that outlives the push, and returns all their statuses. */
async function postLater(store: Store, cwd: string, shas: string[]): Promise<Status[]> {
  const [{ openRepo }, { startInBackground }, { statusesOf }] = await Promise.all([
    import("../repo/repo.ts"),
    import("../run/background.ts"),
    import("../store/statuses.ts"),
  ]);
  const repo = await openRepo(store, cwd);
  const { clone, remotes } = repo;
  const statuses = shas.flatMap((sha) => statusesOf(repo, sha));
  const owed = [...new Set(statuses.filter((status) => status.posted_to !== repo.id).map(({ sha }) => sha))];
  if (owed.length > 0 && remotes.base?.address) startInBackground("post", clone.commonDir, ...owed);
  return statuses;
}

/** Sees to the results of the commits that git is about to push to `url`. */
export async function beforePush(
  { store, cwd }: Pick<OpContext, "store" | "cwd">,
  url: string,
  fromGit: string,
): Promise<DoubtfulTip[]> {
  const tips = pushedTips(fromGit)
    .map((tip) => ({ ...tip, sentTo: destinationsOf(store, tip.sha) }))
    .filter(({ sentTo }) => sentTo.length === 0 || !sentTo.every((identity) => plainlyNames(url, identity)));
  const known = [...new Set(tips.filter(({ sentTo }) => sentTo.length > 0).map(({ sha }) => sha))];
  const statuses = known.length > 0 ? await postLater(store, cwd, known) : [];
  return tips.flatMap(({ sha, branch }) => {
    const own = statuses.filter((status) => status.sha === sha);
    const setback = own.find(({ state }) => state === "failure" || state === "error")?.description;
    return own.length === 0 || setback ? { sha, branch, setback } : [];
  });
}
