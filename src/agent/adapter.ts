import type { JsonSchema } from "@valibot/to-json-schema";
import type { AgentSettings, Prices } from "../config/agent-settings.ts";
import type { Settings } from "../config/settings.ts";
import type { Env } from "../system/exec.ts";
import { physical } from "../system/files.ts";
import { confinedEnvironment, type PathRules } from "../system/sandbox/sandbox.ts";
import type { Account } from "./account.ts";
import type { AgentFailure, AgentJob, Usage } from "./agent.ts";

/** What the user chose. */
export interface AgentSetup {
  settings: Settings;
  agent: AgentSettings;
  account: Account | undefined;
  model: string | undefined;
  cheapModel: string | undefined;
  prices: Prices | undefined;
}

/** One try at a job. */
export interface AgentAttempt extends AgentJob<unknown> {
  /** The adapter's program, as an absolute path. */
  program: string;
  jsonSchema: JsonSchema;
  /** An empty folder that lasts for this try. */
  scratch: string;
}

export interface Exit {
  /** None when drover ended it. */
  code: number | undefined;
  /** The end of its stderr. */
  stderr: string;
}

export interface FailedAttempt {
  failure: AgentFailure;
  message: string;
}

/** Follows one run of a program through its stdout. */
export interface Transcript {
  read(text: string): void;
  /** Whether it has said its last word, even if it is still running. */
  finished(): boolean;
  /** So far. */
  usage(): Usage;
  readonly session?: string;
  /** The program stops at the money cap by itself, on better figures than `usage` has meanwhile. */
  readonly capsItself?: boolean;
  /** The text that should hold the answer. */
  outcome(exit: Exit): { text: string } | FailedAttempt;
}

/** drover's side of a talk with a program. Its transcript hears the other side. */
export interface Dialogue extends AsyncDisposable {
  /** Resolves when all is said. `markers` go to every process that it starts on the program's behalf. */
  hold(stdin: Bun.FileSink, markers: Env): Promise<void>;
  /** Asks the program to stop, and gives it a moment. Never throws. */
  cancel(): Promise<void>;
  /** What is new for the log, which gets this in place of stdout. */
  takeLog(): string;
}

export interface Launch {
  argv: string[];
  env: Env;
  transcript: Transcript;
  /** Without one, the prompt goes to stdin. */
  dialogue?: Dialogue;
}

export interface Resume {
  argv: string[];
  env: Env;
}

/** What differs between the agent programs. */
export interface Adapter {
  /** A name on the PATH, or a path. */
  program: string;
  /** What to do when it is missing. */
  install: string;
  model: string | undefined;
  /** Who pays when there is no provider. */
  ownLogin: string;
  /** What else decides its answers. */
  variant: unknown;
  secrets: string[];
  /** Throws when the program cannot run here. */
  launch(attempt: AgentAttempt): Launch;
  /** Starts it as for a job and asks it nothing. Says what went wrong, if anything did. */
  tryOut?(program: string, timeoutMs: number): Promise<string | undefined>;
  /** The arguments and environment that continue a conversation in the user's terminal. */
  resume?(session: string, worktree: string): Resume;
}

export function keepsConversation(job: AgentJob<unknown>): boolean {
  return job.access === "write" || job.role === "plan";
}

export function policyOf({ access, worktree, readable, hidden, caches, scratch }: AgentAttempt): PathRules {
  if (access === "read") return { writable: [scratch], readable: [worktree, ...readable], hidden };
  return { writable: [scratch, worktree, caches ?? scratch], readable: [`${worktree}/.git`, ...readable], hidden };
}

/** Where the attempt's commands have their home and caches. */
export function toolsDirOf({ access, caches, scratch }: AgentAttempt): string {
  return (access === "write" && caches) || scratch;
}

/** For an agent's own sandbox, which keeps no link in a hidden folder. Call it before the policy is applied. */
export function commandsEnvironment(attempt: AgentAttempt): Env {
  const withoutLinks = (list: string): string => list.replace(/(?<=^|:)\/(?!\/)[^:]*/g, (path) => physical(path));
  const variables = Object.entries(confinedEnvironment(toolsDirOf(attempt)));
  const namesFolders = (name: string): boolean => /^(PATH$|.*(ROOT|_DIR|_HOME)$)/.test(name);
  return Object.fromEntries(
    variables.map(([name, value = ""]) => [name, namesFolders(name) ? withoutLinks(value) : value]),
  );
}

export function exitMessage({ code, stderr }: Exit): string {
  const lastLines = stderr.trim().split("\n").slice(-3).join("\n");
  return `it exited with code ${code}${lastLines && `: ${lastLines}`}`;
}
