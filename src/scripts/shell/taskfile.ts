import { dirname, join } from "node:path";
import * as v from "valibot";
import type { RepoFiles } from "../repo-files.ts";
import type { Words } from "./commands.ts";

/** What a task runner would run for one of its targets. */
export interface Recipe {
  text: string;
  folder: string;
  via: string;
  /** Whether it is in a programming language, and not shell text. */
  isCode?: boolean;
}

const NAMES = ["Taskfile", "taskfile"].flatMap((stem) =>
  [".yml", ".yaml", ".dist.yml", ".dist.yaml"].map((ending) => stem + ending),
);

const optionalText = v.fallback(v.optional(v.string()), undefined);
const table = v.fallback(v.record(v.string(), v.unknown()), {});
const list = v.fallback(v.array(v.unknown()), []);
const fileSchema = v.object({ tasks: table, includes: table, vars: table });
const taskSchema = v.object({
  cmd: v.optional(v.unknown()),
  cmds: list,
  deps: list,
  status: list,
  preconditions: list,
  aliases: list,
  vars: table,
  dir: optionalText,
});
const includeSchema = v.object({
  taskfile: v.string(),
  dir: optionalText,
  flatten: v.optional(v.unknown()),
  aliases: list,
});

interface Entry {
  names: string[];
  prefix: string;
  folder: string;
  vars: Record<string, unknown>;
  task: v.InferOutput<typeof taskSchema>;
}

function parse(text: string): v.InferOutput<typeof fileSchema> | undefined {
  try {
    return v.parse(fileSchema, Bun.YAML.parse(text));
  } catch {
    // Task cannot run it either.
    return undefined;
  }
}

function entriesOf(files: RepoFiles, path: string, folder: string, prefix: string, trail: string[]): Entry[] {
  const file = trail.includes(path) ? undefined : parse(files.text(path));
  if (!file) return [];
  const own = Object.entries(file.tasks).map(([name, written]) => {
    const task = v.parse(
      taskSchema,
      v.is(v.union([v.string(), v.array(v.unknown())]), written) ? { cmds: [written].flat() } : Object(written),
    );
    const names = [name, ...task.aliases].map((one) => prefix + one);
    if (name === "default" && prefix) names.push(prefix.slice(0, -1));
    return { names, prefix, folder: join(folder, task.dir ?? "."), vars: { ...file.vars, ...task.vars }, task };
  });
  const included = Object.entries(file.includes).flatMap(([name, written]) => {
    const include = v.safeParse(includeSchema, typeof written === "string" ? { taskfile: written } : written);
    if (!include.success) return [];
    const { taskfile, dir, flatten, aliases } = include.output;
    const found = files.first(dirname(path), taskfile, ...NAMES.map((one) => join(taskfile, one)));
    const prefixes = flatten ? [prefix] : [name, ...aliases].map((one) => `${prefix}${one}:`);
    const at = dir ? join(dirname(path), dir) : folder;
    return found ? prefixes.flatMap((one) => entriesOf(files, found, at, one, [...trail, path])) : [];
  });
  return [...own, ...included];
}

/** The texts under one key, at any depth: `cmd` also stands inside `defer`. */
function under(key: string, value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, item]) =>
    name === key && typeof item === "string" ? [item] : under(key, item),
  );
}

const texts = (items: unknown[]): string[] => items.filter((item) => typeof item === "string");

/** The commands of the Taskfile's tasks that these arguments call, with their dependencies. */
export function tasksRunBy(files: RepoFiles, args: Words, cwd: string): Recipe[] {
  const option = (flag: RegExp): string | undefined => flag.exec(` ${args.join(" ")}`)?.[1];
  const folder = join(cwd, option(/ (?:-d |--dir[= ])(\S+)/) ?? ".");
  const named = option(/ (?:-t |--taskfile[= ])(\S+)/);
  const path = named ? files.first(folder, named) : (files.first(folder, ...NAMES) ?? files.first(".", ...NAMES));
  if (!path) return [];
  const entries = entriesOf(files, path, dirname(path), "", []);
  // A name that a variable completes could be any that fits.
  const matching = (wanted: string): Entry[] => {
    const pattern = new Bun.Glob(wanted.replace(/\$?\{\{.*?\}\}|\$\{?\w+\}?/g, "*"));
    return entries.filter(({ names }) => names.some((name) => pattern.match(name) || new Bun.Glob(name).match(wanted)));
  };
  const asked = args.filter(
    (arg, at) => !/^--(output|dir|taskfile)[\w-]*$|^-[dto]$/.test(args[at - 1] ?? "") && !/^-|=/.test(arg),
  );
  const goals = asked.flatMap(matching);
  const called = new Set(goals.length > 0 ? goals : matching("default"));
  const recipes: Recipe[] = [];
  for (const { names, prefix, folder, vars, task } of called) {
    const fill = (text: string): string =>
      text.replace(/\{\{\s*\.(\w+)\s*\}\}/g, (whole, name) => (typeof vars[name] === "string" ? vars[name] : whole));
    const steps = [task.cmd, ...task.cmds, ...task.status, ...task.preconditions];
    const lines = [...texts(steps), ...["cmd", "defer", "sh"].flatMap((key) => under(key, [steps, vars]))];
    recipes.push({ text: fill(lines.join("\n")), folder, via: `the task "${names[0]}"` });
    for (const name of [...texts(task.deps), ...under("task", [steps, task.deps])].map(fill)) {
      for (const entry of matching(name.startsWith(":") ? name.slice(1) : prefix + name)) called.add(entry);
    }
  }
  return recipes;
}
