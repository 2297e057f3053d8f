import { basename, dirname, join } from "node:path";
import type { RepoFiles } from "../repo-files.ts";
import { DEEPEST_NESTING, flattened } from "./tokens.ts";

export const MAKEFILES: readonly string[] = ["GNUmakefile", "makefile", "Makefile"];

interface Rule {
  targets: string[];
  prerequisites: string[];
  recipe: string[];
}

const ASSIGNMENT = /^(?:export\s+|override\s+)?([\w.-]+)\s*([:?+!]|::)?=\s*(.*)$/;
const RULE = /^@?([^\s:#][^:#]*)::?(?!=)([^;#]*)(?:;(.*))?/;
const CONDITIONAL = /^\s*(ifn?eq|ifn?def|else|endif)\b/;
const BUILT_IN: Record<string, string> = {
  MAKE: "make",
  RM: "rm -f",
  INSTALL: "install",
  CURDIR: "$$PWD",
  DESTDIR: "",
};
/** For each function whose result is made of its arguments, the first one that it is made of. */
const FUNCTIONS: Record<string, number> = Object.fromEntries([
  ...["wildcard", "sort", "strip", "dir", "basename", "abspath", "realpath", "firstword", "lastword", "or"].map(
    (name) => [name, 0],
  ),
  ...["filter", "filter-out", "addsuffix", "word", "if"].map((name) => [name, 1]),
  ...["patsubst", "subst", "foreach"].map((name) => [name, 2]),
]);

/** What `make` is called with. */
export interface Call {
  /** Its arguments such as `PREFIX=out`, which outrank the file's own values. */
  overrides: ReadonlyMap<string, string>;
  env: ReadonlyMap<string, string>;
}

/** Where the bracket that opens at `start` closes, and the commas directly inside it. */
function bracketAt(text: string, start: number): { end: number; commas: number[] } {
  const [open, close] = text[start] === "(" ? "()" : "{}";
  const commas: number[] = [];
  let [end, depth] = [start + 1, 1];
  for (; end < text.length; end++) {
    if (text[end] === open) depth++;
    if (text[end] === close && --depth === 0) break;
    if (text[end] === "," && depth === 1) commas.push(end);
  }
  return { end, commas };
}

/** Enough of a Makefile, or a justfile, to tell what a target could run. Both arms of a conditional count. */
export class Makefile {
  private readonly rules: Rule[] = [];
  private readonly variables = new Map<string, string[]>();
  private readonly isJustfile: boolean;

  constructor(
    private readonly files: RepoFiles,
    private readonly path: string,
    private readonly call: Call = { overrides: new Map(), env: new Map() },
  ) {
    this.isJustfile = /justfile$|\.just$/i.test(path);
    this.read(path, dirname(path), new Set());
  }

  has(target: string): boolean {
    return this.rules.some((rule) => this.targetsOf(rule).includes(target));
  }

  get defaultGoal(): string | undefined {
    const first = this.rules.flatMap((rule) => this.targetsOf(rule)).find((name) => !/^\.|%/.test(name));
    return this.variables.get(".DEFAULT_GOAL")?.at(-1)?.trim() ?? first;
  }

  prerequisitesOf(target: string): string[] {
    return this.rulesFor(target).flatMap((rule) => this.expand(rule.prerequisites.join(" ")).match(/[^\s|;]+/g) ?? []);
  }

  /** As shell text. */
  recipeOf(target: string): string {
    const lines = this.rulesFor(target).flatMap((rule) => rule.recipe);
    const [first = "input"] = this.prerequisitesOf(target);
    const automatic = {
      "@": target,
      "@D": dirname(target),
      "@F": basename(target),
      "*": target,
      "<": first,
      "^": first,
    };
    const text = this.expand(lines.join("\n"), [], automatic).replace(/^[\s@+-]+/gm, "");
    if (this.isJustfile) return text;
    // Each line has a shell of its own. A variable with no value at its start may hide the program, as `$(SUDO)` does.
    return text.replace(/^\$\{\w+\}(?![/=])/gm, "$&;").replace(/^.+$/gm, "(\n$&\n)");
  }

  private targetsOf(rule: Rule): string[] {
    return this.expand(rule.targets.join(" ")).match(/[^\s;]+/g) ?? [];
  }

  private rulesFor(target: string): Rule[] {
    const matches = (name: string): boolean => name === target || new Bun.Glob(name.replace("%", "*")).match(target);
    return this.rules.filter((rule) => this.targetsOf(rule).some(matches));
  }

  private expand(
    text: string,
    inside: readonly string[] = [],
    automatic: Record<string, string> = {},
    depth: number = 0,
  ): string {
    // Without the names of the functions, which would pass for programs.
    if (depth > DEEPEST_NESTING) return flattened(text.replace(/\$[({][\w-]+\s|,/g, "\n"));
    if (this.isJustfile)
      return text.replace(/\{\{\s*(\w+)\s*\}\}/g, (whole, name) => this.variable(name, inside, automatic) ?? whole);
    let expanded = "";
    for (let at = 0; at < text.length; at++) {
      const next = text[at + 1] ?? "";
      if (text[at] !== "$") expanded += text[at];
      else if (next === "(" || next === "{") {
        const { end, commas } = bracketAt(text, at + 1);
        const starts = [at + 1, ...commas];
        const args = [...commas, end].map((stop, index) => text.slice((starts[index] ?? 0) + 1, stop));
        expanded += this.reference(
          args.map((arg) => this.expand(arg, inside, automatic, depth + 1)),
          inside,
          automatic,
        );
        at = end;
      } else {
        expanded += next === "$" ? "$" : (automatic[next] ?? this.variable(next, inside, automatic) ?? `$${next}`);
        at++;
      }
    }
    return expanded;
  }

  /** What stands between `$(` and `)`, cut at its commas. A variable with no value is left to the shell. */
  private reference(
    [head = "", ...rest]: string[],
    inside: readonly string[],
    automatic: Record<string, string>,
  ): string {
    const [, name = "", first] = /^([^\s:]*)(?:\s+(.*))?/s.exec(head) ?? [];
    if (first === undefined) return automatic[name] ?? this.variable(name, inside, automatic) ?? `\${${name}}`;
    const args = [first, ...rest];
    if (name === "call")
      return (
        this.variable(first.trim(), inside, { ...automatic, ...Object.fromEntries(args.entries()) }) ?? rest.join(" ")
      );
    if (name === "addprefix") return rest.join(" ").replace(/\S+/g, (word) => first + word);
    if (name === "notdir") return basename(first);
    if (/^(info|warning|error)$/.test(name)) return "";
    if (!Object.hasOwn(FUNCTIONS, name)) return `$(${args.join(",")})`.replace("$(shell ", "$$(");
    const words = args.slice(FUNCTIONS[name]).join(" ").trim();
    if (name === "dir") return `${dirname(words)}/`;
    if (name === "patsubst") return words.replace(/\S+/g, (word) => rest[0]?.trim().replace("%", () => word) ?? word);
    return name === "foreach" ? words.replaceAll(`\${${first.trim()}}`, () => rest[0]?.trim() ?? "") : words;
  }

  private variable(name: string, inside: readonly string[], automatic: Record<string, string>): string | undefined {
    const given = this.call.overrides.get(name);
    if (given !== undefined || inside.includes(name)) return given;
    if (name === "MAKEFILE_LIST") return basename(this.path);
    const written = this.variables.get(name)?.filter(Boolean).join(" ");
    if (written === undefined && this.call.env.has(name)) return this.call.env.get(name);
    const text = written ?? (Object.hasOwn(BUILT_IN, name) ? BUILT_IN[name] : undefined);
    return text && this.expand(text, [...inside, name], automatic).trim();
  }

  private assign(name: string, value: string): void {
    this.variables.set(name, [...(this.variables.get(name) ?? []), value]);
  }

  private read(path: string, folder: string, seen: Set<string>): void {
    if (seen.has(path)) return;
    seen.add(path);
    const text = this.files
      .text(path)
      .replace(/\\\r?\n/g, " ")
      .replace(/^define\s+(\S+)(?!\S).*\r?\n([\s\S]*?)(?:^(endef)|(?![\s\S]))/gm, (whole, name, body, end) => {
        // One that never ends is matched all the same, or each later one would search the rest again.
        if (!end) return whole;
        this.assign(name, body);
        return "";
      });
    let rule: Rule | undefined;
    for (const line of text.split(/\r?\n/)) {
      if (CONDITIONAL.test(line) || /^\s*(#|$)/.test(line)) continue;
      const [, name, kind, value = ""] = ASSIGNMENT.exec(line.trim()) ?? [];
      const [, included] = /^[-s]?(?:include|import)\s+(.*)/.exec(line) ?? [];
      const [, targets, prerequisites = "", inline = ""] = RULE.exec(line) ?? [];
      if (name && !(kind === "?" && this.call.env.has(name)))
        this.assign(name, kind === "!" ? `$(shell ${value})` : value.replace(/(?<!\s)\s+#.*/, ""));
      if (/^\s/.test(line)) rule?.recipe.push(line);
      else if (included) {
        for (const pattern of this.expand(included).match(/[^\s"')]+/g) ?? []) {
          const glob = new Bun.Glob(join(folder, pattern));
          for (const file of this.files.paths.filter((one) => glob.match(one))) this.read(file, folder, seen);
        }
      } else if (targets && !name) {
        rule = { targets: [targets], prerequisites: [prerequisites], recipe: [inline] };
        this.rules.push(rule);
      }
    }
  }
}
