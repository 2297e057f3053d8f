import { isAbsolute, join, relative, resolve } from "node:path";
import * as v from "valibot";
import type { RunResult } from "../config/api.ts";
import { TOML_CONFIG_FILE } from "../config/names.ts";
import { loadSettings } from "../config/settings.ts";
import { parseNetworkUrl } from "../forge/remote-url.ts";
import type { Remote } from "../forge/remotes.ts";
import { readRemotes } from "../forge/remotes.ts";
import type { Clone } from "../git/clone.ts";
import { commitAt, openClone } from "../git/clone.ts";
import { Git } from "../git/git.ts";
import { cloneUrl } from "../repo/git-login.ts";
import { openRepo } from "../repo/repo.ts";
import type { HookReport } from "../setup/hook/install.ts";
import type { Doubt } from "../setup/init/draft.ts";
import type { Proposal } from "../setup/init/init.ts";
import { existingConfig, propose, writeConfig } from "../setup/init/init.ts";
import { DroverError, ExitCode } from "../system/errors.ts";
import type { OpContext } from "./context.ts";
import { checked } from "./context.ts";

export { describeOmissions } from "../setup/init/draft.ts";
// For rendering a proposal.
export { installs } from "../setup/init/installs.ts";

export interface Proposed {
  proposal: Proposal;
  /** The config's name, and its path from the folder. */
  file: string;
  path: string;
  /** There is a config already, which stays as it is. */
  exists: boolean;
  hasCommit: boolean;
  isOnForge: boolean;
}

async function worktreeAt(cwd: string): Promise<{ clone: Clone; root: string }> {
  const clone = await openClone(cwd);
  if (!clone.worktree) throw new DroverError("Run this in a worktree: a bare repository has no place for a config.");
  return { clone, root: clone.worktree };
}

function serverOf(base: Remote | undefined): string | null | undefined {
  if (base?.address) return new URL("..", cloneUrl(base.address)).href;
  return base && parseNetworkUrl(base.url) ? null : undefined;
}

/** Works out a config, and writes nothing. `ask` decides on a step that may not be harmless, where there is no config. */
export async function proposeConfig({ cwd }: OpContext, ask?: (doubt: Doubt) => Promise<boolean>): Promise<Proposed> {
  const { clone, root } = await worktreeAt(cwd);
  const existing = existingConfig(root);
  const { base } = await readRemotes(clone, await loadSettings());
  const address = base?.address;
  const proposal = await propose(root, {
    platform: process.platform === "darwin" ? "darwin" : "linux",
    repository: address && `${address.owner}/${address.name}`,
    server: serverOf(base),
    ask: existing ? undefined : ask,
  });
  const file = existing ?? TOML_CONFIG_FILE;
  const hasCommit = (await commitAt(clone, "HEAD")) !== undefined;
  return {
    proposal,
    file,
    path: relative(cwd, join(root, file)),
    exists: Boolean(existing),
    hasCommit,
    isOnForge: Boolean(address),
  };
}

const configInput = v.object({ text: v.string() });

/** It never replaces one. */
export async function saveConfig({ cwd }: OpContext, input: { text: string }): Promise<void> {
  writeConfig((await worktreeAt(cwd)).root, checked(configInput, input).text);
}

/** Runs a config on HEAD as a trial, which gives the commit no status. */
export async function tryConfig(context: OpContext, input: { text: string }): Promise<RunResult> {
  const config = { toml: checked(configInput, input).text };
  const repo = await openRepo(context.store, context.cwd);
  const commit = await commitAt(repo.clone, "HEAD");
  if (!commit) throw new DroverError("There is no commit to try the checks on. Commit, then run `drover check`.");
  const { result } = await (await import("./check.ts")).validateAloud(context, repo, commit, {
    config,
    keepGoing: true,
  });
  if (context.interrupt().stop.aborted) throw new DroverError("The trial was interrupted.", ExitCode.interrupted);
  return result;
}

/** A required status that is always red would block every merge, and one without tests would let any through. */
export function adviseOnProtection(
  { proposal, exists }: Proposed,
  tried: RunResult | undefined,
): "trial-failed" | "untested" | "advised" {
  if (!exists && tried !== undefined && tried.state !== "success") return "trial-failed";
  const isHandWritten = exists && !proposal.text;
  return proposal.coversTests || isHandWritten ? "advised" : "untested";
}

/** `drover check` reads the commit, so what was written has to be committed first. */
export async function nextCommands(
  { cwd }: OpContext,
  config: string,
  hook: HookReport | undefined,
): Promise<string[]> {
  const { root } = await worktreeAt(cwd);
  const hookPath = hook?.state === "installed" && hook.hook ? relative(root, resolve(root, hook.hook)) : "";
  const candidates = [
    config,
    ...(hookPath && !isAbsolute(hookPath) && !/^(\.\.|\.git)\//.test(hookPath) ? [hookPath] : []),
  ];
  const changed = await new Git(root).list(
    ["status", "--porcelain", "-z", "-uall", "--ignored", "--no-renames", "--", ...candidates],
    { env: { GIT_OPTIONAL_LOCKS: "0" } },
  );
  const paths = changed.map((entry) => Bun.$.escape(relative(cwd, join(root, entry.slice(3))))).join(" ");
  // Some repositories ignore every file that they do not list.
  const add = changed.some((entry) => entry.startsWith("!!")) ? "git add -f" : "git add";
  // Where commits follow a convention, CI often checks that they do.
  const subjects = (await new Git(root).attempt(["log", "-5", "--no-merges", "--no-show-signature", "--format=%s"]))
    .stdout;
  const isConventional = (subjects.match(/^[a-z]+(\(.*\))?!?: /gm)?.length ?? 0) >= 3;
  const message = isConventional ? "chore: add drover" : "Add drover";
  return [...(paths ? [`${add} ${paths} && git commit -m "${message}"`] : []), "drover check"];
}
