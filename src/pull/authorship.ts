// Which of the user's identities makes drover's commits. It is the same whichever command takes the step.

import { identityOf } from "../forge/forge.ts";
import type { RepoName } from "../forge/pulls.ts";
import { fewAtOnce } from "../forge/requests.ts";
import { type Author, authorIn, authorsInSettings, CannotCommit, globalAuthor, proveSigning } from "../git/author.ts";
import { Git } from "../git/git.ts";
import { type Logged, listCommits, madeHere } from "../git/history.ts";
import type { HostedRepo } from "../repo/hosted.ts";
import { clonesOf } from "../store/runs.ts";
import { someOf } from "../system/text.ts";
import { eventsOf } from "./events.ts";
import type { FactsInHand } from "./observe/observe.ts";
import type { Session } from "./session.ts";
import { findSummary } from "./stored.ts";

export interface Authorship {
  author: Author;
  /** Why the user has to accept a commit of this author's before it is pushed. */
  objection?: string;
}

/**
 * Picks among the authors of the clones that drover has been run in, and else among those that a clone unknown to it
 * may have. A clone whose settings cannot be read may be the very one, so nothing is guessed past it.
 */
async function findAuthor(
  hosted: HostedRepo,
  fork: RepoName | null,
  pick: (authors: Author[]) => Author | undefined,
): Promise<Author | undefined> {
  const { clone, id, privatePaths } = hosted;
  const repos = [id, identityOf({ ...hosted.forge.address, ...fork })];
  const folders = new Set(
    [...privatePaths, ...clonesOf(hosted.store, repos)].map((folder) => folder.replace(/\/\.git$/, "")),
  );
  folders.delete(clone.commonDir);
  const read = await fewAtOnce([...folders], (folder) => authorIn(folder, clone).catch((error: Error) => error));
  const found = pick(read.flatMap((author) => (author instanceof Error ? [] : (author ?? []))));
  const unreadable = read.find((author) => author instanceof Error);
  if (!found && unreadable) throw unreadable;
  return found ?? pick(await authorsInSettings(clone));
}

/** The commits that show whose work it is. drover's own do only where it began the branch, or the user accepted them. */
async function tellingCommits(
  { hosted }: Session,
  { commits: { head, base }, history }: FactsInHand,
): Promise<Logged[]> {
  // A forge's "update branch" button merges under the account's address, whatever the clone's is.
  const commits = await listCommits(hosted.clone, ["--no-merges", `${base.sha}..${head.sha}`]);
  if (commits.at(-1)?.byDrover) return commits;
  const accepted = eventsOf(history, "accepted").map(({ to }) => to);
  return commits.filter(({ byDrover, sha }) => !byDrover || accepted.includes(sha));
}

/** Whoever has the address of the newest commit that any has. Of several, one who signs if that commit is signed. */
function makerOf(commits: Logged[], authors: Author[]): Author | undefined {
  for (const { author, committer, signed } of commits) {
    const fitting = authors.filter(({ email }) => email === author || email === committer);
    if (fitting.length > 0) return fitting.find(({ signs }) => signs === signed) ?? fitting[0];
  }
  return undefined;
}

/** Whether this clone made the commits under the global address, and has been given one of its own since. */
async function hasChangedAddress(
  hosted: HostedRepo,
  inClone: Author,
  maker: Author,
  commits: Logged[],
): Promise<boolean> {
  if (inClone.email === maker.email || maker.email !== (await globalAuthor(hosted.clone))?.email) return false;
  const made = await madeHere(new Git(inClone.source), ["--all"]);
  return commits.some(({ sha }) => made.includes(sha));
}

async function chooseFor(session: Session, facts: FactsInHand): Promise<Authorship> {
  const { hosted, subject, number } = session;
  const { pull, own } = facts.seen;
  const folder = hosted.user?.clone.worktree ?? findSummary(session.store, subject.repo, number)?.clone;
  const [commits, atHand] = await Promise.all([
    tellingCommits(session, facts),
    folder ? authorIn(folder, hosted.clone) : undefined,
  ]);
  const maker = await findAuthor(hosted, pull.head.repo, (known) =>
    makerOf(commits, atHand ? [atHand, ...known] : known),
  );
  if (maker) return { author: atHand && (await hasChangedAddress(hosted, atHand, maker, commits)) ? atHand : maker };
  // On somebody else's pull request, the user commits as they would by hand.
  if (atHand && !own) return { author: atHand };
  const carried = someOf([...new Set(commits.map(({ author }) => author))]) || "no address";
  if (atHand)
    return { author: atHand, objection: `it is by ${atHand.email}, and the pull request's commits carry ${carried}` };
  throw new CannotCommit(
    `its commits carry ${carried}, and no clone that drover knows commits as that`,
    `Run "drover babysit ${number}" in the clone that should make the commit`,
  );
}

/** Throws `CannotCommit` when there is nobody to commit as, or their signing is broken. */
export async function authorOfRepair(session: Session, facts: FactsInHand): Promise<Authorship> {
  const chosen = await chooseFor(session, facts);
  await proveSigning(chosen.author, session.options.interrupt.stop);
  return chosen;
}

/** Whoever commits in the clone that the task was made in or, once that is gone, has the address that it had. */
export async function authorOfTask(
  hosted: HostedRepo,
  { clone, email, headRepo }: { clone: string; email?: string; headRepo: RepoName },
): Promise<Author> {
  const author =
    (await authorIn(clone, hosted.clone)) ??
    (await findAuthor(hosted, headRepo, (known) => known.find((one) => one.email === (email ?? one.email))));
  if (author) return author;
  throw new CannotCommit(
    `git has no identity in ${clone}${email ? `, and no other clone that drover knows commits as ${email}` : ""}`,
    'Set user.name and user.email there, or run "drover check" in a clone that has them',
  );
}
