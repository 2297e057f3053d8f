import { join } from "node:path";
import * as v from "valibot";
import type { RepoFiles } from "../repo-files.ts";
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

/** A command that runs scripts in each package of a workspace. */
export interface WorkspaceCall {
  /** Each is run in all packages before the next. */
  scripts: string[];
  /** Whether a package comes after its dependencies, rather than where it is listed. */
  sorted: boolean;
  /** Whether a package may lack the script. */
  optional: boolean;
  /** The tool's own settings. */
  settings?: string;
}

const QUIET = /^(-s|--silent)$/;
/** The managers' own commands, which win over a script of the same name. */
const BUILT_IN =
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
  const together = program === "run-p" || flags.some((flag) => /^(-\w*p\w*|--parallel)$/.test(flag));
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

const turboTasks = v.record(v.string(), v.looseObject({ dependsOn: v.optional(v.array(v.string()), []) }));
const turboSchema = v.object({ tasks: v.optional(turboTasks), pipeline: v.optional(turboTasks) });

/** Only for a task that waits for nothing but itself in its dependencies, since turbo picks the packages of others. */
function turboCall(files: RepoFiles, cwd: string, scripts: string[]): WorkspaceCall | undefined {
  const parsed = v.safeParse(turboSchema, files.jsonc(join(cwd, "turbo.json")));
  const tasks = parsed.success ? (parsed.output.tasks ?? parsed.output.pipeline ?? {}) : {};
  const isPlain = (name: string): boolean =>
    Boolean(tasks[name]?.dependsOn.every((other) => other === `^${name}`)) &&
    !Object.keys(tasks).some((key) => key.endsWith(`#${name}`));
  if (files.named("turbo.json").length > 1 || !scripts.every(isPlain)) return undefined;
  return { scripts, sorted: true, optional: true, settings: join(cwd, "**/turbo.json") };
}

/** Nothing for a command with a filter, an argument or any flag that is not known to be harmless. */
export function workspaceCall(files: RepoFiles, words: Words, cwd: string): WorkspaceCall | undefined {
  const line = words.join(" ").replace(/^(npx|(pnpm|yarn)( exec| run)?) (?=turbo|lerna)/, "");
  const flags = line.split(" ").filter((word) => word.startsWith("-"));
  const bare = line.replace(/ -\S+/g, "");
  const has = (flag: RegExp): boolean => flags.some((one) => flag.test(one));
  function call(form: RegExp, known: RegExp, sorted: boolean, optional: boolean): WorkspaceCall | undefined {
    const name = form.exec(bare)?.[1];
    return name && flags.every((flag) => known.test(flag)) ? { scripts: [name], sorted, optional } : undefined;
  }
  if (/^npm/.test(bare) && has(/^(-ws|--ws|--workspaces)$/)) {
    const known = /^(-ws|-s|--(ws|workspaces|if-present|silent))$/;
    return call(/^npm (?:run |(?=test$))([\w:-]+)$/, known, false, has(/^--if-present$/));
  }
  if (/^pnpm/.test(bare) && has(/^(-r|--recursive)$/) && !BUILT_IN.test(bare.slice("pnpm ".length))) {
    const known = /^(-r|--(recursive|if-present|parallel|stream|no-bail|aggregate-output))$/;
    return call(/^pnpm (?:run )?([\w:-]+)$/, known, true, true);
  }
  if (/^yarn workspaces foreach/.test(bare) && has(/^(-\w*[AW]\w*|--all|--worktree)$/)) {
    const known = /^(-[AWptvi]+|--(all|worktree|parallel|topological(-dev)?|verbose|interlaced))$/;
    return call(/^yarn workspaces foreach run ([\w:-]+)$/, known, has(/^(-\w*t\w*|--topological.*)$/), true);
  }
  if (/^bun/.test(bare) && /(--filter[ =]\*|--workspaces)( |$)/.test(line)) {
    return call(/^bun (?:run )?(?:\* )?(?:run )?([\w:-]+)$/, /^--(filter(=\*)?|workspaces)$/, true, !has(/^--work/));
  }
  if (/^turbo( [\w:-]+)+$/.test(line) && flags.length === 0) {
    return turboCall(files, cwd, line.replace(/^turbo (run )?/, "").split(" "));
  }
  const lerna = call(/^lerna run ([\w:-]+)$/, /^--(stream|parallel|no-bail)$/, true, true);
  const settings = join(cwd, "{lerna,nx}.json");
  const hasOwnRules =
    /"(packages|ignore|scope)"/.test(files.text(join(cwd, "lerna.json"))) || files.first(cwd, "nx.json");
  if (lerna) return hasOwnRules ? undefined : { ...lerna, settings };
  return call(/^yarn workspaces run ([\w:-]+)$/, /^$/, false, false);
}
