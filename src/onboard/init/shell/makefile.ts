import { dirname, join } from "node:path";
import type { RepoFiles } from "../repo-files.ts";

export const MAKEFILES: readonly string[] = ["GNUmakefile", "makefile", "Makefile"];

interface Rule {
  targets: string[];
  prerequisites: string[];
  recipe: string[];
}

const ASSIGNMENT = /^(?:export\s+|override\s+)?([\w.-]+)\s*(?:[:?+!]|::)?=\s*(.*)$/;
const RULE = /^@?([^\s:#][^:#]*)::?(?!=)([^;#]*)(?:;(.*))?/;
const CONDITIONAL = /^\s*(ifn?eq|ifn?def|else|endif)\b/;

/** Enough of a Makefile, or a justfile, to tell what a target could run. Both arms of a conditional count. */
export class Makefile {
  private readonly rules: Rule[] = [];
  private readonly variables = new Map<string, string[]>([["MAKE", ["make"]]]);

  constructor(
    private readonly files: RepoFiles,
    path: string,
  ) {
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

  recipeOf(target: string): string {
    const lines = this.rulesFor(target).flatMap((rule) => rule.recipe);
    return this.expand(lines.join("\n")).replace(/^[\s@+-]+/gm, "");
  }

  private targetsOf(rule: Rule): string[] {
    return this.expand(rule.targets.join(" ")).match(/[^\s;]+/g) ?? [];
  }

  private rulesFor(target: string): Rule[] {
    const matches = (name: string): boolean => name === target || new Bun.Glob(name.replace("%", "*")).match(target);
    return this.rules.filter((rule) => this.targetsOf(rule).some(matches));
  }

  private expand(text: string, inside: readonly string[] = []): string {
    return text.replace(/\$[({](?:call\s+)?([\w.-]+)(?:,([^)}]*))?[)}]|\{\{\s*(\w+)\s*\}\}/g, (whole, a, args, b) => {
      const values = inside.includes(a ?? b) ? undefined : this.variables.get(a ?? b);
      return values ? this.expand([...values, args ?? ""].join(" ").trim(), [...inside, a ?? b]) : whole;
    });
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
      .replace(/^define\s+(\S+).*\r?\n([\s\S]*?)^endef/gm, (_, name, body) => {
        this.assign(name, body);
        return "";
      });
    let rule: Rule | undefined;
    for (const line of text.split(/\r?\n/)) {
      if (CONDITIONAL.test(line) || /^\s*(#|$)/.test(line)) continue;
      const [, name, value = ""] = ASSIGNMENT.exec(line.trim()) ?? [];
      const [, included] = /^[-s]?(?:include|import)\s+(.*)/.exec(line) ?? [];
      const [, targets, prerequisites = "", inline = ""] = RULE.exec(line) ?? [];
      if (name) this.assign(name, value);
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
