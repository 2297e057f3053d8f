// A clone's git settings and hooks can name programs, and an agent can write them. In work for an agent, git is given
// a stand-in for the clone's git folder: links to its data, and a copy of those settings that are only data.

import { existsSync, lstatSync, mkdirSync, readlinkSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { DroverError } from "../system/errors.ts";
import { capture, type Env } from "../system/exec.ts";
import { namesIn, physical, readText, remove, writeText } from "../system/files.ts";
import { digest } from "../system/hash.ts";
import { cacheDir, stateDir } from "../system/paths.ts";

/** The clone that a server was started in, and so the only folders that the user, and not an agent, has chosen. */
interface Served {
  commonDir: string;
  worktree?: string;
}

type Setting = [key: string, value: string];

const LINKED = ["objects", "refs", "packed-refs", "logs", "info", "shallow", "worktrees", "lfs"];
/** A link to the git folder of the worktree that a shield is for. */
const OWNER = "owner";

/** They say which repository it is, and so which of the user's grants and pull requests apply. */
const OF_REMOTES = /^(remote\..+\.(url|pushurl|gh-resolved)|drover\.remote)$/;
const OTHER_DATA = new RegExp(
  `^(${[
    String.raw`core\.(repositoryformatversion|bare|filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol)`,
    String.raw`core\.(excludesfile|sparsecheckout|sparsecheckoutcone)|index\.sparse`,
    String.raw`extensions\.(objectformat|compatobjectformat|refstorage|partialclone)`,
    String.raw`remote\.(pushdefault|.+\.(fetch|push|promisor|partialclonefilter))`,
    String.raw`branch\..+\.(remote|pushremote|merge)|push\.default|submodule\..+\.(url|active)`,
    String.raw`(user|author|committer)\.(name|email)|user\.signingkey|commit\.gpgsign|gpg\.format`,
  ].join("|")})$`,
);

/** The user's global settings may lead to hooks in the worktree, or have git tidy the clone. */
const OVERRIDES: Setting[] = [
  ["core.hookspath", "/dev/null"],
  ["core.fsmonitor", "false"],
  // Git would work in a submodule with that one's own settings.
  ["diff.ignoresubmodules", "dirty"],
  ["submodule.recurse", "false"],
  ["fetch.recursesubmodules", "false"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
];

/** The remotes that each clone had when this process first saw it. */
const firstRemotes = new Map<string, string>();
let served: Served | null | undefined;

function shieldsDir(): string {
  return join(physical(stateDir()), "shields");
}

/** A mirror, or a repository among a workspace's records. Confined code can write to other parts of these folders. */
function isDrovers(gitDir: string): boolean {
  const fits = (root: string, place: RegExp): boolean =>
    [root, physical(root)].some((top) => place.test(relative(top, gitDir)));
  return fits(stateDir(), /^repos\//) || fits(cacheDir(), /^checkouts\/[^/]+\/\d+\/records(\/|$)/);
}

/** From `git config -z --list --show-scope`. A key with no value is true. */
function settingsOfClone(listing: string): Setting[] {
  return [...listing.matchAll(/([^\0]*)\0([^\n\0]*)(?:\n([^\0]*))?\0/g)].flatMap(
    ([, scope, key = "", value = "true"]) =>
      scope === "local" || scope === "worktree" ? [[key, value] satisfies Setting] : [],
  );
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

function inGitsSyntax([key, value]: Setting): string {
  const [, section, name, variable] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(key) ?? [];
  return `[${section}${name === undefined ? "" : ` ${quoted(name)}`}]\n${variable} = ${quoted(value)}\n`;
}

function writeShield(folder: string, commonDir: string, gitDir: string, settings: Setting[]): void {
  const config = settings.map(inGitsSyntax).join("");
  if (readText(join(folder, "config")) === config) return;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of [...LINKED, OWNER]) {
    try {
      symlinkSync(name === OWNER ? gitDir : join(commonDir, name), join(folder, name));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
  }
  writeText(join(folder, "config"), config, 0o600);
}

/** The variables under which git, run there, reads neither the settings nor the hooks of the clone that it finds. */
export async function shieldFor(cwd: string, env: Env): Promise<Env> {
  if (env.GIT_DIR && isDrovers(env.GIT_DIR)) return {};
  const [found, listed] = await Promise.all([
    capture(["git", "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir"], { cwd, env }),
    capture(["git", "config", "-z", "--list", "--show-scope"], { cwd, env }),
  ]);
  const [commonDir, gitDir] = found.stdout.split("\n");
  // With this, one that appears there in the meantime is not found.
  if (found.exitCode !== 0 || !commonDir || !gitDir) return { GIT_COMMON_DIR: "/dev/null" };
  if (isDrovers(commonDir)) return { GIT_COMMON_DIR: commonDir };
  if (listed.exitCode !== 0) throw new DroverError(`git config failed: ${listed.stderr.trim()}`);

  const settings = settingsOfClone(listed.stdout);
  const remotes = settings.filter(([key]) => OF_REMOTES.test(key));
  const identity = digest(remotes);
  if (!firstRemotes.has(commonDir)) firstRemotes.set(commonDir, identity);
  if (commonDir === served?.commonDir && firstRemotes.get(commonDir) !== identity) {
    throw new DroverError(
      `The remotes of ${commonDir} have changed since drover's server started. Ask the user to restart the server.`,
    );
  }
  const folder = join(shieldsDir(), digest(commonDir, gitDir, identity).slice(0, 24));
  writeShield(folder, commonDir, gitDir, [
    ...remotes,
    ...settings.filter(([key]) => OTHER_DATA.test(key)),
    ...OVERRIDES,
  ]);
  return { GIT_COMMON_DIR: folder };
}

/** From now on only this clone can be opened, or with `null` none. */
export function serveOnly(clone: Served | null): void {
  served = clone;
  // Agents make and remove many worktrees.
  for (const name of namesIn(shieldsDir())) {
    const link = join(shieldsDir(), name, OWNER);
    if (lstatSync(link, { throwIfNoEntry: false }) && !existsSync(link)) remove(dirname(link));
  }
}

export function servedWorktree(): string | undefined {
  return served?.worktree;
}

/** The real git folder of a clone that has been opened through its shield. Throws unless it is served. */
export function servedBehind(shield: string): string {
  const commonDir = dirname(shield) === shieldsDir() ? dirname(readlinkSync(join(shield, "objects"))) : shield;
  if (served === undefined || served?.commonDir === commonDir) return commonDir;
  throw new DroverError(
    served
      ? `This server works only in the worktrees of ${served.commonDir}, and that folder belongs to ${commonDir}.`
      : "This server was started outside any repository. Ask the user to start it in the one that is meant.",
  );
}
