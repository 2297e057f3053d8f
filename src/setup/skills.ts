// The skills are installed as one link into the package, so upgrading drover upgrades them.
import { existsSync, lstatSync, mkdirSync, readlinkSync, symlinkSync, unlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { DroverError } from "../system/errors.ts";
import { namesIn, readCached } from "../system/files.ts";
import { packageRoot } from "../system/paths.ts";
import { changeCodexServer, type ServerChange } from "./codex-server.ts";

export type CodingAgent = "claude" | "codex";

export interface SkillsReport {
  agent: CodingAgent;
  state: "installed" | "removed" | "unchanged";
  /** The link. */
  path: string;
  skills: string[];
  /** The file that registers `drover mcp`. Claude Code's is part of the plugin. */
  server: string;
  dryRun: boolean;
}

/** Claude Code loads a whole plugin from its skills folder. Codex reads skills at any depth of its own. */
const TARGETS: Record<CodingAgent, string> = { claude: "plugin", codex: "plugin/skills" };

function linkPath(agent: CodingAgent): string {
  const claudeHome = process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
  return resolve(agent === "claude" ? claudeHome : join(homedir(), ".agents"), "skills/drover");
}

/** Whether a link leads into a copy of drover, or did until that copy was removed. */
function leadsToDrover(target: string, agent: CodingAgent): boolean {
  if (!target.endsWith(`/${TARGETS[agent]}`)) return false;
  const root = target.slice(0, -TARGETS[agent].length);
  if (!existsSync(target)) return root.endsWith("/drover/");
  return readCached<{ name?: string }>(join(root, "package.json"))?.name === "drover";
}

/** Where drover's link leads now. Throws when something of the user's is in its place. */
function installedTarget(path: string, agent: CodingAgent): string | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const target = stats.isSymbolicLink() ? resolve(dirname(path), readlinkSync(path)) : "";
  if (leadsToDrover(target, agent)) return target;
  throw new DroverError(`${path} is not drover's, so it was left alone. Move it away, then try again.`);
}

export function changeSkills(verb: "install" | "uninstall", agent: CodingAgent, dryRun: boolean): SkillsReport {
  const path = linkPath(agent);
  const current = installedTarget(path, agent);
  const wanted = verb === "install" ? join(packageRoot, TARGETS[agent]) : undefined;
  const server: ServerChange = agent === "codex" ? changeCodexServer(verb) : { path: join(path, ".mcp.json") };
  if (!dryRun) server.save?.();
  if (current !== wanted && !dryRun) {
    if (current) unlinkSync(path);
    if (wanted) {
      mkdirSync(dirname(path), { recursive: true });
      symlinkSync(wanted, path);
    }
  }
  const state = current === wanted && !server.save ? "unchanged" : wanted ? "installed" : "removed";
  const skills = namesIn(join(packageRoot, "plugin/skills")).map((name) => `drover:${name}`);
  return { agent, state, path, skills: skills.sort(), server: server.path, dryRun };
}
