import { dirname } from "node:path";
import * as v from "valibot";
import type { RepoFiles } from "../repo-files.ts";
import type { Words } from "./commands.ts";
import { type Recipe, tasksRunBy } from "./taskfile.ts";

interface Block {
  names: string[];
  text: string;
}

const mentions = (text: string, name: string): boolean =>
  new RegExp(`(?<![\\w-])${RegExp.escape(name).replace(/_|\\x2d/g, "[_-]")}(?![a-z_])`, "i").test(text);

/** The blocks that a text names, and those that they name in turn. */
function namedBy(text: string, blocks: Block[]): Block[] {
  const found = blocks.filter(({ names }) => names.some((name) => mentions(text, name)));
  if (found.length === 0) return [];
  const others = blocks.filter((block) => !found.includes(block));
  return [...found, ...namedBy(found.map((block) => block.text).join("\n"), others)];
}

function valuesOf(args: Words, flag: string): string[] {
  const given = ` ${args.join(" ")}`.matchAll(new RegExp(` (?:${flag})[ =]?((?:[^\\s-]\\S* ?)+?)(?= -|$)`, "g"));
  return [...given].flatMap(([, values = ""]) => values.split(/[ ,]/));
}

/** Cuts source code before each match of `start`. The functions and tasks that a target does not lead to drop out. */
function codeFor(text: string, start: RegExp, wanted: string): string {
  const blocks = text.split(start).map((part) => {
    const declared = part.match(/\b(?:def|func(?: \(.*?\))?|task) +["':]?(\w+)/)?.[1];
    const renamed = part.match(/^@.*\bname=["']([\w-]+)/)?.[1];
    return { names: [declared ?? [], renamed ?? []].flat(), text: part };
  });
  const [preamble, ...rest] = blocks;
  const named = namedBy(wanted, rest);
  const isUnknown = wanted === "" || wanted.includes("$");
  return [preamble, ...(isUnknown ? rest : named)].map((block) => block?.text).join("\n");
}

const PYTHON_FUNCTION = /(?<!^[@)].*\n)^(?=@|def )/m;

function nox(text: string, args: Words, env: Record<string, string>): string {
  const defaults = /options\.sessions\s*=\s*[[(]([^\])]*)/.exec(text)?.[1] ?? "";
  const chosen = valuesOf(args, "-s|-e|--sessions?").join(" ") || env.NOXSESSION;
  return codeFor(text, PYTHON_FUNCTION, chosen || (valuesOf(args, "-t|-k|--tags").length > 0 ? "" : defaults));
}

/** tox's settings, in INI or in TOML: the base environment, and each other one that is asked for. */
function tox(text: string, args: Words, env: Record<string, string>): string {
  const sections = text.split(/^(?=\[[\w"])/m).filter((part) => /^\[(tool\.tox|tox|testenv|env)/.test(part));
  const listed = /^env_?list\s*=\s*(.*(\n[ \t\]].*)*)/m.exec(text)?.[1];
  const chosen = valuesOf(args, "-e").join(" ") || env.TOXENV || env.TOX_ENV;
  const factors = valuesOf(args, "-f");
  const wanted = chosen || factors.join(" ") || (valuesOf(args, "-m").length > 0 ? undefined : listed);
  const nameOf = (part: string): string | undefined =>
    /^\[(?:testenv:|(?:tool\.tox\.)?env\.)"?([^\]"]+)/.exec(part)?.[1];
  const isWanted = (name: string): boolean =>
    !wanted ||
    /\$|\bALL\b/.test(wanted) ||
    (name.match(/[\w.]+/g) ?? []).every((factor) => mentions(wanted, factor)) ||
    ((name.includes("{") || factors.length > 0) &&
      (name.match(/[\w.]+/g) ?? []).some((factor) => wanted.includes(factor)));
  const own = sections.filter((part) => isWanted(nameOf(part) ?? "\0") && nameOf(part));
  const overridesBase =
    chosen?.split(/[ ,]/).every((name) => own.some((part) => nameOf(part) === name && /^commands\s*=/m.test(part))) ??
    false;
  const used = [...own, ...sections.filter((part) => !nameOf(part))];
  const borrowed = sections.filter((part) => used.some((one) => one.includes(`{${part.split("\n")[0]?.trim()}`)));
  return [...used, ...borrowed]
    .flatMap((part) => {
      const key = overridesBase && !nameOf(part) && !borrowed.includes(part) ? "commands_\\w+" : "commands\\w*";
      return [...part.matchAll(new RegExp(`^${key}\\s*=(.*(\\n([ \\t\\]].*)?)*)`, "gm"))];
    })
    .map(([, commands = ""]) =>
      commands
        .replace(/\[[^[\]]*\]/g, (list) => (list.includes(",") ? `${list.replace(/\s+/g, " ")}\n` : list))
        .replace(/[[\],]/g, " ")
        .replace(/\{env_?python\}/g, "python")
        .replace(/^[ \t]*([\w.!{}-][\w .!{}-]*): (.*)/gm, (_, when: string, command: string) =>
          when.includes("!") || isWanted(`{${when}}`) ? command : "",
        ),
    )
    .join("\n");
}

const scriptTable = v.fallback(v.record(v.string(), v.unknown()), {});

function jsonScripts(text: string, key: string, args: Words): string {
  const table = v.safeParse(v.pipe(v.string(), v.parseJson(), v.object({ [key]: scriptTable })), text);
  if (!table.success) return text;
  const blocks = Object.entries(table.output[key] ?? {}).map(([name, value]) => ({
    names: [name],
    text: (typeof value === "object" ? Object.values(value ?? {}) : [value]).flat().join("\n"),
  }));
  const hooks = /^(install|update)$/.test(args[0] ?? "") ? "post-install-cmd post-update-cmd" : "";
  return namedBy(`${args.join(" ")} ${hooks}`, blocks)
    .map((block) => block.text)
    .join("\n");
}

interface Runner {
  files: string[];
  isCode?: boolean;
  select(text: string, args: Words, env: Record<string, string>): string;
}

const targets = (args: Words): string => args.filter((arg) => !arg.startsWith("-")).join(" ");

const RUNNERS = new Map<string, Runner>(
  Object.entries({
    tox: { files: ["tox.ini", "tox.toml", "pyproject.toml", "setup.cfg"], select: tox },
    nox: { files: ["noxfile.py"], isCode: true, select: nox },
    invoke: {
      files: ["tasks.py"],
      isCode: true,
      select: (text, args) => codeFor(text, PYTHON_FUNCTION, targets(args)),
    },
    mage: { files: ["magefile.go"], isCode: true, select: (text, args) => codeFor(text, /^(?=func )/m, targets(args)) },
    rake: {
      files: ["Rakefile"],
      isCode: true,
      select: (text, args) => codeFor(text, /^(?=[ \t]*(?:task|def) )/m, targets(args) || "default"),
    },
    deno: {
      files: ["deno.json", "deno.jsonc"],
      select: (text, args) => (args[0] === "task" ? jsonScripts(text, "tasks", args) : ""),
    },
    composer: { files: ["composer.json"], select: (text, args) => jsonScripts(text, "scripts", args) },
    "pre-commit": {
      files: [".pre-commit-config.yaml"],
      select: (text, args) => (args[0] === "run" ? (text.match(/(?<=^[ \t-]*entry: ).*/gm) ?? []).join("\n") : ""),
    },
  } satisfies Record<string, Runner>),
);

export function isTaskRunner(program: string): boolean {
  return program === "task" || RUNNERS.has(program);
}

/** What Task, tox, nox, Rake and their like would run for this command line, and nothing of their other targets. */
export function recipesRunBy(
  files: RepoFiles,
  [program = "", ...args]: Words,
  cwd: string,
  env: Record<string, string>,
): Recipe[] {
  if (program === "task") return tasksRunBy(files, args, cwd);
  const runner = RUNNERS.get(program);
  if (!runner) return [];
  return runner.files
    .flatMap((name) => files.first(cwd, name) ?? [])
    .map((path) => ({
      text: runner.select(files.text(path).replaceAll("\r\n", "\n"), args, env),
      folder: dirname(path),
      via: path,
      isCode: runner.isCode,
    }));
}
