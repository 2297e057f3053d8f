import { DroverError } from "../system/errors.ts";
import { type Captured, type CaptureOptions, capture, type Env, NOT_STARTED } from "../system/exec.ts";
import { isForAgent } from "../system/for-agent.ts";

// Git exports these to its hooks. Inherited, they would aim every git command at the user's repository.
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|GRAFT_FILE|SHALLOW_FILE|REPLACE_REF_BASE|CONFIG)$/;

export function withoutVariables(env: Env, names: RegExp): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));
}

export function outsideAnyRepository(env: Env = process.env): Env {
  return withoutVariables(env, REPOSITORY_VARIABLES);
}

/** For running in a git folder. With `safe.bareRepository = explicit`, git uses one only if it is named. */
export function inGitFolder(gitDir: string, env: Env = outsideAnyRepository()): Env {
  return { ...env, GIT_DIR: gitDir };
}

/** Git settings as environment variables, which keeps them out of files and argument lists. A list repeats its key. */
export function configEnvironment(settings: Record<string, string | string[]>, onTopOf: Env = {}): Env {
  const first = Number(onTopOf.GIT_CONFIG_COUNT ?? 0);
  const pairs = Object.entries(settings).flatMap(([key, values]) => [values].flat().map((value) => ({ key, value })));
  const variables = pairs.flatMap(({ key, value }, index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...onTopOf, ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(first + pairs.length) };
}

/** For `diff-tree`, which would read the whole index and use none of it. */
export const WITHOUT_INDEX: RunOptions = { env: { GIT_INDEX_FILE: "" } };

export class GitError extends DroverError {}

export type RunOptions = Omit<CaptureOptions, "cwd">;

/** Whether it is an object's whole id, and so can never come to mean anything else. */
export function isObjectId(name: string): boolean {
  return /^[\da-f]{40}([\da-f]{24})?$/.test(name);
}

/** The tree of no files, in the hash of a repository that has this object. */
export function emptyTreeFor(id: string): string {
  return new Bun.CryptoHasher(id.length === 64 ? "sha256" : "sha1").update("tree 0\0").digest("hex");
}

/** A longer answer, such as every file of a large tree, would cost more to hold than to ask for again. */
const MOST_RECALLED = 1 << 16;

/** Runs git in one folder with one environment. */
export class Git {
  private readonly answers = new Map<string, Promise<Captured>>();
  private shield: Promise<Env> | undefined;

  constructor(
    readonly cwd: string,
    private readonly env: Env = outsideAnyRepository(),
  ) {}

  with(env: Env): Git {
    return new Git(this.cwd, { ...this.env, ...env });
  }

  /** For commands whose exit code is an answer. */
  async attempt(args: readonly string[], options: RunOptions = {}): Promise<Captured> {
    const env = { ...this.plainEnv, ...(isForAgent() && (await this.shieldOf(args))), ...options.env };
    return capture(["git", ...args], { ...options, cwd: this.cwd, env });
  }

  /** For a question about settings or paths, which starts no program. It sees the clone's own, also in work for an agent. */
  askUnshielded(args: readonly ["config" | "rev-parse", ...string[]]): Promise<Captured> {
    return capture(["git", ...args], { cwd: this.cwd, env: this.plainEnv });
  }

  /** An attempt at a question that `objects` alone settle. Where they are ids, git is not asked what it has answered. */
  async about(objects: string[], args: readonly string[], options: RunOptions = {}): Promise<Captured> {
    if (!objects.every(isObjectId)) return this.attempt(args, options);
    const question = JSON.stringify([args, options.stdin]);
    const asked = this.answers.get(question) ?? this.attempt(args, options);
    this.answers.set(question, asked);
    const answer = await asked;
    // What is missing may yet be fetched.
    if (answer.exitCode !== 0 || answer.stdout.length > MOST_RECALLED) this.answers.delete(question);
    return answer;
  }

  /** Returns stdout without its final newline, and throws when git fails. */
  async run(args: readonly string[], options: RunOptions = {}): Promise<string> {
    const result = await this.attempt(args, options);
    options.signal?.throwIfAborted();
    return this.outputOf(args, result);
  }

  /** What `run` makes of an attempt. */
  outputOf(args: readonly string[], { exitCode, stdout, stderr }: Captured): string {
    if (exitCode === NOT_STARTED) throw new GitError(`Could not run git in ${this.cwd}: ${stderr.trim()}`);
    if (exitCode !== 0)
      throw new GitError(`git ${args.find((arg) => /^[a-z-]+$/.test(arg) && arg[0] !== "-")} failed: ${stderr.trim()}`);
    return stdout.replace(/\n$/, "");
  }

  /** Empty when it is not set. Settings that cannot be read throw. */
  setting(key: string): Promise<string> {
    return this.run(["config", "--default=", "--get", key]);
  }

  /** For input or output that may be too large to hold. `ended` throws when git has failed. */
  async stream(
    args: readonly string[],
    stdin: string | ReadableStream<Uint8Array>,
    signal?: AbortSignal,
  ): Promise<{ stdout: ReadableStream<Uint8Array>; ended(): Promise<void> }> {
    const env = { ...this.plainEnv, ...(isForAgent() && (await this.shieldOf(args))) };
    const input = typeof stdin === "string" ? Buffer.from(stdin) : stdin;
    const child = Bun.spawn(["git", ...args], { cwd: this.cwd, env, stdin: input, stderr: "pipe", signal });
    const stderr = child.stderr.text();
    async function ended(): Promise<void> {
      if ((await child.exited) !== 0) throw new GitError(`git ${args[0]} failed: ${(await stderr).trim()}`);
    }
    return { stdout: child.stdout, ended };
  }

  /** For output that is not text. */
  async bytes(args: readonly string[], stdin: string): Promise<Buffer> {
    const { stdout, ended } = await this.stream(args, stdin);
    const bytes = await new Response(stdout).arrayBuffer();
    await ended();
    return Buffer.from(bytes);
  }

  /** For commands given `-z`. */
  async list(args: readonly string[], options: RunOptions = {}): Promise<string[]> {
    return (await this.run(args, options)).split("\0").filter(Boolean);
  }

  private get plainEnv(): Env {
    // A replace ref would let another commit's files stand in for the one that was asked for.
    return { ...this.env, GIT_NO_REPLACE_OBJECTS: "1" };
  }

  private async shieldOf([command]: readonly string[]): Promise<Env> {
    // It reads no repository, and would make its own in the shield.
    if (command === "init") return {};
    this.shield ??= import("./shield.ts").then(({ shieldFor }) => shieldFor(this.cwd, this.env));
    return this.shield;
  }
}
