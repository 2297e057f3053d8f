import { commitWork } from "../../change/commit.ts";
import type { Screening } from "../../change/gate.ts";
import { type Inspection, inspect, screen } from "../../change/gate.ts";
import { redact } from "../../config/mask.ts";
import { RepairWorkspace } from "../../dispatch/repair.ts";
import { CannotCommit, nobody } from "../../git/author.ts";
import { makeCommit } from "../../git/history.ts";
import { heldBy } from "../../git/holder.ts";
import type { Edits, Repaired, RepairJob, RepairProblem } from "../../repair/job.ts";
import { AgentUnreachable, TryFailed } from "../../repair/job.ts";
import { repair } from "../../repair/repair.ts";
import type { HostedRepo } from "../../repo/hosted.ts";
import { Purse } from "../../run/purse.ts";
import { FolderDeleted, unreachableCase } from "../../system/errors.ts";
import { type Authorship, authorOfRepair } from "../authorship.ts";
import { parentOf } from "../decide/stack.ts";
import type { Action, Attempt } from "../decision.ts";
import type { Candidate } from "../event-schema.ts";
import type { FactsInHand } from "../observe/observe.ts";
import type { Session } from "../session.ts";

type RepairAction = Extract<Action, { attempt: Attempt }>;

const MOST_REPLY = 4000;

function problemOf(action: RepairAction, { seen: { stack }, root }: FactsInHand): RepairProblem {
  switch (action.type) {
    case "fix":
      return { type: "fix", failures: action.failures, findings: action.findings };
    case "address":
      return {
        type: "address",
        remarks: action.remarks.map(({ id, key, thread, messages }) => ({
          id,
          key,
          path: thread?.path,
          line: thread?.line,
          comments: messages,
        })),
      };
    case "merge-base":
      return {
        type: "merge-base",
        failedChecks: action.attempt.failedChecks ?? false,
        landedHeads: stack?.landedHeads,
        rewrittenHeads: stack?.rewrittenHeads,
        attributesOf: root.sha,
      };
    default:
      return unreachableCase(action);
  }
}

function jobFor(action: RepairAction, facts: FactsInHand): RepairJob {
  const { pull } = facts.seen;
  const { head, base } = facts.commits;
  return {
    pull: { number: pull.number, title: pull.title, branch: pull.head.branch, baseBranch: pull.base.branch },
    ...{ head, base, problem: problemOf(action, facts), feedback: action.attempt.feedback },
  };
}

/** The guards on each turn of the agent, and all else that speaks against the edits. Nothing if no agent had a part. */
async function inspectEdits(
  hosted: HostedRepo,
  { tree, turns, objections = [], losses }: Edits,
  rules: Parameters<typeof inspect>[2],
): Promise<Inspection | undefined> {
  const ofTurns = await Promise.all(turns.toReversed().map((turn) => inspect(hosted, turn, rules)));
  const [last] = ofTurns;
  const ofAgent = last && { ...last, objections: [...ofTurns.flatMap((one) => one.objections), ...objections] };
  if (!losses) return ofAgent;
  const lost = await inspect(hosted, [losses.before, tree], rules);
  return {
    objections: [...losses.reasons, ...(ofAgent?.objections ?? [])],
    diff: async () => {
      const own = ofAgent?.objections.length ? `\n\nWhat the agent did:\n${await ofAgent.diff()}` : "";
      return `What the merge does to those files:\n${await lost.diff()}${own}`;
    },
  };
}

/** Records a candidate as held or as ready to push, or throws `TryFailed`. */
async function admit(
  session: Session,
  { seen, checks, commits }: FactsInHand,
  candidate: Candidate,
  made: Pick<Screening, "secrets" | "inspection" | "objections" | "accepted">,
): Promise<void> {
  const gate = { kind: seen.gate, checks, base: commits.base };
  const screened = await screen(session.hosted, candidate.to, { ...session.options, ...made, gate });
  if (screened.type === "failed")
    throw new TryFailed(screened.reason, screened.feedback, { byChecks: true, commit: candidate.to });
  // CI may run only on pull requests into the root, and so have run on the parent alone.
  const ranOnParent = !parentOf(seen) && seen.stack?.former.some(({ hadCi }) => hadCi);
  const noCi = (!seen.hasWorkflows && seen.checks.length === 0 && !ranOnParent) || undefined;
  if (screened.type === "passed") session.record({ type: "prepared", candidate, gated: seen.gate !== "none", noCi });
  else session.record({ type: "held", candidate, objections: screened.objections, diff: screened.diff });
}

/** Commits what the job made, and takes it through the guards and the gate. */
async function propose(
  session: Session,
  facts: FactsInHand,
  { arm, keys }: Attempt,
  { edits, answers: given = [], shortfall }: Repaired,
  { author, objection, secrets }: Authorship & { secrets: string[] },
): Promise<void> {
  const { hosted, options } = session;
  const known = [...secrets, ...hosted.secrets];
  const holder = heldBy(hosted.clone, facts.commits.head.sha);
  const answers = await Promise.all(
    given.map(async (answer) => ({
      ...answer,
      reply: (await redact(answer.reply, known, holder)).slice(0, MOST_REPLY),
    })),
  );
  if (!edits && answers.length > 0) session.record({ type: "answered", answers });
  if (shortfall) throw new TryFailed(shortfall);
  if (!edits) return;

  const { merges } = edits;
  // A union puts lines side by side that nobody has seen together, so no approval outlasts it.
  const cleanMerge = Boolean(edits.cleanMerge) && facts.seen.conflicts.length === 0;
  const from = facts.commits.head.sha;
  const inspection = await inspectEdits(hosted, edits, { ...facts, secrets });
  const made = await commitWork(
    hosted,
    { ...edits, from, kind: merges ? "merge" : "repair" },
    {
      ...options,
      author,
      base: facts.commits.base,
      root: facts.root,
      baseConfig: facts.baseConfig,
      branch: facts.seen.pull.head.branch,
      secrets: known,
    },
  );
  const candidate = { from, to: made.sha, arm, keys, summary: made.message, answers, cleanMerge };
  const objections = [objection, made.objection].filter((reason) => reason !== undefined);
  await admit(session, facts, candidate, { secrets, inspection, objections });
}

/** Unsigned and in nobody's name, since whoever stops a repair is not there to be asked for a key. */
async function keepUnfinished(session: Session, { head, base, attempt }: RepairAction, tree: string): Promise<void> {
  const { clone } = session.hosted;
  const parents = attempt.arm === "conflicts" ? [head, base] : [head];
  const { sha } = await makeCommit(clone, nobody(clone), { tree, parents, message: "Unfinished repair" });
  session.record({ type: "unfinished", from: head, to: sha });
}

/**
 * One try at a repair. It never pushes; it only records a commit that may be. The try is recorded before the work, so
 * that it counts even if drover is killed. With no way to commit, or no money, there is no try.
 */
export async function tryRepair(session: Session, facts: FactsInHand, action: RepairAction): Promise<void> {
  const { hosted, options } = session;
  const { head, attempt } = action;
  const { origin, arm, keys, problems } = attempt;
  const leaveToUser = (error: unknown): undefined => {
    if (!(error instanceof CannotCommit)) throw error;
    session.record({ type: "failed", head, keys, reason: error.reason, feedback: error.remedy, gaveUp: true });
    options.say(error.message);
  };
  const authorship = await authorOfRepair(session, facts).catch(leaveToUser);
  if (!authorship) return;

  using purse = new Purse(session.store, session.spender(), options.say);
  const isCleanMerge = action.type === "merge-base" && facts.seen.conflicts.length === 0 && !attempt.failedChecks;
  if (!isCleanMerge && !(await purse.reserveAhead(options.interrupt.stop))) return;

  const id = session.record({ type: "attempted", head, origin, arm, keys, problems });
  const workspace = new RepairWorkspace(hosted, head, {
    ...{ purse, base: facts.commits.base, baseConfig: facts.baseConfig, interrupt: options.interrupt },
    timeoutMs: facts.policy.agentTimeoutMs,
    background: !options.display,
    agent: () => session.agent(),
  });
  let uncounted = false;
  try {
    const repaired = await repair(jobFor(action, facts), workspace).finally(() => purse.release());
    await propose(session, facts, attempt, repaired, { ...authorship, secrets: workspace.secrets });
  } catch (error) {
    const isCutShort = options.interrupt.stop.aborted || error instanceof CannotCommit;
    if (isCutShort && workspace.edited) await keepUnfinished(session, action, workspace.edited);
    uncounted = [AgentUnreachable, CannotCommit, FolderDeleted].some((kind) => error instanceof kind);
    if (!(error instanceof TryFailed)) return leaveToUser(error);
    // An agent that stops because its money has run out has not found the problem too hard.
    uncounted = purse.ranShort && !error.why.byChecks;
    const known = [...workspace.secrets, ...hosted.secrets];
    const safe = (text: string): Promise<string> => redact(text, known, heldBy(hosted.clone, head));
    const [reason, feedback] = await Promise.all([safe(error.message), safe(error.feedback)]);
    session.record({ type: "failed", head, keys, reason, feedback, ...(!uncounted && error.why) });
    options.say(`Nothing was pushed: ${reason}`);
  } finally {
    await workspace[Symbol.asyncDispose]();
    session.record({ type: "ended", attempt: id, uncounted });
  }
}

/** The user has overruled the guards, so only the gate is left. */
export async function gateAccepted(session: Session, facts: FactsInHand, candidate: Candidate): Promise<void> {
  try {
    await admit(session, facts, candidate, { secrets: [], accepted: true });
  } catch (error) {
    if (!(error instanceof TryFailed)) throw error;
    session.record({
      type: "failed",
      head: candidate.from,
      keys: candidate.keys,
      reason: error.message,
      feedback: error.feedback,
      commit: candidate.to,
    });
    session.record({ type: "dropped", to: candidate.to });
    session.options.say(`Nothing was pushed: ${error.message}`);
  }
}
