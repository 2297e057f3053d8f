import { join } from "node:path";
import * as v from "valibot";
import { dependenciesOf } from "../manifest.ts";
import type { RepoFiles } from "../repo-files.ts";
import type { Words } from "../shell/commands.ts";
import { BUILT_IN } from "./calls.ts";
import type { Package } from "./workspace.ts";

type Selection = (one: Package, all: Package[]) => boolean;

/** A command that runs scripts in the packages of a workspace. */
export interface WorkspaceCall {
  /** Each script is run in all its packages before the next. */
  scripts: Map<string, Selection>;
  /** Whether a package comes after its dependencies, rather than where it is listed. */
  sorted: boolean;
  /** Whether a package may lack the script. */
  optional: boolean;
  /** Whether it would run the root's own script too. */
  mayTakeRoot?: boolean;
}

const everyPackage: Selection = () => true;
const dependencies: Selection = (one, all) => all.some(({ manifest }) => one.name in dependenciesOf(manifest));
const FILTER = / (?:--filter|-F|--workspace|-w)[ =](\S+)/g;

const turboTasks = v.record(v.string(), v.looseObject({ dependsOn: v.optional(v.array(v.string()), []) }));
const turboSchema = v.object({ tasks: v.optional(turboTasks), pipeline: v.optional(turboTasks) });

/** Nothing where a package has rules of its own. */
function turboCall(files: RepoFiles, cwd: string, names: string[], alone: boolean): WorkspaceCall | undefined {
  const parsed = v.safeParse(turboSchema, files.jsonc(join(cwd, "turbo.json")));
  const tasks = parsed.success ? (parsed.output.tasks ?? parsed.output.pipeline ?? {}) : {};
  const scripts = new Map<string, Selection>();

  function add(name: string, selection: Selection, path: string[]): boolean {
    const task = tasks[name];
    if (!task || path.includes(name) || Object.keys(tasks).some((key) => key.endsWith(`#${name}`))) return false;
    if (task.with || task.persistent) return false;
    const before = alone ? [] : task.dependsOn.filter((other) => other !== `^${name}`);
    const added = before.map((other) =>
      add(other.replace(/^\^/, ""), other.startsWith("^") ? dependencies : selection, [...path, name]),
    );
    if (scripts.get(name) !== everyPackage) scripts.set(name, selection);
    return added.every(Boolean);
  }

  // Version 2 refuses the older key.
  if (parsed.success && parsed.output.pipeline && !/"turbo": *"\D?1\./.test(files.text(join(cwd, "package.json"))))
    return undefined;
  const hasOneFile = files.named("turbo.json").length === 1 && files.named("turbo.jsonc").length === 0;
  if (!hasOneFile || !names.every((name) => add(name, everyPackage, []))) return undefined;
  return { scripts, sorted: true, optional: true };
}

/** Filters by name or folder. Nothing for those that follow the graph or the history. */
function selectionOf(filters: string[], cwd: string): Selection | undefined {
  if (filters.some((filter) => !/^[\w@./*-]+$/.test(filter) || filter.includes(".."))) return undefined;
  const picks = (filter: string, { name, folder }: Package): boolean =>
    new RegExp(`^${filter.split("*").map(RegExp.escape).join(".*")}$`).test(name) ||
    (filter.includes("/") && new Bun.Glob(join(cwd, filter, ".")).match(folder));
  // A filter that finds nothing here may mean something else to its package manager.
  return (one, all) =>
    filters.length === 0 ||
    (filters.some((filter) => picks(filter, one)) && filters.every((filter) => all.some((any) => picks(filter, any))));
}

/** Nothing for a command with an argument, or with any flag that is not known to be harmless. */
export function workspaceCall(files: RepoFiles, words: Words, cwd: string): WorkspaceCall | undefined {
  const whole = words
    .join(" ")
    .replace(/^(npx|(pnpm|yarn)( exec| run)?) (?=turbo|lerna)/, "")
    .replace(/^yarn workspace (\S+) (run )?/, "yarn workspaces --filter $1 run ");
  // To pnpm, `-w` is the root.
  if (/^pnpm.* -w /.test(whole)) return undefined;
  const filters = [...whole.matchAll(FILTER)].map(([, filter = ""]) => filter);
  const selection = selectionOf(filters, cwd);
  const flags = whole.replace(FILTER, "").match(/(?<= )-\S+/g) ?? [];
  const bare = whole.replace(FILTER, "").replace(/ -\S+/g, "");
  const has = (flag: RegExp): boolean => flags.some((one) => flag.test(one));
  function call(form: RegExp, known: RegExp, sorted: boolean, optional: boolean): WorkspaceCall | undefined {
    const name = form.exec(bare)?.[1];
    // After the script's name, only npm takes a flag for its own.
    const isLast = bare.startsWith("npm") || bare.startsWith("lerna") || words.at(-1) === name;
    if (!name || !selection || !isLast || !flags.every((flag) => known.test(flag))) return undefined;
    return { scripts: new Map([[name, selection]]), sorted, optional };
  }
  const isFiltered = filters.length > 0;

  if (/^npm/.test(bare) && (isFiltered || has(/^(-ws|--ws|--workspaces)$/))) {
    const known = /^(-ws|-s|--(ws|workspaces|if-present|silent))$/;
    return call(/^npm (?:run |(?=test$))([\w:-]+)$/, known, false, has(/^--if-present$/));
  }
  if (/^pnpm/.test(bare) && (isFiltered || has(/^(-r|--recursive)$/)) && !BUILT_IN.test(bare.slice("pnpm ".length))) {
    const known = /^(-r|--(recursive|if-present|parallel|stream|no-bail|aggregate-output|color))$/;
    const found = call(/^pnpm (?:run )?([\w:-]+)$/, known, true, true);
    return found && { ...found, mayTakeRoot: filters.some((filter) => /^(\.\/)?\*/.test(filter)) };
  }
  if (/^yarn workspaces foreach/.test(bare) && has(/^(-(?=\w*[AW])\w+|--all|--worktree)$/)) {
    const known = /^(-[AWptvi]+|--(all|worktree|parallel|topological(-dev)?|verbose|interlaced))$/;
    const found = call(/^yarn workspaces foreach run ([\w:-]+)$/, known, has(/^(-(?=\w*t)\w+|--topological.*)$/), true);
    return found && { ...found, mayTakeRoot: true };
  }
  if (/^bun/.test(bare) && isFiltered) return call(/^bun (?:run )?([\w:-]+)$/, /^$/, true, true);
  if (/^turbo( [\w:-]+)+$/.test(bare) && !isFiltered && flags.every((flag) => /^--(parallel|continue)$/.test(flag))) {
    return turboCall(files, cwd, bare.replace(/^turbo (run )?/, "").split(" "), has(/^--parallel$/));
  }
  const lerna = call(/^lerna run ([\w:-]+)$/, /^--(stream|parallel|no-bail)$/, true, true);
  if (!lerna) return call(/^yarn workspaces run ([\w:-]+)$/, /^$/, false, false);
  const hasOwnRules =
    /"(packages|ignore|scope)"/.test(files.text(join(cwd, "lerna.json"))) || files.first(cwd, "nx.json");
  return hasOwnRules ? undefined : lerna;
}
