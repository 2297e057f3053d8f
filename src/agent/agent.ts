import type { GenericSchema } from "valibot";
import type { AgentKind } from "../config/agent-settings.ts";
import type { Holder } from "../config/mask.ts";

export type Role =
  "review" | "security" | "maintenance" | "verify" | "skip" | "fix" | "conflicts" | "comments" | "plan" | "implement";

export interface Limits {
  timeoutMs: number;
  budgetUsd: number;
}

export interface AgentJob<Answer> {
  role: Role;
  prompt: string;
  /** The job's facts, which a `command` agent gets as JSON. */
  input: unknown;
  schema: GenericSchema<unknown, Answer>;
  worktree: string;
  /** With `write` it may edit the worktree, but not its `.git`, and run commands in its sandbox. */
  access: "read" | "write";
  /** Folders outside the worktree that it needs to read, such as the git objects that the checkout borrows. */
  readable: string[];
  /** Paths to hide besides the user's credentials and drover's store, such as the user's own clone. */
  hidden: string[];
  /** Where the checkout's install left its package caches, as given to `confinedEnvironment`. A write job shares them. */
  caches?: string;
  /** Spares the values that the checkout holds anyway when the prompt and the input are masked. */
  holder?: Holder;
  limits: Limits;
  /** What such a job has cost with this agent before, if that is known. */
  usualUsd?: number;
  /** Told again and again what the job has cost so far. The reply's figure is the last word, and may be lower. */
  onUsage?(usage: Usage): void;
  logPath: string;
  /** An environment variable that every process of the job gets, so that it is found if drover is killed. */
  marker: string;
  signal: AbortSignal;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  costUsd: number;
  /** The agent worked and named no cost, so `costUsd` leaves that work out. */
  costUnknown?: true;
}

export type AgentFailure =
  /** The program or its sandbox is missing; no other job would fare better. */
  | "unavailable"
  /** The provider refused the login, or is down or rate-limited. */
  | "provider"
  | "timeout"
  | "budget"
  | "no-answer"
  | "interrupted";

export type AgentReply<Answer> = {
  /** Of all tries. */
  usage: Usage;
  /** Names the conversation, where the agent keeps one. */
  session?: string;
} & ({ ok: true; answer: Answer } | { ok: false; failure: AgentFailure; message: string });

export interface AgentIdentity {
  kind: AgentKind;
  /** A provider's name, or `own login`. */
  provider: string;
  model: string;
  /** Who pays, in words that hold no secret: "DEEPSEEK_API_KEY from .env", "your Claude login". */
  billed: string;
  /** Changes with anything that could change its answers: kind, endpoint, model, command. */
  fingerprint: string;
}

export interface Agent {
  readonly identity: AgentIdentity;
  /** The keys that it was given, so that they can be kept out of what is published. */
  readonly secrets: string[];
  /** Nothing, if its program is installed. */
  whyMissing(): string | undefined;
  /** Never throws for the agent's sake. An answer that is missing or invalid gets one more try. */
  run<Answer>(job: AgentJob<Answer>): Promise<AgentReply<Answer>>;
}

export type Question<Answer> = Pick<AgentJob<Answer>, "role" | "prompt" | "input" | "schema">;
