import type { RunResult } from "../../config/api.ts";
import { DEFAULT_CONTEXT } from "../../config/names.ts";
import type { ProtectResult } from "../../forge/forge.ts";
import type { OpContext } from "../../ops/context.ts";
import { adviseOnProtection, nextCommands, proposeConfig, saveConfig, tryConfig } from "../../ops/init.ts";
import { installGitHooks } from "../../ops/install.ts";
import type { Doubt } from "../../setup/init/draft.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { showingChecks } from "../render/check-summary.ts";
import {
  describeDoubt,
  NOTHING_FOUND,
  printCoverage,
  printLacking,
  printProposal,
  proposalJson,
} from "../render/init.ts";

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

/** A refusal is reported with the rest, since the config and the hook are in place by now. */
async function protect(context: OpContext, isNew: boolean, dryRun: boolean): Promise<Protection> {
  try {
    const { protectBranch } = await import("../../ops/protect.ts");
    const { repository: _, ...protection } = await protectBranch(context, {
      context: isNew ? DEFAULT_CONTEXT : undefined,
      dryRun,
    });
    return protection;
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

function exitCodeOf(tried: RunResult | undefined, protection: Protection | undefined): ExitCode {
  if (tried?.state === "failure") return ExitCode.failed;
  return tried?.state === "error" || (protection && "error" in protection) ? ExitCode.couldNotRun : ExitCode.ok;
}

export async function initCommand(flags: InitFlags): Promise<ExitCode> {
  const { dryRun = false, yes = false, json = false } = flags;
  const context = showingChecks(contextFor("init", flags));
  const { output } = context;
  const say = (text: string): void => output.say(text);
  const asks = Boolean(process.stdin.isTTY) && output.isTerminal && !yes && !json && !dryRun;
  const proposed = await proposeConfig(context, asks ? askAbout : undefined);
  const { proposal, file, path, exists, hasCommit, isOnForge } = proposed;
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

  if (exists) printLacking(output, file, proposal, dryRun);
  else {
    printProposal(output, proposal, dryRun);
    printCoverage(output, proposal);
    if (!text) {
      report("nothing", {});
      throw new DroverError(NOTHING_FOUND);
    }
    if (!dryRun) await saveConfig(context, { text });
    say(`${dryRun ? "Would write" : "Wrote"} ${path}.`);
  }

  const offersTrial = asks && !exists && !flags.try && hasCommit;
  const wantsTrial = offersTrial ? await confirm("Try these checks on HEAD now? Nothing is posted.", true) : flags.try;
  if (wantsTrial && !text)
    throw new DroverError("There is nothing to try: `drover check` runs the config that you have.");
  if (wantsTrial && exists) say(`Trying what \`drover init\` would write today, not ${file}.`);
  const tried = wantsTrial && text ? await tryConfig(context, { text }) : undefined;

  const offersHook =
    asks && flags.hook === undefined && (await installGitHooks(context, { dryRun: true })).state !== "unchanged";
  const wantsHook = offersHook
    ? await confirm("Install the pre-push hook, which posts results when you push?", true)
    : (flags.hook ?? yes);
  const hook = wantsHook ? await installGitHooks(context, { dryRun }) : undefined;
  if (hook) say(hook.line ? `${hook.message}\n\n${hook.line}` : hook.message);

  const advice = adviseOnProtection(proposed, tried);
  const [trialFailed, worthRequiring] = [advice === "trial-failed", advice === "advised"];
  const question = "Require the status on the default branch? This changes the repository's settings on the forge.";
  const wantsProtection = flags.protect || (asks && worthRequiring && isOnForge && (await confirm(question, false)));
  let protection: Protection | undefined;
  if (wantsProtection)
    protection = trialFailed ? { error: "the trial did not pass." } : await protect(context, !exists, dryRun);
  if (protection) say(describeProtection(protection, dryRun));

  const next = dryRun ? ["drover init"] : await nextCommands(context, file, hook);
  if (next[0]?.startsWith("git add -f"))
    say(`Git is set to ignore ${file}. If a check objects to ignored files, add "!/${file}" to .gitignore.`);
  if (!dryRun && !asks && !hook) say("`drover install-hook` posts results when you push.");
  if (!dryRun && !protection && worthRequiring)
    say("Once the checks pass, `drover protect` makes every merge wait for them.");
  output.line(
    `\n${output.paint("bold", "Next:")}\n${next.map((line) => `  ${output.paint("cyan", line)}`).join("\n")}`,
  );
  report(exists ? "exists" : "written", {
    tried: tried ?? null,
    hook: hook ?? null,
    protect: protection ?? null,
    next,
  });
  return exitCodeOf(tried, protection);
}
