// The merge queue. An entry is `{ pull, sha, parent, ref }`; its commit holds the base and every entry ahead of it.
import { startCi } from "./actions.ts";
import { buildMerge, land } from "./merging.ts";
import { demandsOf, resultOf } from "./rules.ts";

export const entryOf = (pull) => pull.repo.queue.find((entry) => entry.pull === pull);

export async function removeEntry(entry, reason) {
  const { pull, sha, ref } = entry;
  pull.repo.queue.splice(pull.repo.queue.indexOf(entry), 1);
  pull.record("RemovedFromMergeQueueEvent", { reason, beforeCommit: sha ? { oid: sha } : null });
  if (ref) await pull.repo.git("update-ref", "-d", ref);
}

async function build(entry, parent, method) {
  const { pull } = entry;
  const { repo } = pull;
  // The note keeps a second try within one second from being the same commit, with the first one's results.
  const sha = await buildMerge(pull, parent, method, `Merge group ${repo.nextId()}`);
  if (!sha) return false;
  if (entry.ref) await repo.git("update-ref", "-d", entry.ref);
  const ref = `refs/heads/gh-readonly-queue/${pull.base}/pr-${pull.number}-${parent}`;
  await repo.git("update-ref", ref, sha);
  Object.assign(entry, { sha, parent, ref });
  repo.groupCommits.add(sha);
  startCi(repo, sha);
  return true;
}

/** Takes one step for one branch's queue, and says whether an entry left or the base moved. */
async function step(repo, branch) {
  const { checks, queue } = demandsOf(repo, branch);
  const method = queue?.merge_method.toLowerCase();
  const entries = repo.queue.filter(({ pull }) => pull.base === branch);
  let parent = await repo.tip(branch);
  for (const entry of entries) {
    const gone = entry.pull.state !== "open" || !queue || !parent;
    if (gone || (entry.parent !== parent && !(await build(entry, parent, method)))) {
      await removeEntry(entry, gone ? "manual" : "merge_conflict");
      return true;
    }
    parent = entry.sha;
  }
  // Only the first is judged: a failure further back may be the fault of one ahead.
  const [first] = entries;
  if (!first) return false;
  const { pull, sha } = first;
  const results = checks.map((check) => resultOf(repo, sha, check));
  if (results.includes("failure")) await removeEntry(first, "failed_checks");
  else if (results.includes("pending")) return false;
  else if (await land(pull, { from: first.parent, sha, head: pull.sha, method, by: "queue" })) {
    await removeEntry(first, "merged");
  } else return (await repo.tip(branch)) !== first.parent;
  return true;
}

/** Builds, ejects and merges until there is nothing left but to wait. */
export async function advanceQueue(repo) {
  for (const branch of new Set(repo.queue.map(({ pull }) => pull.base))) while (await step(repo, branch));
}
