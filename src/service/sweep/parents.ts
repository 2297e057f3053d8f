// A pull request's own listing does not show that one below it has merged, closed, reopened or lost its approval.

import { connect } from "../../forge/connect.ts";
import { ForgeError, identityOf, type RepoAddress } from "../../forge/forge.ts";
import type { ListedPull, ListingMemos } from "../../forge/listing.ts";
import { fewAtOnce } from "../../forge/requests.ts";
import { keyOf } from "../../pull/stored.ts";
import type { StoredSummary } from "../../pull/summary-schema.ts";
import { digest } from "../../system/hash.ts";

/** One that cannot be read counts as changed, and the look then reports why. */
async function askAbout(address: RepoAddress, number: number, memos: ListingMemos): Promise<unknown> {
  try {
    const { state, head, base } = await (await connect(address, memos)).pull(number);
    return [state, head.sha, base.branch];
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    return Date.now();
  }
}

/**
 * Gives a text for each summary that changes with the pull requests below it, as they were at this sweep.
 * Those that are not listed, being someone else's or closed, are asked for by number.
 */
export async function readParents(
  listed: ListedPull[],
  summaries: StoredSummary[],
  lastEvents: (repo: string, number: number) => number,
  memos: ListingMemos,
): Promise<(summary: StoredSummary) => string> {
  const marks = new Map<string, unknown>();
  for (const { address, number, headSha, baseSha, updatedAt } of listed) {
    const repo = identityOf(address);
    marks.set(keyOf({ repo, number }), [headSha, baseSha, updatedAt, lastEvents(repo, number)]);
  }
  const parents = summaries
    .filter((summary) => marks.has(keyOf(summary)))
    .flatMap(({ repo, address, builtOn = [] }) => builtOn.map((number) => ({ repo, address, number })));
  const unlisted = new Map(parents.filter((one) => !marks.has(keyOf(one))).map((one) => [keyOf(one), one]));
  await fewAtOnce([...unlisted], async ([key, { repo, address, number }]) => {
    marks.set(key, [lastEvents(repo, number), await askAbout(address, number, memos)]);
  });
  return ({ repo, builtOn }) =>
    builtOn ? ` ${digest(builtOn.map((number) => marks.get(keyOf({ repo, number })))).slice(0, 16)}` : "";
}
