// Real merges in the bare repository.
import { join } from "node:path";

async function mergedTree(repo, ours, theirs) {
  return repo.git("merge-tree", "--write-tree", ours, theirs);
}

function commit(repo, tree, parents, message) {
  return repo.git("commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent]), "-m", message);
}

async function rebase({ repo, sha }, onto) {
  const listed = await repo.git("rev-list", "--reverse", "--no-merges", `${onto}..${sha}`);
  let tip = onto;
  for (const picked of listed.split("\n").filter(Boolean)) {
    // With the picked commit's parent as their common one, merging the two is a cherry-pick.
    const tree = await mergedTree(repo, await commit(repo, `${tip}^{tree}`, [`${picked}^`], "tip"), picked);
    if (!tree) return undefined;
    // A copy keeps its author, their date and its message, and gets a new committer.
    const [author, ...message] = (
      await repo.git("log", "-1", "--date=raw", "--format=%an <%ae> %ad%n%B", picked)
    ).split("\n");
    const committer = `GitHub <noreply@example.com> ${Math.floor(Date.now() / 1000)} +0000`;
    const file = join(repo.dir, `copy-${crypto.randomUUID()}`);
    await Bun.write(
      file,
      `tree ${tree}\nparent ${tip}\nauthor ${author}\ncommitter ${committer}\n\n${message.join("\n")}\n`,
    );
    tip = await repo.git("hash-object", "-w", "-t", "commit", file);
  }
  return tip;
}

/** The commit that merging onto `onto` gives, or undefined on a conflict. No ref moves. */
export async function buildMerge(pull, onto, method, note = "") {
  const { repo, sha, number, title } = pull;
  if (method === "rebase") return rebase(pull, onto);
  const tree = await mergedTree(repo, onto, sha);
  if (!tree) return undefined;
  if (method === "squash") return commit(repo, tree, [onto], `${title} (#${number})\n\n${note}`);
  return commit(repo, tree, [onto, sha], `Merge pull request #${number} from ${pull.branch}\n\n${title}\n\n${note}`);
}

/** Moves the base from `from` to `sha` and marks the pull request merged. False when the base is no longer there. */
export async function land(pull, { from, sha, head, method, by }) {
  const { repo, number, base } = pull;
  if ((await repo.git("update-ref", `refs/heads/${base}`, sha, from)) === undefined) return false;
  Object.assign(pull, { state: "merged", mergedAs: sha, sha: head });
  pull.touch();
  repo.merges.push({ number, head, sha, method, by });
  repo.onMerge?.(pull, { head, sha });
  return true;
}

/** Merges whatever the rules say. Gives the new commit, or undefined when it cannot be done. */
export async function mergeNow(pull, method, by, head = pull.sha) {
  const from = await pull.repo.tip(pull.base);
  const sha = await buildMerge({ ...pull, sha: head }, from, method);
  return sha && (await land(pull, { from, sha, head, method, by })) ? sha : undefined;
}
