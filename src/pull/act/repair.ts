import { assemble, instructions, quotedForPrompt, section } from "../../agent/prompt.ts";
import { commitMessage } from "../../change/candidate.ts";
import { type Inspection, inspect, passGate } from "../../change/gate.ts";
import { CannotCommit, nobody } from "../../git/author.ts";
import type { Commit } from "../../git/clone.ts";
import { makeCommit } from "../../git/history.ts";
import { checkOutInstalled } from "../../repair/installs.ts";
import { AgentUnreachable, TryFailed } from "../../repair/outcome.ts";
import { AgentWorkspace, type Question } from "../../run/agent-workspace.ts";
import { redact } from "../../system/redact.ts";
import { type Authorship, authorOfRepair } from "../authorship.ts";
import type { Attempt } from "../decision.ts";
import type { Candidate, RemarkAnswer } from "../event-schema.ts";
import type { FactsInHand } from "../observe/observe.ts";
import type { Session } from "../session.ts";

export interface Edits {
  tree: string;
  /** A second parent. */
  merges?: string;
  subject: string;
  summary: string;
  /** Of the agent's part in it; none when no agent had one. */
  inspection?: Inspection;
  answers?: RemarkAnswer[];
  cleanMerge?: boolean;
}

/** One try at a repair: the agent's turn, then the gate. It never pushes; it only records a commit that may be. */
export class Repair {
  private workspace: AgentWorkspace | undefined;
  private secrets: string[] = [];
  /** The tree with the agent's edits so far. */
  private edited: string | undefined;

  private constructor(
    readonly session: Session,
    readonly facts: FactsInHand,
    readonly attempt: Attempt,
    private readonly authorship: Authorship,
  ) {}

  /** The try is recorded before the work, so that it counts even if drover is killed. With no way to commit, there is no try. */
  static async run(
    session: Session,
    facts: FactsInHand,
    attempt: Attempt,
    work: (repair: Repair) => Promise<void>,
  ): Promise<void> {
    const { origin, arm, keys, problems } = attempt;
    const head = facts.commits.head.sha;
    const leaveToUser = (error: unknown): undefined => {
      if (!(error instanceof CannotCommit)) throw error;
      session.record({ type: "failed", head, keys, reason: error.reason, feedback: error.remedy, gaveUp: true });
      session.options.say(error.message);
    };
    const authorship = await authorOfRepair(session, facts).catch(leaveToUser);
    if (!authorship) return;
    const id = session.record({ type: "attempted", head, origin, arm, keys, problems });
    const repair = new Repair(session, facts, attempt, authorship);
    let uncounted = false;
    try {
      await work(repair);
    } catch (error) {
      if (session.options.interrupt.stop.aborted || error instanceof CannotCommit) await repair.keepUnfinished();
      uncounted = error instanceof AgentUnreachable || error instanceof CannotCommit;
      if (!(error instanceof TryFailed)) return leaveToUser(error);
      const [reason, feedback] = await Promise.all([
        redact(error.message, repair.known),
        redact(error.feedback, repair.known),
      ]);
      session.record({ type: "failed", head, keys, reason, feedback, ...error.why });
      session.options.say(`Nothing was pushed: ${reason}`);
    } finally {
      await repair.workspace?.[Symbol.asyncDispose]();
      session.record({ type: "ended", attempt: id, uncounted });
    }
  }

  /** Unsigned and in nobody's name, since whoever stops a repair is not there to be asked for a key. */
  private async keepUnfinished(): Promise<void> {
    if (!this.edited) return;
    const { clone } = this.session.hosted;
    const { head, base } = this.facts.commits;
    const parents = this.attempt.arm === "conflicts" ? [head.sha, base.sha] : [head.sha];
    const { sha } = await makeCommit(clone, nobody(clone), {
      tree: this.edited,
      parents,
      message: "Unfinished repair",
    });
    this.session.record({ type: "unfinished", from: head.sha, to: sha });
  }

  private get known(): string[] {
    return [...this.secrets, ...this.session.hosted.secrets];
  }

  async openWorkspace(): Promise<AgentWorkspace> {
    const { hosted, options } = this.session;
    this.workspace ??= await AgentWorkspace.open(hosted, this.facts.commits.head.sha, options.interrupt);
    return this.workspace;
  }

  /** Lets the agent work on `start`. `situation` is the part of the prompt that is particular to this job. */
  async ask<Reply>(
    start: Commit,
    question: Omit<Question<Reply>, "prompt" | "input"> & { situation: string; input: object },
  ): Promise<{ answer: Reply; tree: string; inspection: Inspection }> {
    const { session, facts, attempt } = this;
    const { pull } = facts.seen;
    const agent = await session.agent().catch((error) => Promise.reject(new AgentUnreachable(error.message)));
    this.secrets = agent.secrets;
    const workspace = await this.openWorkspace();
    await checkOutInstalled(workspace, start, facts.baseConfig);
    const prompt = assemble(
      instructions(question.role),
      instructions("repairing"),
      section("The pull request", quotedForPrompt("title", `${pull.title}\n(into ${pull.base.branch})`)),
      question.situation,
      section(
        "Why the last try was not pushed; its changes are gone",
        attempt.feedback && quotedForPrompt("feedback", attempt.feedback),
      ),
    );
    const input = {
      pr: pull.number,
      sha: pull.head.sha,
      base: facts.seen.baseSha,
      feedback: attempt.feedback,
      ...question.input,
    };
    const limits = { timeoutMs: facts.policy.agentTimeoutMs, budgetUsd: attempt.budgetUsd };
    const reply = await workspace.ask(agent, session.subject, { ...question, prompt, input }, limits);
    const { stop } = session.options.interrupt;
    const tree = reply.ok || stop.aborted ? await workspace.capture() : start.tree;
    if (tree !== start.tree) this.edited = tree;
    stop.throwIfAborted();
    if (!reply.ok && (reply.failure === "unavailable" || reply.failure === "provider"))
      throw new AgentUnreachable(reply.message);
    if (!reply.ok) throw new TryFailed(reply.message);
    return {
      answer: reply.answer,
      tree,
      inspection: await inspect(session.hosted, [start.tree, tree], { ...facts, secrets: this.secrets }),
    };
  }

  /** Commits, and holds the commit for the user or runs the checks on it. */
  async propose({
    tree,
    merges,
    subject,
    summary,
    inspection,
    answers = [],
    cleanMerge = false,
  }: Edits): Promise<void> {
    const { session, facts, attempt } = this;
    const from = facts.commits.head.sha;
    const message = await commitMessage(subject, summary, this.known);
    const { author, objection } = this.authorship;
    const wanted = { tree, parents: merges ? [from, merges] : [from], message };
    const commit = await makeCommit(session.hosted.clone, author, wanted, session.options.interrupt.stop);
    const candidate: Candidate = {
      from,
      to: commit.sha,
      arm: attempt.arm,
      keys: attempt.keys,
      summary: message.trim(),
      answers,
      cleanMerge,
    };
    const objections = [...(inspection?.objections ?? []), ...(objection ? [objection] : [])];
    if (objections.length > 0)
      session.record({ type: "held", candidate, objections, diff: (await inspection?.diff()) ?? "" });
    else await gateCandidate(session, facts, candidate, { secrets: this.secrets, inspection });
  }
}

/** Runs the checks on a candidate and records it as ready to push, or throws `TryFailed`. */
export async function gateCandidate(
  session: Session,
  { seen, checks }: FactsInHand,
  candidate: Candidate,
  made: { secrets: string[]; inspection?: Inspection } = { secrets: [] },
): Promise<void> {
  const failure = await passGate(
    session.hosted,
    candidate.to,
    { kind: seen.gate, checks },
    { ...session.options, ...made },
  );
  if (failure) throw new TryFailed(failure.reason, failure.feedback, { byChecks: true });
  session.record({ type: "prepared", candidate, gated: seen.gate !== "none" });
}
