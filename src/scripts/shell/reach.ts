import { basename, dirname, join, relative } from "node:path";
import type { RepoFiles } from "../repo-files.ts";
import { placeholder, type ShellTask } from "../shell-task.ts";
import { callsIn, INERT, programOf, variablesIn, type Words, withVariables } from "./commands.ts";
import { MAKEFILES, Makefile } from "./makefile.ts";
import { SCRIPT_RUNNER, scriptsRunBy } from "./package-scripts.ts";
import { isTaskRunner, recipesRunBy } from "./task-runners.ts";
import { CHECKOUT, placesOf, type Traced, trace, traceStep } from "./trace.ts";

/** A command that a step leads to, and the script, target or file that holds it. */
export interface Reached {
  words: Words;
  via?: string;
  asRoot?: boolean;
}

export interface Followed {
  reached: Reached[];
  sources: string[];
  scripts: { text: string; cwd: string; via?: string }[];
}

export type Runnable = Pick<ShellTask, "script" | "cwd" | "env">;

const ROOT = placeholder("worktree");
export const INTERPRETER = /^(\.|source|(ba|z|da)?sh|node|bun|deno|tsx|ts-node|zx|python[\d.]*|ruby|perl|php|pwsh)$/;
const COMMAND_IN_CODE =
  /\b(npm|pnpm|yarn|npx|bun|deno|cargo|poetry|uv|twine|gem|git|gh|docker|kubectl|helm|terraform|aws|gcloud|bash|sh|sudo|apt-get)[ \t]+[\w./-]+.*|\b(make\s+[\w-]+\s*$|pytest\b|gh-pages|semantic-release|goreleaser)/gm;

/** Whether a program's arguments may name a script, a target or a file to follow. */
function leadsOn(program: string): boolean {
  return [SCRIPT_RUNNER, /^(g?make|just)$/, INTERPRETER].some((kind) => kind.test(program)) || isTaskRunner(program);
}

/** Follows a step through package scripts, Make and just targets, and the repository's own scripts. */
class Follower {
  readonly reached: Reached[] = [];
  /** The text of the programs in other languages that it runs. */
  readonly sources: string[] = [];
  /** The shell text that it runs, each with the folder that it starts in. */
  readonly scripts: Followed["scripts"] = [];
  private readonly seen = new Set<string>();
  private readonly makefiles = new Map<string, Makefile>();

  constructor(
    private readonly files: RepoFiles,
    private readonly env: Record<string, string>,
  ) {}

  script(text: string, cwd: string, via?: string): void {
    if (this.commands(text, cwd, via)) this.scripts.push({ text, cwd, via });
  }

  /** Whether the text was new. */
  private commands(text: string, cwd: string, via?: string): boolean {
    if (!this.isNew(cwd, text)) return false;
    const variables = variablesIn(text, this.env);
    const piped = /\|\s*(ba)?sh\b/.test(text) ? text.replace(/\b(echo|printf)\s/g, "") : text;
    // A `cd` may be in a subshell or a branch, so every folder that the script has been in stays possible.
    const folders = new Set([cwd]);
    const filled = withVariables(piped, { GITHUB_WORKSPACE: ROOT, ...this.env }).replaceAll(
      ROOT,
      relative(cwd, ".") || ".",
    );
    for (const { words, asRoot } of callsIn(filled.replace(/\$\(pwd\)|`pwd`/g, "$$PWD"))) {
      this.reached.push({ words, via, asRoot });
      const [program, target = "."] = words;
      if (program === "cd" || program === "pushd")
        for (const at of [...folders].slice(-8)) folders.add(join(at, target));
      else if (!INERT.test(programOf(words))) for (const folder of folders) this.command(words, folder, variables);
    }
    return true;
  }

  private isNew(...key: string[]): boolean {
    return this.seen.size < this.seen.add(key.join("\0")).size;
  }

  private command(words: Words, cwd: string, variables: Map<string, string>): void {
    for (const [at, word] of words.entries()) {
      const program = programOf([word]);
      // A copy of the rest for every word would take the square of a long command's length.
      const args = leadsOn(program) ? words.slice(at + 1) : [];
      if (SCRIPT_RUNNER.test(program)) {
        for (const { name, text, folder } of scriptsRunBy(this.files, [program, ...args], cwd)) {
          this.script(text, folder, `the script "${name}"`);
        }
      }
      if (/^g?make$/.test(program)) this.make(args, cwd, MAKEFILES, variables);
      if (program === "just") this.make(args, cwd, ["justfile", "Justfile", ".justfile"], variables);
      // In `go build ./cmd/task` it is a folder, which is not run.
      if (at === 0 || !word.includes("/") || words[1] === "run") {
        for (const { text, folder, via, isCode } of recipesRunBy(this.files, [program, ...args], cwd, this.env)) {
          if (isCode) this.code(text, via, folder);
          else this.script(text, folder, via);
        }
      }
      if ((at === 0 && word.includes("/")) || word.startsWith("./")) this.file(word, cwd);
      if (INTERPRETER.test(program)) this.file(args.find((arg) => !/^(-|run$)/.test(arg)) ?? "", cwd);
    }
  }

  private make(args: Words, cwd: string, names: readonly string[], env: Map<string, string>): void {
    const option = (flag: RegExp): string | undefined => flag.exec(` ${args.join(" ")}`)?.[1];
    const folder = join(cwd, option(/ (?:-C ?|--directory[= ])(\S+)/) ?? ".");
    const named = option(/ (?:-f ?|--(?:make|just)?file[= ])(\S+)/);
    const path = this.files.first(folder, ...(named ? [named] : names));
    if (!path) return;
    const overrides = new Map(
      args.flatMap((arg) => (/^\w+=/.test(arg) ? [arg.split(/=(.*)/, 2) as [string, string]] : [])),
    );
    const call = [path, ...overrides, ...env].join(" ");
    const makefile = this.makefiles.get(call) ?? new Makefile(this.files, path, { overrides, env });
    this.makefiles.set(call, makefile);
    const goals = args.filter((arg, at) => !/^-|=|^\d+$|^\$/.test(arg) && !/^-[Cf]$/.test(args[at - 1] ?? ""));
    const pending = goals.length > 0 ? goals : [makefile.defaultGoal ?? ""];
    for (const target of pending) {
      if (!this.isNew(call, target)) continue;
      this.script(makefile.recipeOf(target), folder, `the target "${target}"`);
      pending.push(...makefile.prerequisitesOf(target));
    }
  }

  private file(word: string, cwd: string): void {
    if (!word || /^(gradlew|mvnw|configure)$/.test(basename(word))) return;
    const endings = ["", ".js", ".ts", ".py"].map((ending) => word + ending);
    const exact = this.files.first(cwd, ...endings, `${word.replaceAll(".", "/")}.py`);
    // In "$(dirname "$0")/ship.sh" only the name is known.
    const paths = exact ? [exact] : /^[/$].*\.\w+$/.test(word) ? this.files.named(basename(word)) : [];
    for (const path of paths.filter((one) => this.isNew("file", one))) {
      const text = this.files.text(path);
      const isShell =
        /^#!.*\b(ba|z|da)?sh\b/.test(text) || (!text.startsWith("#!") && /\.(ba)?sh$|^[a-z][^.]*$/.test(path));
      const interpreter = /^#! *\S*\/(?:env +(?:-S +)?)?(\w+)/.exec(text)?.[1];
      if (interpreter) this.reached.push({ words: [interpreter, path], via: path });
      if (isShell) {
        this.script(text, cwd, path);
        this.commands(text, dirname(path), path);
      } else this.code(text, path, cwd);
    }
  }

  /** In other languages, looks for what reads like a command line once quotes and commas are gone. */
  private code(text: string, path: string, cwd: string): void {
    this.sources.push(text);
    const bare = text.replace(/^[^\S\r\n]*(#|\/\/|\*).*$/gm, "").replace(/[[,]\s*\n/g, " ");
    const lines = bare.replace(/["'`,[\]();]/g, " ").match(COMMAND_IN_CODE) ?? [];
    this.commands(lines.join("\n"), cwd, path);
    for (const [, named = ""] of bare.matchAll(/["'](\.\.?\/[\w./-]+)["']/g)) {
      for (const folder of [dirname(path), cwd]) if (!/\.(json|md|txt)$/.test(named)) this.file(named, folder);
    }
  }
}

/** All that a step leads to. One that starts outside the checkout is followed as if from its root. */
export function follow(files: RepoFiles, { script, cwd, env }: Runnable): Followed {
  const follower = new Follower(files, env);
  const folder = join(cwd.replace(ROOT, "."), ".");
  follower.script(script, /^(\.\.(\/|$)|[/$])/.test(folder) ? "." : folder);
  return follower;
}

/** The commands of each shell text that a step leads to. */
export function tracesOf(files: RepoFiles, task: Runnable): { commands: Traced[]; via?: string }[] {
  const handed = Object.fromEntries(variablesIn(task.script, task.env));
  return follow(files, task).scripts.map(({ text, cwd, via }) => {
    if (!via) return { commands: traceStep(task) };
    const [start = CHECKOUT] = placesOf(cwd, task.env);
    return { commands: trace(text, start, handed, files.has(via) ? join(CHECKOUT, via) : undefined), via };
  });
}

export function reach(files: RepoFiles, task: Runnable): Reached[] {
  return follow(files, task).reached;
}
