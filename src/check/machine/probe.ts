// Asks programs for their versions, and remembers the answers while they hold.
import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Tree, TreeEntry } from "../../git/tree.ts";
import { checkoutsDir } from "../../run/workspace.ts";
import { capture, type Env } from "../../system/exec.ts";
import { readCached, remove, writeText } from "../../system/files.ts";
import { digest } from "../../system/hash.ts";
import { cacheDir, isInside } from "../../system/paths.ts";
import { startOf } from "../../system/user-paths.ts";
import { fileIdentity, selectionIdentity } from "./identity.ts";
import { versionIn } from "./versions.ts";

const MOST_REMEMBERED = 300;
/** A shim may download its toolchain first. */
const LIMIT_MS = 300_000;

const QUESTIONS: Record<string, string[][]> = {
  go: [["go", "version"]],
  java: [["java", "-version"]],
  rust: [["rustc", "--version"]],
  python: [
    ["python3", "--version"],
    ["python", "--version"],
  ],
};

/** By these, shims and the tools that switch by themselves choose a version in a checkout. */
export const SELECTING_FILES: string[] = [
  ...[".tool-versions", "mise.toml", ".mise.toml", "package.json", "go.mod", "rust-toolchain", "rust-toolchain.toml"],
  ...[".nvmrc", ".node-version", ".python-version", ".ruby-version", ".java-version", ".go-version"],
];

export interface Machine {
  tree: Tree;
  env: Env;
  signal: AbortSignal;
  /** Puts a command in the sandbox, for a config that is a stranger's. It can also read what is `shown`. */
  confine?(command: string[], shown?: string[]): string[];
}

const memoryFile = (): string => join(cacheDir(), "tools.json");

export function recallTool<T>(key: string): T | undefined {
  return readCached<Record<string, T>>(memoryFile())?.[key];
}

export function rememberTool(key: string, value: unknown): void {
  const others = Object.entries(readCached<object>(memoryFile()) ?? {}).filter(([other]) => other !== key);
  writeText(memoryFile(), JSON.stringify(Object.fromEntries([...others, [key, value]].slice(-MOST_REMEMBERED))));
}

/** The command that tells a tool's version, with the program's full path. */
export function questionFor(tool: string, env: Env): string[] | undefined {
  // A relative folder would be the user's own, and a checkout still holds the last run's files.
  const folders = (env.PATH ?? "")
    .split(":")
    .filter((folder) => folder.startsWith("/") && !isInside(folder, checkoutsDir()));
  for (const [name = "", ...args] of Object.hasOwn(QUESTIONS, tool) ? (QUESTIONS[tool] ?? []) : [[tool, "--version"]]) {
    const program = name.includes("/") ? null : Bun.which(name, { PATH: folders.join(":") });
    if (program) return [program, ...args];
  }
  return undefined;
}

/** A script of the user's own could run anything, whereas a binary, a package's program or a known shim can't. */
function isPredictable(program: string): boolean {
  return /\/(shims|node_modules)\//.test(`${program} ${realpathSync(program)}`) || !startOf(program).startsWith("#!");
}

/** Asks in a folder that has the commit's pin files, so that the answer is the one that its checkout would get. */
export class Prober {
  constructor(
    private readonly machine: Machine,
    private readonly files: Map<string, TreeEntry>,
  ) {}

  /** `changes` apply to the environment. With `settled`, they alone decide the answer. */
  async versionOf(tool: string, changes: Env = {}, settled: boolean = false): Promise<string | undefined> {
    const env = { ...this.machine.env, ...changes };
    const question = questionFor(tool, env);
    const program = question?.[0];
    if (!question || !program) return undefined;
    const { PATH: _, ...variables } = changes;
    const pins = this.pinFiles().map(([path, { oid }]) => `${path} ${oid}`);
    const confined = Boolean(this.machine.confine);
    const identity = [realpathSync(program), fileIdentity(program), selectionIdentity(env)];
    const key = digest(tool, identity, variables, pins, confined);
    const known = recallTool<string>(key);
    if (known) return known;
    const version = await this.ask(tool, question, env);
    if (version && (settled || isPredictable(program))) rememberTool(key, version);
    return version;
  }

  private pinFiles(): [string, TreeEntry][] {
    const trusted = this.machine.env.MISE_TRUSTED_CONFIG_PATHS?.includes(checkoutsDir());
    return [...this.files].filter(
      ([path]) => SELECTING_FILES.includes(path) && (trusted || !path.endsWith("mise.toml")),
    );
  }

  private async ask(tool: string, question: string[], env: Env): Promise<string | undefined> {
    const { tree, signal, confine } = this.machine;
    const cwd = mkdtempSync(join(tmpdir(), "drover-tools-"));
    try {
      await Promise.all(
        this.pinFiles().map(async ([path, entry]) => writeText(join(cwd, path), await tree.text(entry))),
      );
      const quiet = { COREPACK_ENABLE_AUTO_PIN: "0", COREPACK_ENABLE_DOWNLOAD_PROMPT: "0" };
      const trust = { MISE_TRUSTED_CONFIG_PATHS: [env.MISE_TRUSTED_CONFIG_PATHS, cwd].filter(Boolean).join(":") };
      const options = {
        cwd,
        env: { ...env, ...quiet, ...trust, PWD: cwd },
        signal,
        timeout: LIMIT_MS,
        maxBuffer: 1 << 20,
      };
      const { exitCode, stdout, stderr } = await capture(confine?.(question, [cwd]) ?? question, options);
      signal.throwIfAborted();
      return exitCode === 0 ? (versionIn(tool, stdout) ?? versionIn(tool, stderr)) : undefined;
    } finally {
      remove(cwd);
    }
  }
}
