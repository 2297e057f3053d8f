// The refs that go to a worker with a commit, for `git describe` and the like. The user's other work stays here.
import { usualBranches } from "../check/history.ts";
import type { JobRepo } from "../repo/repo.ts";
import type { Memos } from "../store/memos.ts";
import { digest } from "../system/hash.ts";

/** As `packed-refs` has them. */
export interface SentRefs {
  tags: string;
  /** The default branch. */
  branches: string;
}

interface Ref {
  id: string;
  name: string;
  /** What an annotated tag leads to, or else `id`. */
  target: string;
}

const linesOf = (refs: Ref[]): string => refs.map(({ id, name }) => `${id} ${name}`).join("\n");

/** The commits of these tags that neither a remote's branch nor any of `known` holds. */
async function unpushed({ clone }: JobRepo, targets: string[], known: string[]): Promise<string[]> {
  if (targets.length === 0) return [];
  const stdin = `${[...targets, ...known.map((id) => `^${id}`)].join("\n")}\n`;
  const commits = new Set((await clone.git.run(["rev-list", "--stdin", "--not", "--remotes"], { stdin })).split("\n"));
  return targets.filter((id) => commits.has(id));
}

export async function refsToSend(repo: JobRepo, sha: string, memos: Memos): Promise<SentRefs> {
  const { clone, remotes } = repo;
  const format = "--format=%(objectname) %(refname) %(*objectname)";
  const listed = await clone.git.run(["for-each-ref", format, "refs/tags", ...usualBranches(remotes)]);
  const refs = listed.split("\n").map((line): Ref => {
    const [id = "", name = "", peeled] = line.split(" ");
    return { id, name, target: peeled || id };
  });
  const under = (kind: string): Ref[] => refs.filter(({ name }) => name.startsWith(`refs/${kind}/`));
  const [tags, pushed] = [under("tags"), under("remotes")];
  // A check may name it either way. The user's own branch of that name may be ahead.
  const alike = pushed.flatMap((ref) =>
    ref.name.endsWith("/HEAD") ? [] : { ...ref, name: ref.name.replace(/.*\//, "refs/heads/") },
  );
  const branches = pushed.length > 0 ? [...alike, ...pushed] : under("heads");

  // Clearing old tags walks the whole history, so that is done once.
  const memo = digest("unpushed tags", clone.commonDir, tags);
  const known = memos.get<string[]>(memo);
  const doubtful = known ?? (await unpushed(repo, [...new Set(tags.map(({ target }) => target))], []));
  if (!known && tags.length > 0) memos.set(memo, doubtful);
  const left = new Set(await unpushed(repo, doubtful, [sha, ...branches.map(({ id }) => id)]));
  return { tags: linesOf(tags.filter(({ target }) => !left.has(target))), branches: linesOf(branches) };
}
