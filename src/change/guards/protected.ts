import { posix } from "node:path";
import { type FileDiff, linesOf } from "../../git/diff.ts";
import { matcher } from "../../system/files.ts";

/** Files that decide what is checked, who reviews, or what runs on someone's machine. All in lower case. */
const DEFAULTS: string[] = [
  ".github/{workflows,actions}",
  ".{gitea,forgejo,gitlab,circleci,ci,buildkite,woodpecker,semaphore,teamcity,tekton,azure-pipelines}",
  "**/{*.gitlab-ci,.gitlab-ci,.travis,.drone,.woodpecker,.cirrus,.appveyor,appveyor}.{yml,yaml}",
  "**/{azure-pipelines*,bitbucket-pipelines,bitrise,codemagic,cloudbuild,buildspec}.{yml,yaml}",
  "**/jenkinsfile*",
  "**/{drover.toml,drover.config.ts,local-check.config.ts}",
  "**/{.git,.husky,.githooks,.git-hooks,.hooks,githooks,git-hooks,.lefthook}",
  "**/{.pre-commit-config,lefthook,.lefthook,lefthook-local}.{yml,yaml,toml,json}",
  "**/{codeowners,.gitmodules,.gitattributes,.lfsconfig}",
  "**/{agents,agents.override,claude,claude.local,gemini}.md",
  "**/{.claude,.codex,.agents,.cursor,.gemini,.windsurf,.mcp.json,.cursorrules,.windsurfrules,.clinerules}",
  "**/{.opencode,opencode.json,opencode.jsonc}",
  ".github/{copilot-instructions.md,instructions,copilot,hooks,agents,skills,extensions,mcp.json,lsp.json}",
];

const SUBMODULE = "160000";
const SYMLINK = "120000";

function isEnvFile(path: string): boolean {
  const name = posix.basename(path);
  return /^\.env(rc$|$|\.)|\.env$/.test(name) && !/(^|\.)(example|sample|template|dist)(\.|$)/.test(name);
}

function leadsOut(path: string, target: string): boolean {
  // After a name, ".." climbs from wherever that name leads, and it may be a link itself.
  const climbsLate = /(^|\/)(?!\.\.?\/)[^/]+\/+(\.\/+)*\.\.(\/|$)/.test(target);
  const resolved = posix.join(posix.dirname(path), target);
  return climbsLate || /^([/\\]|[A-Za-z]:)/.test(target) || /^\.\.(\/|$)|(^|\/)\.git(\/|$)/i.test(resolved);
}

/** Gives the reason why an agent may not make a change by itself, if there is one. */
export function protection(globs: string[], exactPaths: string[]): (file: FileDiff) => string | undefined {
  // On macOS, a name in another case is the same file.
  const matches = matcher([...DEFAULTS, ...globs.map((glob) => glob.toLowerCase())]);
  const exact = new Set(exactPaths.map((path) => posix.normalize(path).toLowerCase()));
  const isProtected = (path: string): boolean => matches(path) || exact.has(path) || isEnvFile(path);
  return ({ path, oldPath, mode, oldMode, patch }) => {
    const hit = [path, oldPath].find((side) => isProtected(side.toLowerCase()));
    if (hit) return `${hit} is protected.`;
    if (mode === SUBMODULE || oldMode === SUBMODULE) return `${path} is a submodule.`;
    if (mode !== SYMLINK) return undefined;
    const target = linesOf(patch, "+").join("\n");
    // The diff of a link that only moved does not show its target.
    if (!target) return `${path} is a link that moved, so it may lead out of the repository.`;
    if (leadsOut(path, target)) return `${path} is a link that leads out of the repository.`;
    return path.toLowerCase() === ".github" ? `${path} is protected.` : undefined;
  };
}
