import { basename, relative } from "node:path";
import { withVariables } from "../../../scripts/shell/commands.ts";
import { changesPackages, isRoutine } from "../../../scripts/shell/kinds.ts";
import { INTERPRETER, type Runnable } from "../../../scripts/shell/reach.ts";
import {
  CHECKOUT,
  operandsOf,
  pathFrom,
  placesOf,
  type Traced,
  traceStep,
  UNKNOWN,
} from "../../../scripts/shell/trace.ts";
import { isInside } from "../../../system/paths.ts";
import { clonesBy, type GitCall, gitCallsOf } from "../harm/clones.ts";
import { isOwnPlace } from "../harm/strays.ts";
import type { Obstacle } from "./report.ts";

const ASKS_A_SERVER = /(?<![\w./-])git(?=( +-[Cc] +("[^"]*"|'[^']*'|[^\s"'])+)* +(clone|fetch|pull|submodule)\b)/g;
// git finds logins in its settings and through an askpass program, and curl in ~/.netrc.
const NO_LOGIN =
  "env HOME=/dev/null NETRC= GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_COUNT=0 GIT_ASKPASS= GIT_TERMINAL_PROMPT=0";
const PUBLIC_URL = /^https?:\/\/[^@?]+$/;
const KEPT_FOLDER = /\{\{ cache \}\}|RUNNER_TOOL_CACHE/;
/** These run what a project's own files tell them to. */
const TASK_RUNNER = /^(npm|pnpm|yarn|bun|deno|turbo|nx|lerna|g?make|just|task|mage|rake|tox|nox|invoke|composer)$/;
const ONLY_LOOKS = /^\S+ (info|why|ls|list|pack|-v|--version)( |$)/;
const SETS_PATH = /\bPATH=|(GITHUB|GITEA|FORGEJO)_PATH\b/;

const doubt = (reason: string): Obstacle => ({ kind: "runner", reason, unsure: true });

/** The same script, fetching as a stranger would. */
export function withoutLogins(script: string): string {
  return script.replace(ASKS_A_SERVER, `${NO_LOGIN} git`);
}

/** Where a step's own text puts another repository, from the checkout. */
export function clonedInto(task: Runnable): string | undefined {
  const [clone] = clonesBy(gitCallsOf(traceStep(task)));
  return clone && (relative(CHECKOUT, clone.folder) || ".");
}

function runsUnread({ program, file, args, cwd }: Traced, folders: string[]): boolean {
  const isFetched = (word: string): boolean => folders.some((folder) => isInside(pathFrom(cwd, word), folder));
  const operands = operandsOf(args).flat();
  const line = [program, ...args.flat()].join(" ");
  if (isRoutine(line) || changesPackages(line) || program === "configure") return false;
  if (file.includes("/")) return isFetched(file);
  if (TASK_RUNNER.test(program))
    return (
      !ONLY_LOOKS.test(line) && [".", ...args.flat().map((word) => word.replace(/^(-C|--\w+=)/, ""))].some(isFetched)
    );
  return (
    INTERPRETER.test(program) &&
    !args.flat().some((word) => /^-[epc]$/.test(word)) &&
    operands.slice(0, 1).some(isFetched)
  );
}

/** The folders of one job that hold other code than the commit's, which `init` cannot read. */
export class Fetched {
  private readonly calls: GitCall[] = [];
  private readonly others: string[] = [];

  /** Notes a step that runs. */
  add(task: Runnable): void {
    this.calls.push(...gitCallsOf(traceStep(task)));
  }

  /** Notes a folder that holds another commit of this repository. */
  addFolder(folder: string): void {
    this.others.push(...placesOf(folder, {}));
  }

  /** Whether the step clones another repository or has git work in one. */
  isUsedBy(task: Runnable): boolean {
    const calls = gitCallsOf(traceStep(task));
    const folders = this.foldersAfter(calls);
    const isInOne = ({ folder }: GitCall): boolean => folders.some((one) => isInside(folder, one));
    return clonesBy(calls).length > 0 || calls.some(isInOne);
  }

  /** Whether it would take the job's own checkout off the commit. */
  leavesTheCommit(task: Runnable): boolean {
    const calls = gitCallsOf(traceStep(task));
    const folders = this.foldersAfter(calls).filter((folder) => folder !== CHECKOUT);
    const moves = calls.filter(({ verb }) => /^(checkout|switch|pull|merge|rebase)$/.test(verb));
    const isElsewhere = moves.length > 0 && moves.every(({ folder }) => folders.some((one) => isInside(folder, one)));
    return !isElsewhere && /^[^\S\r\n]*git (checkout|switch|pull|merge|rebase) (?!--? |\.)/m.test(task.script);
  }

  /** Whether it fetches from anything but a plain web address, or in words that `withoutLogins` would miss. */
  needsLogin(task: Runnable): boolean {
    const calls = gitCallsOf(traceStep(task));
    const asking = calls.filter(({ verb }) => /^(clone|fetch|pull|submodule)$/.test(verb));
    if (asking.length === 0 || !this.isUsedBy(task)) return false;
    const urls = clonesBy([...this.calls, ...calls]).flatMap((clone) => clone.urls);
    return (
      !urls.every((url) => PUBLIC_URL.test(url)) || (task.script.match(ASKS_A_SERVER) ?? []).length < asking.length
    );
  }

  obstacleFor(task: Runnable): Obstacle | undefined {
    const commands = traceStep(task);
    const calls = gitCallsOf(commands);
    const clones = clonesBy(calls);
    if (this.needsLogin(task)) return doubt("it fetches another repository, and may use a login of yours");
    const lasts = clones.length > 0 && KEPT_FOLDER.test(withVariables(`${task.cwd} ${task.script}`, task.env));
    if (
      lasts ||
      clones.some(({ folder }) => isInside(CHECKOUT, folder) || folder.includes(UNKNOWN) || !isOwnPlace(folder))
    )
      return doubt("it fetches another repository into a folder that is not new for each run");
    const folders = this.foldersAfter(calls);
    const unread = commands.find((command) => runsUnread(command, folders));
    const isOnPath = SETS_PATH.test(task.script) && folders.some((folder) => task.script.includes(basename(folder)));
    if (!unread && !isOnPath) return undefined;
    const reason = `it runs ${unread?.program ?? "programs"} from fetched code, which drover has not read`;
    return { ...doubt(reason), isNeeded: true };
  }

  private foldersAfter(calls: GitCall[]): string[] {
    return [...this.others, ...clonesBy([...this.calls, ...calls]).map(({ folder }) => folder)];
  }
}
