import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { commandsIn, lineOf } from "../../../scripts/shell/commands.ts";
import { type Reached, type Runnable, reach } from "../../../scripts/shell/reach.ts";
import { strayIn } from "../harm/strays.ts";
import { installsOwnWork, isHousework, machineChange, onlyProvisions } from "../harm/system.ts";
import type { Equivalent } from "./actions/action.ts";
import { pinnedManager, rustToolchain } from "./actions/setup.ts";
import type { Obstacle } from "./report.ts";
import { statementsOf } from "./script.ts";
import { toolVersion } from "./versions.ts";

/** A script without the statements that prepare a runner, and what stands in for those. */
export interface Trimmed extends Required<Pick<Equivalent, "tools" | "env" | "provides">> {
  script: string;
  lost: Obstacle[];
  dropped?: Runnable;
}

const PACKAGE_LIST = /^(apt(-get|-fast|itude)?|yum|dnf|apk|brew|snap|zypper) (?:.* )?(?:install|add) (.*)/;

function packagesIn(reached: Reached[]): string[] {
  const lists = reached.flatMap(({ words }) => PACKAGE_LIST.exec(lineOf(words))?.[3]?.split(" ") ?? []);
  return [...new Set(lists.filter((word) => /^[a-z]/.test(word) && word !== "sudo"))];
}

export function systemObstacle(reached: Reached[], wholeStep: Reached[] = reached): Obstacle | undefined {
  const change = machineChange(reached);
  if (!change) return undefined;
  const isNeeded = installsOwnWork(reached, wholeStep);
  const minor = !isNeeded && onlyProvisions(reached);
  const packages = packagesIn(reached);
  const what = `${change.asRoot ? "sudo " : ""}${lineOf(change.words)
    .split(" ")
    .slice(0, 3)
    .join(" ")
    .replace(/ \S*[^\w\s-].*/, "")}`;
  const reason =
    minor && packages.length > 0
      ? `CI installs system packages, which you need too: ${packages.join(" ")}`
      : `it changes the machine (${what}${change.via ? `, in ${change.via}` : ""})`;
  return { kind: "system", reason, minor, isNeeded };
}

/** What a command that only chooses a tool, or fetches the history that the checkout has anyway, comes to. */
function standIn(files: RepoFiles, line: string, fetches: boolean): Equivalent | undefined {
  const [, manager, version] = /^corepack (?:prepare|install -\S+|use) (pnpm|yarn)@([\d.]*)/.exec(line) ?? [];
  if (manager) return { tools: { [manager]: version || "*" } };
  if (/^corepack (enable|prepare|install)\b|^npm (i|install) .*-g\S* .*corepack\S*( --?\w+)*$/.test(line))
    return { tools: pinnedManager(files) };
  const toolchain = /^rustup (?:default|override set) (\S+)/.exec(line)?.[1];
  if (toolchain) return rustToolchain(toolchain);
  const node = /^nvm (?:install|use) (?:--\S+ )*(\S+)/.exec(line)?.[1];
  if (node) return { tools: { node: toolVersion(node, undefined) } };
  return !fetches && /^git fetch\b/.test(line) ? {} : undefined;
}

/** The parts of a plain `a && b`, so that an install of system packages can go and what follows it stay. */
function partsOf(statement: string): string[] {
  const isPlain = !/[;({'"`]|\|\||(?<!\\|&&)\n/.test(statement);
  return isPlain ? statement.split(/(?:(?<!\s)\s+)?&&\s*(?:\\\n\s*)?/) : [statement];
}

/** `fetches` says that git works on another repository here. */
export function trim(files: RepoFiles, task: Runnable, script: string, fetches: boolean): Trimmed {
  const trimmed: Trimmed = { script, tools: {}, env: {}, provides: [], lost: [] };
  const dropped: Reached[] = [];
  const [kept, gone]: [string[], string[]] = [[], []];
  let hasChanged = false;
  const stays = (part: string): boolean => {
    if (/\bnvm which\b/.test(part)) return false;
    const standIns = commandsIn(part).map((words) => standIn(files, lineOf(words), fetches));
    for (const one of standIns) {
      Object.assign(trimmed.tools, one?.tools);
      Object.assign(trimmed.env, one?.env);
    }
    if (standIns.length > 0 && !standIns.includes(undefined)) return false;
    const reached = reach(files, { ...task, script: part });
    // Without its `cd`, the rest would run in the wrong folder.
    if (!machineChange(reached) || /^\s*cd\s|[;&]\s*cd\s/.test(part)) return true;
    dropped.push(...reached);
    gone.push(part);
    return false;
  };
  for (const statement of statementsOf(script)) {
    const parts = partsOf(statement);
    const staying = parts.filter(stays);
    hasChanged ||= staying.length < parts.length;
    if (staying.length > 0) kept.push(staying.length < parts.length ? staying.join(" && ") : statement);
  }
  if (!hasChanged) return trimmed;
  const rest = kept.join("\n").trim();
  const obstacle = systemObstacle(dropped, reach(files, task));
  const left = { ...task, script: rest };
  // A step that frees a runner's disk takes `sudo` for only some of it.
  const freesSpace = ({ words }: Reached): boolean => words[0] === "rm" && strayIn(files, left)?.does === "deletes";
  const isLeftover = obstacle && reach(files, left).every((one) => isHousework(one) || freesSpace(one));
  const mentioned = dropped.flatMap(
    ({ words }) =>
      words
        .slice(1)
        .join(" ")
        .match(/[\w+.-]+/g) ?? [],
  );
  return {
    ...trimmed,
    script: isLeftover ? "" : rest,
    provides: mentioned,
    lost: obstacle ? [obstacle] : [],
    dropped: { ...task, script: gone.join("\n") },
  };
}
