import { destinationsOf } from "../store/statuses.ts";

interface PushedTip {
  sha: string;
  branch: string;
}

/** Git sends "<local ref> <local sha> <remote ref> <remote sha>" for each ref. Tags and deletions have no result. */
function pushedTips(input: string): PushedTip[] {
  return [...input.matchAll(/ ([0-9a-f]{40,64}) refs\/heads\/(\S+) [0-9a-f]+\s*$/gm)]
    .map(([, sha = "", branch = ""]) => ({ sha, branch }))
    .filter(({ sha }) => /[^0]/.test(sha));
}

/** A quick yes for the usual spellings of `host/owner/name`. Any other takes the slow way, through the remotes. */
function plainlyNames(url: string, identity: string | null): boolean {
  const plain = url.toLowerCase().replace(/^(\w+:\/\/)?([^@/]*@)?|(\.git)?\/?$/g, "");
  return identity === plain || identity === plain.replace(":", "/");
}

/** Hands the results that are still owed to a poster that outlives the push, and returns the commits that have one. */
async function postResults(shas: string[]): Promise<string[]> {
  const [{ openProject }, { startErrand }, { statusesOf }] = await Promise.all([
    import("../repo/repo.ts"),
    import("../run/background.ts"),
    import("../store/statuses.ts"),
  ]);
  const { scope, clone, remotes } = await openProject();
  const validated = shas.filter((sha) => statusesOf(scope, sha).length > 0);
  const owed = validated.filter((sha) => statusesOf(scope, sha).some((status) => status.posted_to !== scope.repo));
  if (owed.length > 0 && remotes.base?.address) startErrand("post", clone.commonDir, ...owed);
  return validated;
}

/** Never fails and never waits for the network: a push must go on whatever happens here. */
export async function prePush(url: string = ""): Promise<void> {
  try {
    const tips = pushedTips(await Bun.stdin.text())
      .map((tip) => ({ ...tip, sentTo: destinationsOf(tip.sha) }))
      .filter(({ sentTo }) => sentTo.length === 0 || !sentTo.every((identity) => plainlyNames(url, identity)));
    const known = [...new Set(tips.filter(({ sentTo }) => sentTo.length > 0).map(({ sha }) => sha))];
    const validated = known.length > 0 ? await postResults(known) : [];
    for (const { sha, branch } of tips.filter((tip) => !validated.includes(tip.sha))) {
      console.warn(
        `drover: ${branch} (${sha.slice(0, 7)}) has not been validated. Run "drover check ${sha.slice(0, 7)}".`,
      );
    }
  } catch (error) {
    console.warn(`drover: nothing was posted: ${(error as Error).message}`);
  }
}
