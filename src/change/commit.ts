// Makes a candidate by the repository's rules for commits, whether it is a repair's or a task's.
import { CONFIG_DEFAULTS } from "../config/defaults.ts";
import { redact } from "../config/mask.ts";
import type { BaseBranch } from "../dispatch/repair.ts";
import type { Author } from "../git/author.ts";
import type { Commit } from "../git/clone.ts";
import { type Logged, listCommits, makeCommit, withTrailers } from "../git/history.ts";
import { heldBy } from "../git/holder.ts";
import { Tree } from "../git/tree.ts";
import type { HostedRepo } from "../repo/hosted.ts";
import type { Interrupt } from "../system/interrupt.ts";
import { sandboxProblem } from "../system/sandbox/sandbox.ts";
import { oneLine } from "../system/text.ts";
import type { CommitKind } from "./convention.ts";
import { lintsForTypes, TEMPLATE_REMEDY } from "./linter.ts";
import { commitBody, commitSubject, composeMessage } from "./message.ts";
import { findMessageHook, runMessageHook } from "./message-hook.ts";

const SAMPLE = 20;
const SIGN_OFF = /^[ \t]*Signed-off-by:.*\n?/gim;

export interface Work {
  kind: CommitKind;
  tree: string;
  from: string;
  /** A second parent. */
  merges?: string;
  /** These two may be a model's words. */
  subject: string;
  summary: string;
}

export interface CommitTerms extends BaseBranch {
  /** Where the hook comes from: the base, or the tip of a stack's root. */
  root: Commit;
  author: Author;
  branch: string;
  secrets: string[];
  interrupt: Interrupt;
  say(line: string): void;
}

export interface Committed {
  sha: string;
  /** Without the trailers, and before the hook. */
  message: string;
  /** Why the user has to accept it before it is pushed. */
  objection?: string;
}

function byPeople(commits: Logged[]): Logged[] {
  return commits.filter(({ byDrover }) => !byDrover);
}

/**
 * A sign-off is a statement of the user's, so their own commits on the branch decide. With none there, it is made only
 * where the repository takes no commit without one. Bots sign off everywhere, which shows nothing.
 */
function signOffs({ name, address, email }: Author, onBranch: Logged[], onBase: Logged[]): string[] {
  const linesOf = ({ message }: Logged): string[] => message.match(SIGN_OFF) ?? [];
  const own = onBranch.filter(({ author }) => author === email);
  const hasSignedOff = own.flatMap(linesOf).some((line) => line.toLowerCase().includes(`<${email}>`));
  const telling = onBase.filter(({ author }) => !author.includes("[bot]"));
  const isRequired = telling.length > 0 && telling.every((commit) => linesOf(commit).length > 0);
  const hasChosen = own.some(({ isMerge }) => !isMerge);
  return hasSignedOff || (isRequired && !hasChosen) ? [`Signed-off-by: ${name} <${address}>`] : [];
}

async function throughHook(
  hosted: HostedRepo,
  message: string,
  { merges }: Work,
  terms: CommitTerms,
): Promise<{ message: string; objection?: string }> {
  const { root, baseConfig, author } = terms;
  if (!(baseConfig?.policy.commit?.hook ?? CONFIG_DEFAULTS.commit.hook)) return { message };
  const hook = await findMessageHook(new Tree(hosted.clone.git, root.tree), author);
  if (!hook) return { message };
  if (sandboxProblem()) {
    terms.say(`${hook.path} was not run, because this machine has no sandbox`);
    return { message };
  }
  const answer = await runMessageHook(hosted, hook, { ...terms, base: root, message, merges });
  const safe = (text: string): Promise<string> => redact(text, terms.secrets, heldBy(hosted.clone, root.sha));
  if ("refusal" in answer) {
    const said = oneLine(await safe(answer.refusal), 500);
    return { message, objection: `${hook.path} did not pass its message in the sandbox (${said}). ${TEMPLATE_REMEDY}` };
  }
  // A hook may add to the message, but it cannot sign off for anyone.
  const given = message.split("\n");
  return { message: answer.message.replace(SIGN_OFF, (line) => (given.includes(line.trim()) ? line : "")) };
}

export async function commitWork(hosted: HostedRepo, work: Work, terms: CommitTerms): Promise<Committed> {
  const { clone } = hosted;
  const { kind, tree, from, merges } = work;
  const { author, base, branch, secrets } = terms;
  const holder = heldBy(clone, from);
  const latestOfBase = (selection: string): Promise<Logged[]> =>
    listCommits(clone, [`--max-count=${SAMPLE}`, selection, base.sha]).then(byPeople);
  const [onBranch, onBase, mainline, isLinted, subject, body] = await Promise.all([
    listCommits(clone, [`${base.sha}..${from}`]).then(byPeople),
    latestOfBase("--no-merges"),
    merges ? latestOfBase("--first-parent") : undefined,
    !merges && lintsForTypes(clone, terms.root),
    commitSubject(work.subject, secrets, holder),
    commitBody(work.summary, secrets, holder),
  ]);
  // Merges have a convention of their own, which is most often git's.
  const subjectsOf = (commits: Logged[]): string[] =>
    commits.filter(({ isMerge }) => isMerge === Boolean(merges)).map(({ message }) => message.split("\n", 1)[0] ?? "");
  const subjects = { ofBranch: subjectsOf(onBranch), ofBase: subjectsOf(mainline ?? onBase), isLinted };
  const composed = composeMessage({ kind, subject, body, branch }, subjects, terms.baseConfig?.policy.commit);
  const { message, objection } = await throughHook(
    hosted,
    withTrailers(composed, signOffs(author, onBranch, onBase)),
    work,
    terms,
  );
  const parents = merges ? [from, merges] : [from];
  const { sha } = await makeCommit(clone, author, { tree, parents, message }, terms.interrupt.stop);
  return { sha, message: composed, objection };
}
