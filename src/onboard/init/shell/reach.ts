import { basename, dirname, join } from "node:path";
import { LATE, type Task } from "../draft.ts";
import type { RepoFiles } from "../repo-files.ts";
import { commandsIn, programOf, type Words, withVariables } from "./commands.ts";
import { MAKEFILES, Makefile } from "./makefile.ts";
import { SCRIPT_RUNNER, scriptsRunBy } from "./package-scripts.ts";

/** A command that a step leads to, and the script, target or file that holds it. */
export interface Reached {
  words: Words;
  via?: string;
}

/** Programs that never run their arguments, so that `mkdir release` and `pytest deploy` mean nothing. */
export const INERT =
  /^(echo|printf|cd|ls|cat|cp|mv|rm|mkdir|touch|chmod|grep|sed|test|\[\[?|for|case|tar|zip|pytest|jest|vitest|eslint|prettier|ruff|mypy|shellcheck)$/;
const INTERPRETER = /^(\.|source|(ba|z|da)?sh|node|bun|deno|tsx|ts-node|zx|python[\d.]*|ruby|perl|php|pwsh)$/;
const TOOL_FILES = new Map<string, string[]>([
  ["tox", ["tox.ini", "tox.toml"]],
  ["nox", ["noxfile.py"]],
  ["invoke", ["tasks.py"]],
  ["rake", ["Rakefile"]],
  ["task", ["Taskfile.yml", "Taskfile.yaml"]],
  ["mage", ["magefile.go"]],
  ["deno", ["deno.json", "deno.jsonc"]],
  ["composer", ["composer.json"]],
]);
const COMMAND_IN_CODE =
  /\b(npm|pnpm|yarn|npx|bun|deno|cargo|poetry|uv|twine|gem|git|gh|docker|kubectl|helm|terraform|aws|gcloud|bash|sh)\s+[\w./-]+.*|\b(make\s+[\w-]+\s*$|gh-pages|semantic-release|goreleaser)/gm;

/** Follows a step through package scripts, Make and just targets, and the repository's own scripts. */
class Follower {
  readonly reached: Reached[] = [];
  private readonly seen = new Set<string>();
  private readonly makefiles = new Map<string, Makefile>();

  constructor(
    private readonly files: RepoFiles,
    private readonly env: Record<string, string>,
  ) {}

  script(text: string, cwd: string, via?: string): void {
    if (!this.isNew(cwd, text)) return;
    const piped = /\|\s*(ba)?sh\b/.test(text) ? text.replace(/\b(echo|printf)\s/g, "") : text;
    // A `cd` may be in a subshell or a branch, so every folder that the script has been in stays possible.
    const folders = new Set([cwd]);
    for (const words of commandsIn(withVariables(piped, this.env).replaceAll(LATE.worktree, "."))) {
      this.reached.push({ words, via });
      const [program, target = "."] = words;
      if (program === "cd" || program === "pushd")
        for (const at of [...folders].slice(-8)) folders.add(join(at, target));
      else if (!INERT.test(programOf(words))) for (const folder of folders) this.command(words, folder);
    }
  }

  private isNew(...key: string[]): boolean {
    return this.seen.size < this.seen.add(key.join("\0")).size;
  }

  private command(words: Words, cwd: string): void {
    for (const at of words.keys()) {
      const rest = words.slice(at);
      const [program, args] = [programOf(rest), rest.slice(1)];
      if (SCRIPT_RUNNER.test(program)) {
        for (const { name, text, folder } of scriptsRunBy(this.files, [program, ...args], cwd)) {
          this.script(text, folder, `the script "${name}"`);
        }
      }
      if (/^g?make$/.test(program)) this.make(args, cwd, MAKEFILES);
      if (program === "just") this.make(args, cwd, ["justfile", "Justfile", ".justfile"]);
      for (const name of TOOL_FILES.get(program) ?? []) this.file(name, cwd);
      if (at === 0 || rest[0]?.startsWith("./")) this.file(rest[0] ?? "", cwd);
      if (INTERPRETER.test(program)) this.file(args.find((arg) => !/^(-|run$)/.test(arg)) ?? "", cwd);
    }
  }

  private make(args: Words, cwd: string, names: readonly string[]): void {
    const option = (flag: RegExp): string | undefined => flag.exec(` ${args.join(" ")}`)?.[1];
    const folder = join(cwd, option(/ (?:-C ?|--directory[= ])(\S+)/) ?? ".");
    const named = option(/ (?:-f ?|--(?:make|just)?file[= ])(\S+)/);
    const path = this.files.first(folder, ...(named ? [named] : names));
    if (!path) return;
    const makefile = this.makefiles.get(path) ?? new Makefile(this.files, path);
    this.makefiles.set(path, makefile);
    const goals = args.filter((arg, at) => !/^-|=|^\d+$|^\$/.test(arg) && !/^-[Cf]$/.test(args[at - 1] ?? ""));
    const pending = goals.length > 0 ? goals : [makefile.defaultGoal ?? ""];
    for (const target of pending) {
      if (!this.isNew(path, target)) continue;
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
      if (isShell) for (const folder of [cwd, dirname(path)]) this.script(text, folder, path);
      else this.code(text, path, cwd);
    }
  }

  /** In other languages, looks for what reads like a command line once quotes and commas are gone. */
  private code(text: string, path: string, cwd: string): void {
    const bare = text.replace(/^\s*(#|\/\/|\*).*$/gm, "").replace(/[[,]\s*\n/g, " ");
    const lines = bare.replace(/["'`,[\]();]/g, " ").match(COMMAND_IN_CODE) ?? [];
    this.script(lines.join("\n"), cwd, path);
    for (const [, relative = ""] of bare.matchAll(/["'](\.\.?\/[\w./-]+)["']/g)) {
      for (const folder of [dirname(path), cwd]) if (!/\.(json|md|txt)$/.test(relative)) this.file(relative, folder);
    }
  }
}

export function reach(files: RepoFiles, { script, cwd, env }: Pick<Task, "script" | "cwd" | "env">): Reached[] {
  const follower = new Follower(files, env);
  follower.script(script, cwd);
  return follower.reached;
}
