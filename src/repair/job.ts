import * as v from "valibot";
import type { Question } from "../agent/agent.ts";
import { assemble, instructions, quotedForPrompt, section } from "../agent/prompt.ts";
import type { Clone, Commit } from "../git/clone.ts";
import { DroverError } from "../system/errors.ts";

/** This try came to nothing. The next starts from the same head, and is told `feedback`. */
export class TryFailed extends Error {
  constructor(
    reason: string,
    readonly feedback: string = reason,
    readonly why: { gaveUp?: boolean; byChecks?: boolean; commit?: string } = {},
  ) {
    super(reason);
  }
}

export class AgentUnreachable extends DroverError {}

export const outcomeSchema = v.object({ outcome: v.picklist(["done", "gave_up"]), summary: v.string() });

export interface RemarkToAnswer {
  id: string;
  key: string;
  path?: string;
  line?: number | null;
  comments: { author: string; body: string }[];
}

export interface FailedCheck {
  name: string;
  step?: string;
  excerpt: string;
  signature: { title: string };
}

export interface MergeProblem {
  type: "merge-base";
  /** The last try merged cleanly enough and then failed its checks. */
  failedChecks: boolean;
  /** The heads with which its parents have landed in the base. */
  landedHeads?: string[];
  /** The commits that it was built on, where a parent has since been rewritten. */
  rewrittenHeads?: string[];
  /** The commit whose `.gitattributes` count: the base, or in a stack the root's tip. */
  attributesOf: string;
}

export type RepairProblem =
  | { type: "fix"; failures: FailedCheck[]; findings: object[] }
  | { type: "address"; remarks: RemarkToAnswer[] }
  | MergeProblem;

/** One try at one problem of a pull request. */
export interface RepairJob {
  pull: { number: number; title: string; branch: string; baseBranch: string };
  head: Commit;
  base: Commit;
  problem: RepairProblem;
  /** Why the last try was not pushed. */
  feedback?: string;
}

/** A workspace, as a repair uses it. Each call starts from a commit, and gives back a tree. */
export interface RepairTools {
  clone: Clone;
  /** The agent, with the dependencies installed. Throws unless it answers. */
  edit<Answer>(start: Commit, question: Question<Answer>): Promise<{ answer: Answer; tree: string }>;
  /** A package manager, of whose changes only those to `paths` are taken. It gives no tree if it fails. */
  run(start: Commit, tool: ToolCall, paths: string[]): Promise<{ tree?: string; output: string }>;
}

export interface ToolCall {
  command: string[];
  folder: string;
  env: Record<string, string>;
}

/** The agent's answer to one remark. */
export interface Answered {
  key: string;
  decision: "fixed" | "disagree" | "noted";
  reply: string;
}

export interface Edits {
  tree: string;
  /** A second parent. */
  merges?: string;
  subject: string;
  summary: string;
  /** The trees before and after each turn of the agent, for the guards. */
  turns: [from: string, to: string][];
  /** Reasons to hold it that the guards cannot see. */
  objections?: string[];
  /** What a merge lacks of either side, and the tree with those files as they were. */
  losses?: { reasons: string[]; before: string };
  cleanMerge?: boolean;
}

/** What came of a try. Its texts may still hold secrets. */
export interface Repaired {
  edits?: Edits;
  /** With edits, they become true once those are pushed. */
  answers?: Answered[];
  /** What is wrong with a try that has answers all the same. */
  shortfall?: string;
}

/** Lets the agent work on `start`. `situation` is the part of the prompt that is particular to the problem. */
export function askToEdit<Answer>(
  { pull, head, base, feedback }: RepairJob,
  tools: RepairTools,
  start: Commit,
  { situation, ...question }: Omit<Question<Answer>, "prompt" | "input"> & { situation: string; input: object },
): Promise<{ answer: Answer; tree: string }> {
  const prompt = assemble(
    instructions(question.role),
    instructions("repairing"),
    section("The pull request", quotedForPrompt("title", `${pull.title}\n(into ${pull.baseBranch})`)),
    situation,
    section("Why the last try was not pushed; its changes are gone", feedback && quotedForPrompt("feedback", feedback)),
  );
  const input = { pr: pull.number, sha: head.sha, base: base.sha, feedback, ...question.input };
  return tools.edit(start, { ...question, prompt, input });
}
