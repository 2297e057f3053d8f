import { type OmissionKind, placeholder } from "../draft.ts";
import { callsIn } from "../shell/commands.ts";
import { machineChange } from "../shell/system.ts";
import { type Platform, runnerOs } from "./scope.ts";

export interface Obstacle {
  kind: OmissionKind;
  reason: string;
}

const KNOWN_PROGRAM =
  /^(npm|npx|pnpm|yarn|bun|node|cargo|go|make|uv|pip3?|python3?|pytest|ruff|mypy|flake8|tox|nox|poetry|deno|swift|dotnet|bundle)\b/;
const RUNNER_VARIABLE = /\$\{?((?:GITHUB|GITEA|FORGEJO|RUNNER)_\w+)/g;
const HANDS_ON = /^\s*(echo|printf)\b[^;&|]*>>\s*"?\$\{?(GITHUB|GITEA|FORGEJO)_(ENV|OUTPUT|PATH)\}?"?\s*$/;

/** The command line that Actions gives a `shell`, or nothing for one that is not to be had here. */
export function argvFor(script: string, shell: string | undefined): string[] | undefined {
  const isBourne = shell === undefined || shell === "bash" || shell === "sh";
  if (isBourne && KNOWN_PROGRAM.test(script) && /^[\w ./:@=,+-]+$/.test(script)) return script.split(/ +/);
  // Only naming bash turns pipefail on.
  if (isBourne) return [shell ?? "bash", ...(shell === "bash" ? ["-eo", "pipefail"] : ["-e"]), "-c", script];
  if (/^python3?( \{0\})?$/.test(shell)) return ["python3", "-c", script];
  if (shell === "node {0}") return ["node", "-e", script];
  const [, custom] = /^((?:\S*\/)?(?:ba|z)?sh(?: [\w -]+)?) \{0\}$/.exec(shell) ?? [];
  return custom ? [...custom.split(/ +/), "-c", script] : undefined;
}

/** Values for those of the runner's variables that a script uses and that have a meaning here. */
export function runnerVariables(script: string, platform: Platform, actionPath?: string): Record<string, string> {
  const known = {
    GITHUB_WORKSPACE: placeholder("worktree"),
    GITHUB_SHA: placeholder("sha"),
    GITHUB_EVENT_NAME: "pull_request",
    GITHUB_STEP_SUMMARY: "/dev/null",
    RUNNER_OS: runnerOs(platform),
    ...(actionPath && { GITHUB_ACTION_PATH: `${placeholder("worktree")}/${actionPath}` }),
  };
  return Object.fromEntries(Object.entries(known).filter(([name]) => script.includes(name)));
}

/** The variables that a script gives to later steps. */
export function variablesSetBy(script: string): string[] {
  if (!/(GITHUB|GITEA|FORGEJO)_ENV\b/.test(script)) return [];
  return [...script.matchAll(/\b(?:echo|printf)\s+["']?(\w+)(?:=|<<)/g)].map(([, name = ""]) => name);
}

export function obstacleIn(script: string, env: Record<string, string>): Obstacle | undefined {
  if (machineChange(callsIn(script))) {
    const how = /\bsudo\s/.test(script) ? " with sudo" : "";
    return { kind: "system", reason: `it installs or changes things on the machine${how}; do that once yourself` };
  }
  if (/^\s*git (checkout|switch|pull|merge|rebase) (?!--? |\.)/m.test(script)) {
    return { kind: "runner", reason: "it moves to another commit" };
  }
  if (/\/(home|Users)\/runner\//.test([script, ...Object.values(env)].join(" "))) {
    return { kind: "runner", reason: "it uses a path on the runner" };
  }
  const variable = [...script.matchAll(RUNNER_VARIABLE)].find(([, name = ""]) => !(name in env))?.[1];
  return variable ? { kind: "runner", reason: `it uses $${variable}, which only a runner has` } : undefined;
}

/** Splits off the lines that only prepare the runner, where each line is a command that stands alone. */
export function withoutRunnerLines(script: string): { kept: string; dropped: string } {
  if (/<<|^\s*(if|for|while|case|until)\b|[{(|&]\s*$/m.test(script)) return { kept: script, dropped: "" };
  const lines = script.split(/(?<!\\)\n/);
  if (lines.some((line) => /['"]/.test(line.replace(/"(\\.|[^"\\])*"|'[^']*'/gs, ""))))
    return { kept: script, dropped: "" };
  const prepares = (line: string): boolean =>
    HANDS_ON.test(line) || (!!machineChange(callsIn(line)) && !/\bcd\s/.test(line));
  return { kept: lines.filter((line) => !prepares(line)).join("\n"), dropped: lines.filter(prepares).join("\n") };
}
