import { isAbsolute, join, relative, resolve } from "node:path";
import type { RunResult } from "../../config/api.ts";
import { type HookReport, installHook } from "../../setup/hook/install.ts";
import { cloneUrl } from "../../repo/mirror.ts";
import { DEFAULT_CONTEXT, TOML_CONFIG_FILE } from "../../config/names.ts";
import { loadSettings } from "../../config/settings.ts";
import type { ProtectResult } from "../../forge/forge.ts";
import { parseNetworkUrl } from "../../forge/remote-url.ts";
import { baseAddress, type Remote, readRemotes } from "../../forge/remotes.ts";
import { type Clone, openClone } from "../../git/clone.ts";
import { Git } from "../../git/git.ts";
import { commitAt } from "../../setup/head.ts";
import type { Doubt } from "../../setup/init/draft.ts";
import { existingConfig, propose, writeConfig } from "../../setup/init/init.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { printJson } from "../command.ts";
import {
  describeDoubt,
  NOTHING_FOUND,
  printCoverage,
  printLacking,
  printProposal,
  proposalJson,
} from "../render/init.ts";
import { Output } from "../render/output.ts";

export interface InitFlags {
  yes?: boolean;
  hook?: boolean;
  protect?: boolean;
  try?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

type Protection = (ProtectResult & { context: string }) | { error: string };

async function confirm(message: string, initialValue: boolean): Promise<boolean> {
  const prompts = await import("@clack/prompts");
  const answer = await prompts.confirm({ message, initialValue });
  if (prompts.isCancel(answer)) throw new DroverError("Init was cancelled.", ExitCode.interrupted);
  return answer;
}

function askAbout(doubt: Doubt): Promise<boolean> {
  return confirm(describeDoubt(doubt), false);
}

/** Runs the proposal as a trial, which gives the commit no status. */
async function tryOut(clone: Clone, toml: string, output: Output): Promise<RunResult> {
  const commit = await commitAt(clone, "HEAD");
  if (!commit) throw new DroverError("There is no commit to try the checks on. Commit, then run `drover check`.");
  return (await import("./init-trial.ts")).runTrial(commit, toml, output);
}

/** A refusal is reported with the rest, since the config and the hook are in place by now. */
async function protect(clone: Clone, isNew: boolean, dryRun: boolean): Promise<Protection> {
  try {
    const address = baseAddress(await readRemotes(clone, await loadSettings()));
    const forge = await (await import("../../forge/connect.ts")).connect(address);
    const context = isNew ? DEFAULT_CONTEXT : await (await import("../../check/read-plan.ts")).configuredContext(clone);
    return { ...(await forge.protect({ context, remove: false, dryRun })), context };
  } catch (error) {
    if (error instanceof DroverError) return { error: error.message };
    throw error;
  }
}

function describeProtection(protection: Protection, dryRun: boolean): string {
  if ("error" in protection) return `The status is not required yet: ${protection.error}`;
  const verb = protection.change === "none" ? "already requires" : dryRun ? "would require" : "now requires";
  return `${protection.branch} ${verb} "${protection.context}".`;
}

/** `drover check` reads the commit, so what was written has to be committed first. */
async function nextCommands(root: string, config: string, hook: HookReport | undefined): Promise<string[]> {
  const hookPath = hook?.state === "installed" && hook.hook ? relative(root, resolve(root, hook.hook)) : "";
  const candidates = [
    config,
    ...(hookPath && !isAbsolute(hookPath) && !/^(\.\.|\.git)\//.test(hookPath) ? [hookPath] : []),
  ];
  const changed = await new Git(root).list(
    ["status", "--porcelain", "-z", "-uall", "--ignored", "--no-renames", "--", ...candidates],
    { env: { GIT_OPTIONAL_LOCKS: "0" } },
  );
  const paths = changed.map((entry) => Bun.$.escape(relative(process.cwd(), join(root, entry.slice(3))))).join(" ");
  // Some repositories ignore every file that they do not list.
  const add = changed.some((entry) => entry.startsWith("!!")) ? "git add -f" : "git add";
  // Where commits follow a convention, CI often checks that they do.
  const subjects = (await new Git(root).attempt(["log", "-5", "--no-merges", "--no-show-signature", "--format=%s"]))
    .stdout;
  const isConventional = (subjects.match(/^[a-z]+(\(.*\))?!?: /gm)?.length ?? 0) >= 3;
  const message = isConventional ? "chore: add drover" : "Add drover";
  return [...(paths ? [`${add} ${paths} && git commit -m "${message}"`] : []), "drover check"];
}

function exitCodeOf(tried: RunResult | undefined, protection: Protection | undefined): ExitCode {
  if (tried?.state === "failure") return ExitCode.failed;
  return tried?.state === "error" || (protection && "error" in protection) ? ExitCode.couldNotRun : ExitCode.ok;
}

function serverOf(base: Remote | undefined): string | null | undefined {
  if (base?.address) return new URL("..", cloneUrl(base.address)).href;
  return base && parseNetworkUrl(base.url) ? null : undefined;
}

export async function init(flags: InitFlags): Promise<ExitCode> {
  const { dryRun = false, yes = false, json = false } = flags;
  const clone = await openClone();
  const root = clone.worktree;
  if (!root) throw new DroverError("Run this in a worktree: a bare repository has no place for a config.");
  const output = Output.for(flags);
  const say = (text: string): void => output.line(output.paint(undefined, text));
  const asks = Boolean(process.stdin.isTTY) && output.isTerminal && !yes && !json && !dryRun;

  const existing = existingConfig(root);
  const file = existing ?? TOML_CONFIG_FILE;
  const { base } = await readRemotes(clone, await loadSettings());
  const address = base?.address;
  const proposal = await propose(root, {
    platform: process.platform === "darwin" ? "darwin" : "linux",
    repository: address && `${address.owner}/${address.name}`,
    server: serverOf(base),
    ask: asks && !existing ? askAbout : undefined,
  });
  const { text } = proposal;
  const report = (state: string, rest: object): void => {
    if (json)
      printJson({
        state,
        file,
        dryRun,
        ...proposalJson(proposal),
        tried: null,
        hook: null,
        protect: null,
        next: [],
        ...rest,
      });
  };

  if (existing) printLacking(output, existing, proposal, dryRun);
  else {
    printProposal(output, proposal, dryRun);
    printCoverage(output, proposal);
    if (!text) {
      report("nothing", {});
      throw new DroverError(NOTHING_FOUND);
    }
    if (!dryRun) writeConfig(root, text);
    say(`${dryRun ? "Would write" : "Wrote"} ${relative(process.cwd(), join(root, file))}.`);
  }

  const offersTrial = asks && !existing && !flags.try && (await commitAt(clone, "HEAD")) !== undefined;
  const wantsTrial = offersTrial ? await confirm("Try these checks on HEAD now? Nothing is posted.", true) : flags.try;
  if (wantsTrial && !text)
    throw new DroverError("There is nothing to try: `drover check` runs the config that you have.");
  if (wantsTrial && existing) say(`Trying what \`drover init\` would write today, not ${existing}.`);
  const tried = wantsTrial && text ? await tryOut(clone, text, output) : undefined;

  const offersHook = asks && flags.hook === undefined && (await installHook(true)).state !== "unchanged";
  const wantsHook = offersHook
    ? await confirm("Install the pre-push hook, which posts results when you push?", true)
    : (flags.hook ?? yes);
  const hook = wantsHook ? await installHook(dryRun) : undefined;
  if (hook) say(hook.line ? `${hook.message}\n\n${hook.line}` : hook.message);

  // A required status that is always red would block every merge, and one without tests would let any through.
  const trialFailed = !existing && tried !== undefined && tried.state !== "success";
  const isHandWritten = existing !== undefined && !text;
  const worthRequiring = !trialFailed && (proposal.coversTests || isHandWritten);
  const question = "Require the status on the default branch? This changes the repository's settings on the forge.";
  const wantsProtection = flags.protect || (asks && worthRequiring && address && (await confirm(question, false)));
  let protection: Protection | undefined;
  if (wantsProtection)
    protection = trialFailed ? { error: "the trial did not pass." } : await protect(clone, !existing, dryRun);
  if (protection) say(describeProtection(protection, dryRun));

  const next = dryRun ? ["drover init"] : await nextCommands(root, file, hook);
  if (next[0]?.startsWith("git add -f"))
    say(`Git is set to ignore ${file}. If a check objects to ignored files, add "!/${file}" to .gitignore.`);
  if (!dryRun && !asks && !hook) say("`drover install-hook` posts results when you push.");
  if (!dryRun && !protection && worthRequiring) say("Once it is green, `drover protect` makes the status required.");
  output.line(
    `\n${output.paint("bold", "Next:")}\n${next.map((line) => `  ${output.paint("cyan", line)}`).join("\n")}`,
  );
  report(existing ? "exists" : "written", {
    tried: tried ?? null,
    hook: hook ?? null,
    protect: protection ?? null,
    next,
  });
  return exitCodeOf(tried, protection);
}
