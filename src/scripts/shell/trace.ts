import { dirname, join } from "node:path";
import type { ShellTask } from "../shell-task.ts";
import { programOf, unwrap } from "./commands.ts";
import { endOfPart, tokensOf } from "./tokens.ts";

/** Stand-ins for the job's own folders, and for what else a word can begin with. */
export const CHECKOUT = "/@workspace/checkout";
export const HOME = "/@home";
export const OWN_PROCESS = "@child";
export const UNKNOWN = "@unknown";

const TEMP = "/@temp";
const MOST_VALUES = 32;
const DEEPEST = 8;
const GIVEN: readonly [RegExp, string][] = [
  [/^(worktree|GITHUB_WORKSPACE)$/, CHECKOUT],
  [/^(home|HOME)$/, HOME],
  [/^RUNNER_WORKSPACE$/, dirname(CHECKOUT)],
  [
    /^(temp|cache|shared|prefix|RUNNER_(TEMP|TOOL_CACHE)|GOBIN|(GITHUB|GITEA|FORGEJO)_(ENV|OUTPUT|PATH|STEP_SUMMARY))$/,
    TEMP,
  ],
  [/^GOPATH$/, `${HOME}/go`],
  [/^TMPDIR$/, "/tmp"],
  [/^[!$]$/, OWN_PROCESS],
  [/^(sha|base|RANDOM|GITHUB_SHA|RUNNER_(OS|ARCH))$/, "name"],
];

/** One command, with every value that each of its words can have. */
export interface Traced {
  program: string;
  /** The program with its folder, as far as that is written. */
  file: string;
  args: string[][];
  /** The files that its output goes to. */
  outputs: string[];
  cwd: string;
}

/** Whether a path is in the job's workspace, which holds its checkout, or in a temporary folder of its own. */
export function isInJob(path: string): boolean {
  return [dirname(CHECKOUT), TEMP].some((folder) => `${path}/`.startsWith(`${folder}/`));
}

export function pathFrom(cwd: string, word: string): string {
  return word.startsWith("/") || word.startsWith(UNKNOWN) ? join(word, ".") : join(cwd, word);
}

export const operandsOf = (args: string[][]): string[][] => args.filter(([first]) => !first?.startsWith("-"));

/** The folders that `find` starts from. */
export function rootsOf(args: string[][]): string[] {
  const rest = args.filter(([first = ""]) => !/^-[HLPE]$/.test(first));
  const end = rest.findIndex(([first = ""]) => /^[-(!]/.test(first));
  return end === 0 || rest.length === 0 ? ["."] : rest.slice(0, end < 0 ? undefined : end).flat();
}

/** What a command prints, where that is a path or a process; `piped` is what it is given. */
function printedBy({ program, args, cwd }: Traced, piped: string[]): string[] {
  const operands = operandsOf(args).flat();
  const line = [program, ...args.flat()].join(" ");
  if (program === "mktemp") return [`${TEMP}/made`];
  if (program === "pwd") return [cwd];
  if (program === "dirname") return operands.map((path) => (path.startsWith(UNKNOWN) ? UNKNOWN : dirname(path)));
  if (/^(realpath|readlink)$/.test(program)) return operands.map((path) => pathFrom(cwd, path));
  if (program === "find") return rootsOf(args).map((root) => join(root, "found"));
  if (program === "echo") return operands;
  if (program === "ls") return operands.length > 0 ? operands : ["found"];
  if (line === "git rev-parse --show-toplevel") return [CHECKOUT];
  if (line === "go env GOPATH") return [`${HOME}/go`];
  if (/^jobs |^cat [^/@]\S*pid$|^cat \/@\S*pid$/.test(line)) return [OWN_PROCESS];
  if (/^(basename|date|uname|seq|git (ls-files|diff|describe|rev-parse))\b/.test(line)) return ["name"];
  return /^(grep|sort|uniq|head|tail|tr|cut|sed)$/.test(program) ? piped : [UNKNOWN];
}

/** Goes through a script in order, keeping track of its variables and its folder. Every branch is taken. */
class Tracer {
  readonly traced: Traced[] = [];
  private readonly variables = new Map<string, string[]>();
  private readonly pushed: string[] = [];
  private previous: string;
  private depth = 0;

  constructor(
    private cwd: string,
    private readonly env: Record<string, string>,
    private readonly path: string,
  ) {
    this.previous = cwd;
  }

  /** Returns what its last command prints. */
  script(text: string): string[] {
    const subshells: string[] = [];
    const traps: string[] = [];
    let [words, outputs, printed, piped]: [string[], string[], string[], string[]] = [[], [], [UNKNOWN], [UNKNOWN]];
    let redirect = "";
    for (const { text: token, isOperator } of [...tokensOf(text), { text: "\n", isOperator: true }]) {
      if (!isOperator) {
        if (!redirect) words.push(token);
        else if (redirect.includes(">")) outputs.push(...this.values(token));
        redirect = "";
      } else if (/[<>]/.test(token)) redirect = /&[\d-]/.test(token) ? "" : token;
      else {
        if (words[0] === "trap") traps.push((words[1] ?? "").replace(/^(["'])(.*)\1$/s, "$2"));
        else if (words.length + outputs.length > 0) printed = this.command(words, outputs, piped);
        [words, outputs, piped] = [[], [], token === "|" ? printed : [UNKNOWN]];
        if (token === "(") subshells.push(this.cwd);
        if (token === ")") this.cwd = subshells.pop() ?? this.cwd;
      }
    }
    for (const trap of traps) this.subshell(trap);
    return printed;
  }

  /** Every value that a word can have. */
  values(word: string, inQuotes: boolean = false): string[] {
    let values = [""];
    for (let at = 0; at < word.length; ) {
      const variable = /^\$(\w+|[@*!$?#])/.exec(word.slice(at, at + 200))?.[0];
      const plain = /^[^$`"'\\~]+/.exec(word.slice(at))?.[0];
      const part = variable ?? plain ?? word.slice(at, endOfPart(word, at, inQuotes));
      const isHome = at === 0 && !inQuotes && /^~(\/|$)/.test(word);
      const next = isHome ? [HOME] : plain ? [plain] : this.part(part, inQuotes);
      values = values.flatMap((start) => next.map((end) => start + end));
      if (values.length > MOST_VALUES) values = [...values.slice(0, MOST_VALUES), UNKNOWN];
      at += part.length;
    }
    // A Taskfile's or a justfile's template that was not filled in.
    return values.map((value) =>
      value.replace(/^\{\{\s*\.(ROOT|TASKFILE)_DIR\s*\}\}/, CHECKOUT).replace(/^\{\{/, UNKNOWN),
    );
  }

  private part(part: string, inQuotes: boolean): string[] {
    if (part.startsWith("\\")) return [part.slice(1)];
    if (part.startsWith('"')) return this.values(part.slice(1, -1), true);
    if (part.startsWith("'")) return [inQuotes ? part : part.slice(1, -1)];
    if (part.startsWith("$((")) return ["1"];
    if (/^(\$\(|`)/.test(part)) return this.subshell(part.slice(part.startsWith("$") ? 2 : 1, -1));
    if (!part.startsWith("$")) return [part];
    const [, name = "", fallback] = /^\$\{*\s*(?:env\.)?([\w.]+|[@*!$])(?::?[-=](.*)\}$)?/s.exec(part) ?? [];
    const values = this.variable(part.startsWith("${") ? name : part.slice(1));
    if (fallback === undefined) return values ?? [UNKNOWN];
    return values ?? this.values(fallback);
  }

  private variable(name: string): string[] | undefined {
    if (name === "PWD") return [this.cwd];
    if (name === "0" || name === "BASH_SOURCE") return [this.path];
    const set = this.variables.get(name);
    if (set) return set;
    const written = Object.hasOwn(this.env, name) ? this.env[name] : undefined;
    if (written !== undefined) return this.nested(() => this.values(written, true));
    return GIVEN.find(([names]) => names.test(name))?.slice(1) as string[] | undefined;
  }

  private nested(work: () => string[]): string[] {
    if (this.depth >= DEEPEST) return [UNKNOWN];
    this.depth++;
    const values = work();
    this.depth--;
    return values;
  }

  private subshell(text: string): string[] {
    const { cwd } = this;
    const printed = this.nested(() => this.script(text));
    this.cwd = cwd;
    return printed.length > 0 ? printed : [UNKNOWN];
  }

  private assign(name: string, values: string[]): void {
    this.variables.set(name, [...new Set([...(this.variables.get(name) ?? []), ...values])]);
  }

  /** Unquoted, a variable with spaces in it is several words. */
  private words(word: string): string[] {
    return this.values(word).flatMap((value) => (/^["']/.test(word) ? [value] : value.split(/\s+/)));
  }

  private command(all: string[], outputs: string[], piped: string[]): string[] {
    const bare = all.map((word) => word.replace(/["'\\]/g, ""));
    const start = all.length - unwrap(bare).length;
    const declares = /^(export|local|readonly|declare)$/.test(bare[start] ?? "");
    for (const word of declares ? all : all.slice(0, start)) {
      const [, name, value = "", list] = /^(\w+)=(\((.*)\)$|.*)/s.exec(word) ?? [];
      const words = list === undefined ? [value] : tokensOf(list).flatMap((one) => (one.isOperator ? [] : one.text));
      if (name)
        this.assign(
          name,
          words.flatMap((one) => this.values(one)),
        );
    }
    const code = bare.findIndex(
      (word, at) => word === "eval" || (/^-\w*c$/.test(word) && /sh$/.test(bare[at - 1] ?? "")),
    );
    if (code >= 0 && code < start) {
      const text = bare[code] === "eval" ? all.slice(code + 1).join(" ") : (all[code + 1] ?? "");
      return this.subshell(text.replace(/^(["'])(.*)\1$/s, "$2"));
    }
    const isFed = bare.slice(0, start).includes("xargs");
    const [first = [], ...given] = (declares ? [] : all.slice(start))
      .filter((word) => !isFed || word !== "{}")
      .map((word) => this.words(word));
    const args = isFed ? [...given, piped] : given;
    const traced = { program: programOf(first), file: first[0] ?? "", args, outputs, cwd: this.cwd };
    this.traced.push(traced);
    this.follow(traced, piped);
    return printedBy(traced, piped);
  }

  private follow({ program, args, cwd }: Traced, piped: string[]): void {
    const [[name] = [], ...rest] = operandsOf(args);
    if (program === "for" && name) this.assign(name, rest.length > 1 ? rest.slice(1).flat() : [UNKNOWN]);
    if (program === "read") for (const variable of operandsOf(args).flat()) this.assign(variable, piped);
    if (program === "pushd") this.pushed.push(cwd);
    if (program === "popd") this.cwd = this.pushed.pop() ?? cwd;
    if (program !== "cd" && program !== "pushd") return;
    const folders = (operandsOf(args)[0] ?? [args[0]?.[0] === "-" ? this.previous : HOME]).map((one) =>
      pathFrom(cwd, one),
    );
    this.previous = cwd;
    this.cwd = folders.find((folder) => !isInJob(folder)) ?? folders[0] ?? UNKNOWN;
  }
}

/** Where a path in a step's text or a `cwd` leads from the checkout. */
export function placesOf(word: string, env: Record<string, string>): string[] {
  return new Tracer(CHECKOUT, env, UNKNOWN).values(word).map((value) => pathFrom(CHECKOUT, value));
}

/** The commands of a script that starts in `cwd`. `path` is its own file. */
export function trace(script: string, cwd: string, env: Record<string, string>, path: string = UNKNOWN): Traced[] {
  const tracer = new Tracer(cwd, env, path);
  tracer.script(script);
  return tracer.traced;
}

/** The commands of a step's own text. */
export function traceStep({ script, cwd, env }: Pick<ShellTask, "script" | "cwd" | "env">): Traced[] {
  return trace(script, placesOf(cwd, env)[0] ?? CHECKOUT, env);
}
