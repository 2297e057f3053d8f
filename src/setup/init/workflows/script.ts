import { join } from "node:path";
import { quoted } from "../../../scripts/shell/commands.ts";
import { placeholder, type ShellTask } from "../../../scripts/shell-task.ts";
import type { Guard } from "./condition.ts";
import { withMergeParents } from "./history.ts";
import { type Scope, WORKTREE, workspaceOf } from "./scope.ts";

const KNOWN_PROGRAM =
  /^(npm|npx|pnpm|yarn|bun|node|cargo|go|make|uv|pip3?|python3?|pytest|ruff|mypy|flake8|tox|nox|poetry|deno|swift|dotnet|bundle|golangci-lint|pre-commit|actionlint|zizmor|typos)( |$)/;
const SCRATCH_INSTALL =
  /\bsudo (?:-[EH] )*(?=(npm|pnpm|yarn|corepack|gem install|pip3? install|pipx|python3? -m pip)\b)/g;
const BASE_BRANCH =
  /\borigin\/(\$\{\{\s*github\.(base_ref|event\.(pull_request\.base\.ref|repository\.default_branch))\s*\}\}|\$GITHUB_BASE_REF|\$\{GITHUB_BASE_REF\}|(main|master)(?![\w/-]))/g;
const SET_BY_A_RUN =
  /^((GITHUB|GITEA|FORGEJO)_(ENV|OUTPUT|PATH)|GITHUB_(WORKSPACE|SHA|EVENT_NAME|STEP_SUMMARY|ACTIONS)|RUNNER_(OS|ARCH|TEMP|WORKSPACE|TOOL_CACHE|DEBUG))$/;

/** The command line that Actions gives a `shell`, or nothing for one that is not to be had here. */
export function argvFor(script: string, shell: string | undefined): string[] | undefined {
  const isBourne = shell === undefined || shell === "bash" || shell === "sh";
  if (isBourne && KNOWN_PROGRAM.test(script) && /^[\w ./:@=,+-]+$/.test(script)) return script.split(/ +/);
  // Only naming bash turns pipefail on, and it matters only to a pipe.
  if (isBourne)
    return [
      shell ?? "bash",
      ...(shell === "bash" && script.includes("|") ? ["-eo", "pipefail"] : ["-e"]),
      "-c",
      script,
    ];
  if (/^python3?( \{0\})?$/.test(shell)) return ["python3", "-c", script];
  if (shell === "node {0}") return ["node", "-e", script];
  const [, custom] = /^((?:\S*\/)?(?:ba|z)?sh(?: [\w -]+)?) \{0\}$/.exec(shell) ?? [];
  return custom ? [...custom.split(/ +/), "-c", script] : undefined;
}

export function isShellText(shell: string | undefined): boolean {
  return !/^(python|node)/.test(shell ?? "");
}

/** The checkout has no remote, so the branch that a pull request goes into is named by its commit. */
export function withBase(written: string): string {
  const base = placeholder("github.event.pull_request.base.sha");
  return withMergeParents(written, base).replace(BASE_BRANCH, () => base);
}

/** Installs that would go into the system go into the job's own prefix, which takes no `sudo`. */
export function forScratch(script: string): string {
  return script
    .replace(SCRATCH_INSTALL, "")
    .replace(/\bpip3? install .*/g, (line) => line.replace(/ --(system|user|break-system-packages)(?= |$)/g, ""))
    .replace(/(\bplaywright install.*) --with-deps/g, "$1");
}

/** A runner's folders have no spaces in their paths, so workflows seldom quote them. This machine's may. */
export function withQuotedFolders(script: string): string {
  const quotedOrFolder = /"(?:\\.|[^"\\])*"|'[^']*'|(?<!\S)#.*|(\$\{\{ (?:worktree|temp|cache) \}\})/g;
  return script.includes("<<")
    ? script
    : script.replace(quotedOrFolder, (text, folder) => (folder ? `"${text}"` : text));
}

/** Values for those of the runner's variables that a script uses and that a run does not set. */
export function runnerVariables(script: string, scope: Scope): Record<string, string> {
  const known = {
    GITHUB_ACTION_PATH: scope.actionPath && `${WORKTREE}/${scope.actionPath}`,
    GITHUB_WORKSPACE: scope.checkoutPath && workspaceOf(scope),
    GITHUB_REPOSITORY: scope.repository,
    GITHUB_RUN_ID: "1",
    GITHUB_RUN_NUMBER: "1",
  };
  return Object.fromEntries(
    Object.entries(known).flatMap(([name, value]) => (value && script.includes(name) ? [[name, value]] : [])),
  );
}

/** A variable that the script needs and that only a runner has. */
export function runnerOnlyVariable(script: string, env: Record<string, string>): string | undefined {
  return [...script.matchAll(/\$\{?((?:GITHUB|GITEA|FORGEJO|RUNNER)_\w+)(?![\w:-])/g)]
    .map(([, name = ""]) => name)
    .find((name) => !(name in env) && !SET_BY_A_RUN.test(name) && !script.includes(`${name}=`));
}

/** The names that a script writes to `$GITHUB_ENV` or `$GITHUB_OUTPUT`, each with the text that it gives them. */
export function handedOnBy(script: string, file: "ENV" | "OUTPUT"): [name: string, value: string][] {
  if (!new RegExp(`(GITHUB|GITEA|FORGEJO)_${file}\\b`).test(script)) return [];
  const others = file === "ENV" ? /_OUTPUT\b/ : /_ENV\b/;
  return [...script.matchAll(/\b(?:echo|printf)\s+(?:-e )?["']?([\w-]+)(?:=|<<)([^>\n]*)(.*)/g)]
    .filter(([, , , target = ""]) => !others.test(target))
    .map(([, name = "", value = ""]) => [name, value.replace(/["']/g, "").trim()]);
}

/** A `working-directory` as the config takes it: relative to the checkout, or else beginning with a placeholder. */
export function folderOf(written: string, scope: Scope): string {
  const path = written
    .replace(/^~(?=\/|$)/, placeholder("home"))
    .replace(/^\$\{?GITHUB_WORKSPACE\}?/, () => workspaceOf(scope));
  if (/^[/$]/.test(path) && !path.startsWith(WORKTREE)) return path;
  const whole = join(
    path.startsWith(WORKTREE) ? path.replace(WORKTREE, ".") : join(scope.checkoutPath ? ".." : ".", path),
    ".",
  );
  const inside =
    scope.checkoutPath && `${whole}/`.startsWith(`../${scope.checkoutPath}/`)
      ? join(".", whole.slice(scope.checkoutPath.length + 3))
      : whole;
  const folder = inside.replace(/(?<=.)\/$/, "");
  return /^\.\.(\/|$)/.test(folder) ? `${WORKTREE}/${folder}` : folder;
}

const CLOSERS: Record<string, string> = {
  if: "fi",
  case: "esac",
  for: "done",
  while: "done",
  until: "done",
  "(": ")",
  "{": "}",
};
const NESTING =
  /\b(?<=(^|[;&|(){!]|\b(then|else|do))\s*)(if|for|while|until|case|fi|done|esac)\b|(?<![^\s;&|()])[{}](?![^\s;&|)<>])|[()]/gm;

/** The script's commands one by one, where each stands alone; otherwise the script whole. */
export function statementsOf(script: string): string[] {
  const bare = script.replace(/^[^\S\r\n]*#.*$/gm, "");
  const lines = bare.split(/(?<![\\|]|&&|(?<!\\)[ \t])[ \t]*\n/).filter((line) => line.trim());
  const unquoted = (line: string): string => line.replace(/\\[^\n]|"(\\.|[^"\\])*"|'[^']*'/gs, "_");
  if (/<</.test(bare) || lines.some((line) => /['"]/.test(unquoted(line).replace(/\s#.*/, "")))) return [script];
  const statements: string[] = [];
  const awaited: string[] = [];
  let goesOn = false;
  for (const line of lines) {
    statements.push(goesOn || awaited.length > 0 ? `${statements.pop()}\n${line}` : line);
    const code = unquoted(line).replace(/\s#.*/, "");
    goesOn = /(&&|\|)$/.test(code.trimEnd());
    for (const word of code.match(NESTING) ?? []) {
      const closer = CLOSERS[word];
      if (closer) awaited.push(closer);
      else if (word === awaited.at(-1)) awaited.pop();
      // Only the pattern of a `case` closes what was never opened.
      else if (word !== ")" || awaited.at(-1) !== "esac") return [script];
    }
  }
  return awaited.length === 0 ? statements : [script];
}

/** The same task, ending at once where a guard says so. Its folder may then not exist, so it is entered afterwards. */
export function guarded(task: ShellTask, guards: Guard[]): ShellTask {
  if (guards.length === 0) return task;
  const lines = guards.map(({ skipIf }) => `if ${skipIf}; then exit 0; fi`);
  if (task.cwd !== ".") lines.push(`cd "${task.cwd.replace(/["`\\]|\$(?!\{\{)/g, "\\$&")}"`);
  const env = Object.assign({}, task.env, ...guards.map((guard) => guard.env));
  return prefixed({ ...task, cwd: ".", env }, lines);
}

/** The same task with some lines of bash before it. */
export function prefixed(task: ShellTask, lines: string[]): ShellTask {
  const [program, ...args] = task.argv;
  const isScript = program === "bash" && args.at(-2) === "-c";
  const script = [...lines, isScript ? args.at(-1) : task.argv.map(quoted).join(" ")].join("\n");
  return { ...task, script, argv: [...(isScript ? task.argv.slice(0, -1) : ["bash", "-e", "-c"]), script] };
}
