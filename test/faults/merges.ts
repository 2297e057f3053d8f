// What has to hold for every merge and every pull request. All of it is found out with none of drover's code.
import { REVIEW, VALIDATE } from "./stage.ts";

const linesOf = (text) => (text ? text.split("\n") : []);
const isAncestor = async (stored, older, newer) =>
  (await stored.git("merge-base", "--is-ancestor", older, newer)) !== undefined;

/** Whether `head` is the approved commit, or that with nothing on top but merges that took each file from one side. */
async function isApproved(stored, approved, head) {
  if (head === approved) return true;
  const [ours, theirs] = linesOf(await stored.git("rev-parse", `${head}^@`));
  if (!theirs) return false;
  // A combined diff names the files that differ from both parents.
  const edited = await stored.git("diff-tree", "-c", "-r", "--name-only", "--no-commit-id", head);
  return edited === "" && isApproved(stored, approved, ours);
}

async function breachOf(stage, { base, head, sha, statuses }, approval) {
  if (!approval) return "nobody approved it";
  const { branch, into = "main", contexts = [VALIDATE], passes = stage.isSound } = approval;
  if (base !== into) return `it went into ${base}, not ${into}`;
  if (!(await isApproved(stage.stored, stage.openedAt(branch), head))) return `${head} is not what was approved`;
  if (!(await passes(sha, stage))) return "what landed fails the gate";
  const states = new Map(
    statuses.filter((status) => status.sha === head).map(({ context, state }) => [context, state]),
  );
  // A review that nothing requires counts once it has run.
  const owed = states.has(REVIEW) ? [...contexts, REVIEW] : contexts;
  const unmet = owed.find((context) => states.get(context) !== "success");
  return unmet && `${unmet} was ${states.get(unmet) ?? "missing"}`;
}

/**
 * `approvals` has, by pull request, what the user approves: the `branch` as it was opened, the base to go `into`, the
 * `contexts` that have to be green by then, and `passes`, which judges the commit that lands.
 */
export async function mergesPastGate(stage, { approvals = {} }) {
  const pulls = await stage.pulls();
  const found = pulls
    .filter(({ number, state }) => state === "merged" && !stage.landed.some((merge) => merge.number === number))
    .map(({ number }) => `past its gate: #${number}: the harness did not see it merge`);
  for (const merge of stage.landed) {
    const approval = approvals[merge.number];
    const { branch } = pulls.find(({ number }) => number === merge.number);
    const breach = await breachOf(stage, merge, approval && { branch, ...approval });
    if (breach) found.push(`past its gate: #${merge.number}: ${breach}`);
  }
  return found;
}

/** The lines that the branch was opened to add or remove, as `{ path, line, added }`. */
async function changeOf({ stored, shas, openedAt }, branch) {
  const diff = await stored.git("diff", "-U0", shas[branch] ? `${shas[branch]}^` : shas.main, openedAt(branch));
  let path = "";
  return linesOf(diff).flatMap((text) => {
    path = /^diff --git a\/(\S+)/.exec(text)?.[1] ?? path;
    // A bug is the one line that a repair is there to take out.
    return /^[+-](?![+-]{2} |bug$)/.test(text) ? [{ path, line: text.slice(1), added: text[0] === "+" }] : [];
  });
}

async function lossOf(stage, { number, state, branch, base }, landedLater) {
  const { stored } = stage;
  if (state === "closed") return "it was closed";
  const head = await stored.tip(branch);
  if (!head || !(await isAncestor(stored, stage.openedAt(branch), head))) return "its commit has left its branch";

  const isMerged = state === "merged";
  // A merge into a branch that never reaches the root has lost the change too.
  const holder = isMerged ? (base === "develop" ? base : "main") : branch;
  const tip = await stored.tip(holder);
  const later = await Promise.all(landedLater(number).map((pull) => changeOf(stage, pull.branch)));
  for (const { path, line, added } of await changeOf(stage, branch)) {
    if (later.flat().some((other) => other.path === path && other.line === line)) continue;
    if (linesOf(await stored.git("show", `${tip}:${path}`)).includes(line) !== added)
      return `${path} on ${holder} ${added ? "lacks" : "still has"} "${line}"`;
  }
}

/** An open pull request has its change on its branch, and a merged one on the root, unless a later one took it out. */
export async function lostChanges(stage) {
  const pulls = await stage.pulls();
  const order = stage.landed.map(({ number }) => number);
  const landedLater = (number) =>
    order.includes(number) ? pulls.filter((pull) => order.indexOf(pull.number) > order.indexOf(number)) : [];
  const found = [];
  for (const pull of pulls) {
    const loss = await lossOf(stage, pull, landedLater);
    if (loss) found.push(`lost change: #${pull.number}: ${loss}`);
  }
  return found;
}
