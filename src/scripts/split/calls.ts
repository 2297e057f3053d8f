import type { Words } from "../shell/commands.ts";

/** A command that runs some of a package's scripts. */
export interface ScriptCall {
  manager: string;
  /** Names, or patterns written as `/regex/`. */
  scripts: string[];
  args: string[];
  /** They run at the same time, and so may count on each other. */
  together: boolean;
}

const QUIET = /^(-s|--silent)$/;
/** The managers' own commands, which win over a script of the same name. */
export const BUILT_IN =
  /^(add|audit|bin|cache|check|ci|clean|config|dedupe|deploy|dlx|env|exec|fetch|i|import|info|init|install|licenses|link|list|ls|node|outdated|pack|patch|prune|publish|rebuild|remove|setup|store|up|update|upgrade|version|why|workspaces?)$/;

/** npm-run-all's `*` stops at a colon, and its `**` does not. */
function asPattern(glob: string): string {
  if (!glob.includes("*")) return glob;
  const parts = glob.split(/(\*+)/).map((part) => (part === "*" ? "[^:]*" : part[0] === "*" ? ".*" : part));
  return `/^${parts.join("")}$/`;
}

function runAllCall([program, ...args]: Words, manager: string): ScriptCall | undefined {
  const flags = args.filter((arg) => arg.startsWith("-"));
  const names = args.filter((arg) => !arg.startsWith("-"));
  const isPlain =
    flags.every((flag) =>
      /^(-[splnc]+|--(serial|sequential|parallel|silent|print-\w+|aggregate-output))$/.test(flag),
    ) && names.every((name) => /^[\w:*-]+$/.test(name));
  const together = program === "run-p" || flags.some((flag) => /^(-(?=\w*p)\w+|--parallel)$/.test(flag));
  return isPlain ? { manager, scripts: names.map(asPattern), args: [], together } : undefined;
}

/** `within` is the manager that runs the script in which the command stands. */
export function scriptCall(words: Words, within: string = "npm"): ScriptCall | undefined {
  const [manager = "", ...given] = words;
  if (/^(run-[sp]|npm-run-all2?)$/.test(manager)) return runAllCall(words, within);
  if (!/^(npm|pnpm|yarn|bun)$/.test(manager)) return undefined;
  const rest = given.filter((word, at) => !QUIET.test(word) || (manager !== "npm" && at > 1) || given[at - 1] === "--");
  const explicit = /^run(-script)?$/.test(rest[0] ?? "");
  const [name = "-", ...args] = explicit ? rest.slice(1) : rest;
  const isShort = manager === "npm" ? name === "test" : !BUILT_IN.test(name);
  if (name.startsWith("-") || !(explicit || isShort) || (manager === "bun" && !explicit)) return undefined;
  if (name.startsWith("/") && (manager !== "pnpm" || !/^\/.+\/$/.test(name))) return undefined;
  // Before `--`, a flag is npm's own, such as one that picks another package.
  const own = manager === "npm" ? args.slice(0, args.includes("--") ? args.indexOf("--") : undefined) : [];
  if (own.some((arg) => arg.startsWith("-") && arg !== "--if-present")) return undefined;
  const passed = args.filter((arg) => arg !== "--" && !(own.includes(arg) && arg === "--if-present"));
  return { manager, scripts: [name], args: passed, together: name.startsWith("/") };
}

/** The scripts that a name, or a `/regex/`, stands for. */
export function scriptsNamed(pattern: string, names: string[]): string[] {
  try {
    return names.filter((name) =>
      /^\/.+\/$/.test(pattern) ? RegExp(pattern.slice(1, -1)).test(name) : name === pattern,
    );
  } catch {
    return [];
  }
}
