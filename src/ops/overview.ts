import { NotARepository } from "../git/clone.ts";
import { openRepo } from "../repo/repo.ts";
import type { Next } from "../status/branch/next.ts";
import { nextFor, nextOutside } from "../status/branch/next.ts";
import type { Standing } from "../status/branch/standing.ts";
import { standingOf } from "../status/branch/standing.ts";
import { inboxItems } from "../status/inbox.ts";
import { pullSummaries } from "../status/pulls.ts";
import type { OpContext } from "./context.ts";

export interface Overview {
  /** Nothing outside a repository. */
  standing?: Standing;
  /** How many items the whole inbox has. */
  waiting: number;
  next: Next;
}

/** Where the folder's branch stands. It asks no forge and runs none of the repository's code. */
export async function readOverview({ store, cwd }: OpContext): Promise<Overview> {
  const standing = await openRepo(store, cwd).then(standingOf, (error: unknown) => {
    if (!(error instanceof NotARepository)) throw error;
    return undefined;
  });
  const waiting = inboxItems(store).length;
  return { standing, waiting, next: standing ? nextFor(standing) : nextOutside(waiting, pullSummaries(store).length) };
}
