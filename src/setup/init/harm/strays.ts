import { leadsToToolchains } from "../../../check/machine/toolchains.ts";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { type Runnable, tracesOf } from "../../../scripts/shell/reach.ts";
import {
  HOME,
  isInJob,
  OWN_PROCESS,
  operandsOf,
  pathFrom,
  rootsOf,
  type Traced,
  UNKNOWN,
} from "../../../scripts/shell/trace.ts";

export type Stray = "ends" | "deletes" | "writes";

const REMOVER = /^(rm|rmdir|unlink|shred|rimraf|del|del-cli|trash|premove)$/;
/** These folders of a scratch home are, or hold, links to the user's own. */
const LINKED = /^\/(\.|go(\/pkg|$)|Library|Android|[^/]*[*@{]|$)|^$/;

function valuesAfter(args: string[][], flag: RegExp): string[] {
  return args.flatMap(([first = ""], at) => {
    const [name = "", joined] = first.split(/=(.*)/);
    return flag.test(name) ? (joined === undefined ? (args[at + 1] ?? []) : [joined]) : [];
  });
}

const has = (args: string[][], flag: RegExp): boolean => args.some(([first = ""]) => flag.test(first));

function removedBy({ program, args }: Traced): string[] {
  if (REMOVER.test(program)) return operandsOf(args).flat();
  if (program === "find") return has(args, /^(-delete|rm)$/) ? rootsOf(args) : [];
  if (program === "mv") return operandsOf(args).slice(0, -1).flat();
  if (program === "rsync" && has(args, /^--delete/)) return args.at(-1) ?? [];
  return program === "git" && has(args, /^(clean|--hard)$/) ? [valuesAfter(args, /^-C$/)[0] ?? "."] : [];
}

/** What it adds to or changes, so that what was there before still matters. */
function changedBy({ program, args }: Traced): string[] {
  const operands = operandsOf(args);
  const orHere = (paths: string[]): string[] => (paths.length > 0 ? paths : ["."]);
  if (/^(cp|mv|ln|install|rsync)$/.test(program)) {
    const named = program === "rsync" ? [] : valuesAfter(args, /^(-[a-zA-Z]*t|--target-directory)$/);
    return named.length > 0 ? named : (operands.at(-1) ?? []);
  }
  if (/^(sed|perl)$/.test(program) && has(args, /^(-[a-zA-Z]*i|--in-place)/)) return operands.at(-1) ?? [];
  if (program === "tar" && (/^-?[a-zA-Z]*x/.test(args[0]?.[0] ?? "") || has(args, /^(-x|--extract)/)))
    return orHere(valuesAfter(args, /^(-[a-zA-Z]*C|--directory)$/));
  return program === "unzip" ? orHere(valuesAfter(args, /^-[a-z]*d$/)) : [];
}

function overwrittenBy({ program, args, outputs }: Traced): string[] {
  const flag = { curl: /^(-[a-zA-Z]*o|--output)$/, wget: /^(-[a-zA-Z]*O|--output-document)$/, dd: /^of$/ };
  if (/^(tee|truncate)$/.test(program)) return [...outputs, ...operandsOf(args).flat()];
  return Object.hasOwn(flag, program)
    ? [...outputs, ...valuesAfter(args, flag[program as keyof typeof flag])]
    : outputs;
}

const withinHome = (path: string): string | undefined =>
  `${path}/`.startsWith(`${HOME}/`) ? path.slice(HOME.length) : undefined;

/** Whether a path is in the job's own folders, or in a part of its home that leads to none of the user's tools. */
export function isOwnPlace(path: string): boolean {
  const inHome = withinHome(path);
  return inHome === undefined ? isInJob(path) : !inHome.startsWith("/@") && !leadsToToolchains(inHome.slice(1));
}

function endsOthers({ program, args }: Traced): boolean {
  if (/^(kill-port|killport|fkill|fkill-cli|taskkill|freeport)(@|$)/.test(program)) return true;
  const line = [program, ...args.flat()].join(" ");
  if (program !== "kill")
    return /^(fuser .*-\w*k|pm2 (kill|delete|stop)|tmux kill-|nginx .*-s|gradlew? --stop|(redis-cli|mysqladmin) .*shutdown)/i.test(
      line,
    );
  const targets = args.filter(([first = ""], at) => !first.startsWith("-") && args[at - 1]?.[0] !== "-s").flat();
  const isOwn = (target: string): boolean => target.endsWith(OWN_PROCESS) || /^(%.*|0|)$/.test(target);
  return !has(args, /^-[0l]$/) && (!targets.every(isOwn) || args.at(-1)?.[0] === "-1");
}

/** What a command may do beyond its job, unless its text proves otherwise. */
function strayOf(given: Traced): Stray | undefined {
  const [[next = ""] = [], ...rest] = given.args;
  // `yarn rimraf` and `shx rm` run the program that they name.
  const isWrapped =
    given.program === "shx" || (/^(pnpm|yarn|bun)$/.test(given.program) && /rimraf|kill|^del/.test(next));
  const command = isWrapped ? { ...given, program: next, args: rest } : given;
  const { program, args, cwd } = command;
  const places = (words: string[]): string[] =>
    words.filter((word) => !/^(-?|\/dev\/.*)$/.test(word)).map((word) => pathFrom(cwd, word));
  if (endsOthers(command)) return "ends";
  if (places(removedBy(command)).some((path) => !isOwnPlace(path) || LINKED.test(withinHome(path) ?? "-")))
    return "deletes";
  const written = [
    ...places(changedBy(command)),
    // A temporary file that is written whole carries nothing over from an earlier run.
    ...places(overwrittenBy(command)).filter((path) => !path.startsWith("/tmp/")),
    // These destroy nothing, so only a place that is known counts.
    ...places(/^(mkdir|touch)$/.test(program) ? operandsOf(args).flat() : []).filter(
      (path) => !path.startsWith(UNKNOWN),
    ),
  ];
  return written.every(isOwnPlace) ? undefined : "writes";
}

/** What a step may do beyond its job's folders and processes, if it may. */
export function strayIn(files: RepoFiles, task: Runnable): { does: Stray; program: string; via?: string } | undefined {
  for (const { commands, via } of tracesOf(files, task)) {
    for (const command of commands) {
      const does = strayOf(command);
      if (does) return { does, program: command.program || ">", via };
    }
  }
  return undefined;
}
