// What an agent must not see of a checkout. The protocol has no way to tell it to ignore a repository's settings.
import { lstatSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { DroverError } from "../../system/errors.ts";
import { isInside } from "../../system/paths.ts";
import { entriesOf, words } from "../../system/user-paths.ts";

/** These count in any folder. Each is filed under its name in lower case. */
const ANYWHERE = new Map(
  words(`
    AGENTS.md AGENTS.override.md AGENT.md CLAUDE.md CLAUDE.local.md GEMINI.md QWEN.md CONTEXT.md .goosehints
    .cursorrules .windsurfrules .clinerules .mcp.json opencode.json opencode.jsonc
    .agents .claude .codex .gemini .opencode .copilot .qwen .goose .cursor .windsurf .kiro .augment .kimi .vibe .factory
  `).map((name) => [name.toLowerCase(), name]),
);

/** Where it starts. A `.env` there can name another address for its key. */
const AT_THE_TOP = new Set(
  words(`
    .env .env.local .geminiignore .vscode/mcp.json .github/copilot-instructions.md .github/instructions .github/copilot
    .github/hooks .github/agents .github/skills .github/extensions .github/plugin .github/mcp.json .github/lsp.json
  `),
);
const ABOVE_THOSE = new Set([...AT_THE_TOP].map(dirname));

const SKIPPED = new Set([".git", "node_modules"]);
const MOST_LINKS = 40;

function linkAt(path: string): string | undefined {
  try {
    return lstatSync(path).isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Where `path` leads, if it never leaves `root`, which holds no link. Not `realpath`: a way through `/proc/self` ends
 * elsewhere for the agent than for drover.
 */
export function followInside(root: string, path: string): string | undefined {
  let at = root;
  let ahead: string[] = [];
  const turnTo = (way: string): boolean => {
    if (isAbsolute(way)) at = root;
    ahead = [...(isAbsolute(way) ? way.slice(root.length) : way).split("/"), ...ahead];
    return !isAbsolute(way) || isInside(way, root);
  };
  if (!turnTo(path)) return undefined;
  for (let links = 0, name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const next = join(at, name);
    if (!isInside(next, root)) return undefined;
    const target = linkAt(next);
    if (target === undefined) at = next;
    else if (++links > MOST_LINKS || !turnTo(target)) return undefined;
  }
  return at;
}

/** A name in another case counts where it is the same file, as on macOS. */
function isForAgents(folder: string, lowerName: string): boolean {
  const name = ANYWHERE.get(lowerName);
  return name !== undefined && lstatSync(join(folder, name), { throwIfNoEntry: false }) !== undefined;
}

/** The checkout's settings, hooks, plugins, MCP servers and instructions for agents. Throws if one cannot be hidden. */
export function agentFilesIn(worktree: string): string[] {
  const found = new Set<string>();
  const followed = (path: string): string => {
    const target = followInside(worktree, path);
    if (target && !isInside(path, target)) return target;
    const link = relative(worktree, path);
    throw new DroverError(`${link} would give it settings, and is a link to a place that drover cannot hide.`);
  };
  const search = (folder: string, known: string): void => {
    for (const entry of entriesOf(folder)) {
      const [path, name] = [`${folder}/${entry.name}`, entry.name.toLowerCase()];
      if (isForAgents(folder, name) || AT_THE_TOP.has(known + name))
        found.add(entry.isSymbolicLink() ? followed(path) : path);
      else if (entry.isDirectory() && !SKIPPED.has(name)) search(path, `${known}${name}/`);
      else if (entry.isSymbolicLink() && ABOVE_THOSE.has(known + name)) search(followed(path), `${name}/`);
    }
  };
  search(worktree, "");
  return [...found];
}
