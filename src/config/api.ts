// The types that a repository's config is written against. They need no other package's types.

/** A program and its arguments. No shell is involved. */
export type Command = readonly string[];

export interface ExecOptions {
  /** Relative to the worktree. */
  cwd?: string;
  env?: Record<string, string | undefined>;
}

export interface CaptureResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** Bun Shell, fully typed where `@types/bun` is installed. */
export type Shell = typeof globalThis extends { Bun: { $: infer BunShell } }
  ? BunShell
  : (strings: TemplateStringsArray, ...values: unknown[]) => Promise<unknown> & { text(): Promise<string> };

export interface Context {
  readonly sha: string;
  /** The checkout of the commit, where commands run. */
  readonly worktree: string;
  /** Kept between runs, for build caches. `--clean` empties it. No other run uses it at the same time. */
  readonly cacheDir: string;
  /** Kept between runs and shared by all runs of this clone. `--clean` leaves it. */
  readonly stateDir: string;
  /** Which of the clone's checkouts this run has: 0, unless other runs are under way. */
  readonly slot: number;
  /** Extra environment for every later command. */
  env: Record<string, string | undefined>;
  /** Aborted when this check is cancelled, times out or is interrupted. */
  readonly signal: AbortSignal;
  /** Bun Shell in the worktree, with `env` applied. */
  readonly $: Shell;
  log(message: string): void;
  /** Runs a command with its output in the log, and throws if it exits non-zero. */
  exec(command: Command, options?: ExecOptions): Promise<void>;
  /** Runs a command without logging. It never throws and ignores interruption. An unstartable command gives 127. */
  capture(command: Command, options?: ExecOptions): Promise<CaptureResult>;
}

type MaybePromise<T> = T | Promise<T>;

/** Values for environment variables. Each may hold placeholders such as `${{ worktree }}`. */
export type Variables = Readonly<Record<string, string>>;

/** By program: a version such as `"22"`, a range, `"*"`, or the path of the file that pins it. */
export type Tools = Readonly<Record<string, string>>;

/** A server that checks need. It ends with the run. */
export interface Service {
  /** Stays in the foreground. `${{ port }}` is the port to listen on. */
  run: Command;
  /** Tried until it succeeds. Without it, the service is ready once its port takes a connection. */
  ready?: Command;
  /** Run as the service is ended, for one that outlives its command, as a container does. */
  stop?: Command;
  /** For checks that know only one port. Otherwise a free one is chosen. */
  port?: number;
  variables?: Variables;
  /** How long it may take to become ready; two minutes by default. */
  timeout?: number | string;
}

/** Checks that have a checkout of their own, which no other check sees. */
export interface Job {
  /** Its checks may change tracked files. */
  rewrites?: boolean;
  /** Gitignore patterns of untracked files that survive between runs, besides `worktree.keep`. */
  keep?: readonly string[];
  variables?: Variables;
  tools?: Tools;
  services?: readonly string[];
  ignore?: readonly string[];
  runs_on?: readonly string[];
}

export interface Check {
  name: string;
  /** A command, or a function that fails by throwing. */
  run: Command | ((ctx: Context) => unknown);
  /** The job that it is part of. */
  job?: string;
  /** Lets later checks use what it writes to `$GITHUB_OUTPUT`, as `${{ outputs.ID.NAME }}`. */
  id?: string;
  /** Where its command runs; relative to the checkout. */
  cwd?: string;
  variables?: Variables;
  /** The names of the services that it uses. */
  services?: readonly string[];
  /** The labels that a machine needs for it, such as `"darwin"`. Where this one lacks any, a worker of the pool runs it. */
  runs_on?: readonly string[];
  /** Returns a reason to skip the check, or nothing to run it. */
  skip?: (ctx: Context) => unknown;
  /** The checks to wait for. Without it, the check waits for all that come before it. */
  needs?: readonly string[];
  /** Checks that have to end first, though it uses nothing of theirs. They are not in its key. */
  after?: readonly string[];
  /** Milliseconds, or a duration such as `"90s"` or `"10m"`. */
  timeout?: number | string;
  /**
   * What the result depends on, so that a pass on the same content is reused: globs of tracked files, `"auto"` to have
   * drover work them out, or `"install"` for a package manager's install.
   */
  inputs?: readonly string[] | "auto" | "install";
  /** With `inputs: "auto"`, globs of files whose content is irrelevant unless the check is seen to open them. */
  ignore?: readonly string[];
  /** Untracked paths that later checks need from this one. `[]` says that there are none, `"auto"` all that it adds. */
  outputs?: readonly string[] | "auto";
  /** Environment variables whose values the result depends on. */
  env?: readonly string[];
  /** Anything else that the result depends on, such as tool versions. It runs after the setups, before any check. */
  key?: (ctx: Context) => unknown;
}

/** A check that runs shell text, with `bash -e`. */
export interface ScriptCheck extends Omit<Check, "run"> {
  script: string;
}

export type Teardown = () => unknown;
// biome-ignore lint/suspicious/noConfusingVoidType: a setup with no return statement must fit
export type Setup = (ctx: Context) => MaybePromise<Teardown | undefined | void>;

export interface ReviewPolicy {
  /** From 0 to 100; 30 by default. A major finding that scores under it does not block, and lesser ones are folded. */
  cutoff?: number;
  /** Given to the judges when a changed file matches. */
  instructions?: readonly { paths: readonly string[]; text: string }[];
  /** For `--dynamic-skip`: a judge is never skipped when it is `always` on, or when a file in its `paths` changed. */
  judges?: Partial<Record<"review" | "security" | "maintenance", { always?: boolean; paths?: readonly string[] }>>;
}

export interface BabysitPolicy {
  /** Globs of paths that an agent's change may not touch without the user, besides the built-in ones. */
  protected?: readonly string[];
  /** The review bots whose comments are acted on, in place of the default list. */
  bots?: readonly string[];
  /** A pull request with this label is left alone. */
  label?: string;
  /** The most lines and files that one repair may change without the user. */
  maxLines?: number;
  maxFiles?: number;
  /** Tries for one failure, and rounds for one push of the user's. */
  tries?: number;
  rounds?: number;
}

/** The messages of drover's commits. Without a template, they follow those of the branch and of the base. */
export interface CommitPolicy {
  /** May hold `{subject}`, `{Subject}`, `{summary}`, `{type}` and `{ticket}`. */
  template?: string;
  /** The same, for a merge of the base. */
  mergeTemplate?: string;
  /** `false` leaves out the `commit-msg` hook. */
  hook?: boolean;
}

/** The parts of a config that are read from the base branch, so that a change cannot set its own rules. */
export interface Policy {
  review?: ReviewPolicy;
  babysit?: BabysitPolicy;
  commit?: CommitPolicy;
  /** How `drover merge` merges where the forge allows several ways. */
  merge?: { method?: "merge" | "squash" | "rebase" };
}

export interface Config extends Policy {
  checks: readonly (Check | ScriptCheck)[];
  /** The status's name; `Validate (local)` by default. */
  context?: string;
  /** Keeps one comment on the pull request with each check's result, which the status links to. */
  report?: boolean;
  /** Commands get a scratch home, a scratch prefix for global installs, and the variables of a CI runner. */
  scratch?: boolean;
  variables?: Variables;
  tools?: Tools;
  ignore?: readonly string[];
  jobs?: Readonly<Record<string, Job>>;
  services?: Readonly<Record<string, Service>>;
  /** Lets each commit's scripts decide which checks run side by side, and in which parts. */
  split?: boolean;
  setup?: readonly Setup[];
  worktree?: {
    /** Gitignore patterns of untracked files that survive between runs. */
    keep?: readonly string[];
  };
}

export interface WaitOptions {
  timeout?: number;
  interval?: number;
  signal?: AbortSignal;
  description?: string;
}

export interface SimulatorOptions {
  name: string;
  deviceType: string;
  runtime: string;
}

export interface XcodeOptions {
  version?: string;
  developerDir?: string;
  simulator?: SimulatorOptions;
}

export interface BuildOptions {
  name?: string;
  workspace: string;
  scheme: string;
  testPlan?: string;
  destination?: string;
  flags?: readonly string[];
}

export interface TestOptions {
  name?: string;
  destination?: string;
  parallel?: boolean;
  collectDiagnostics?: boolean;
  flags?: readonly string[];
}

export interface Xcode {
  setup: Setup;
  /** `id=<udid>` of this run's simulator. It throws before `setup` has run. */
  readonly destination: string;
  derivedData(ctx: Context): string;
  build(options: BuildOptions): Check;
  buildForTesting(options: BuildOptions): Check;
  testWithoutBuilding(options?: TestOptions): Check;
}

export interface Kit {
  xcode(options?: XcodeOptions): Xcode;
  waitFor<T>(condition: () => MaybePromise<T>, options?: WaitOptions): Promise<NonNullable<Exclude<T, false>>>;
}

export type ConfigFunction = (kit: Kit) => MaybePromise<Config>;
export type ConfigExport = Config | ConfigFunction;

export type Outcome = "passed" | "failed" | "skipped" | "reused" | "cancelled";

export interface CheckResult {
  name: string;
  outcome: Outcome;
  /** How long after the first check it began. */
  startedMs?: number;
  durationMs: number;
  /** Why it failed, was skipped or was cancelled. */
  reason?: string;
  /** For a reused check, how long it took when it passed. */
  savedMs?: number;
  /** The key of the pass that it made, or that was reused. */
  key?: string;
  /** The tracked files that it changed, in a job that may. */
  rewrote?: string[];
  /** Tracked files outside its written `inputs` that it opened, and that count from now on. */
  alsoRead?: string[];
  /** The pool's worker that ran it, or whose pass was reused, with the tools that it had. */
  worker?: { name: string; tools: ToolResult[] };
}

/** A tool that a config names, as this machine has it. */
export interface ToolResult {
  name: string;
  /** What the repository asks for. */
  wanted: string;
  /** What ran; nothing when the machine has no such tool. */
  version?: string;
  matches: boolean;
}

export interface RunResult {
  sha: string;
  context: string;
  state: "success" | "failure" | "error";
  description: string;
  /** What went wrong outside any check, such as a mistake in the config. */
  problem?: string;
  /** Which teardowns did not run to their end, and why. */
  lostTeardowns?: string;
  finishedAt: string;
  durationMs: number;
  checks: CheckResult[];
  tools?: ToolResult[];
  /** It is of a working tree, and `sha` may be a commit that only drover has. It is no verdict on any commit. */
  dirty?: true;
  /** Only these checks were asked for. It is no verdict on the commit. */
  only?: string[];
  /** A coding agent asked for it, so it does not show that the user trusts the commit. */
  forAgent?: true;
  /** After a failure in the sandbox: what the same checks did there on a commit that should pass. */
  control?: {
    sha: string;
    /** `base`: it fails outside the sandbox too. `unclear`: it fails inside, and nothing shows why. */
    cause: "commit" | "base" | "unclear" | "sandbox";
    /** Those of the failed checks that it fails too. */
    failed: string[];
    /** Stands for what the sandbox was given. */
    grants: string;
  };
}
