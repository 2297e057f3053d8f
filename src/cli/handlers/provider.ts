import { chooseAccount, overridingChoice, saveProvider } from "../../agent/account.ts";
import { agentFor } from "../../agent/open.ts";
import { OWN_LOGIN } from "../../agent/providers.ts";
import { loadSettings } from "../../config/settings.ts";
import { Git } from "../../git/git.ts";
import { ExitCode } from "../../system/errors.ts";
import { printJson } from "../command.ts";
import { Output } from "../render/output.ts";

export interface ProviderFlags {
  dryRun?: boolean;
  json?: boolean;
}

export async function provider(name: string | undefined, flags: ProviderFlags): Promise<ExitCode> {
  const settings = await loadSettings();
  const repoDir = (await new Git(process.cwd()).attempt(["rev-parse", "--show-toplevel"])).stdout.trim() || undefined;
  const { source, account } = await chooseAccount({ settings, repoDir, provider: name }, "drover provider");
  const { kind, provider, model, billed } = (await agentFor(settings, account)).identity;
  const chosen = account?.name ?? OWN_LOGIN;
  const saved = Boolean(name) && !flags.dryRun;
  if (saved) saveProvider(chosen);
  const override = name ? await overridingChoice(repoDir) : undefined;
  const overriddenBy = override?.name === chosen ? undefined : override?.source;

  if (flags.json) {
    printJson({ provider, source, agent: kind, model, billed, saved, overriddenBy });
    return ExitCode.ok;
  }
  const output = Output.for(flags);
  const rows = { Provider: `${provider} (from ${source})`, Agent: kind, Model: model, Billed: billed };
  for (const [label, value] of Object.entries(rows)) output.line(label.padEnd(10) + output.paint(undefined, value));
  if (name && !saved) output.line("Would save this choice.");
  if (overriddenBy) output.line(output.paint("yellow", `Here, ${overriddenBy} overrides it with ${override?.name}.`));
  return ExitCode.ok;
}
