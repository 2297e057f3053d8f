import { chooseProvider } from "../../ops/provider.ts";
import { ExitCode } from "../../system/errors.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";

export interface ProviderFlags {
  dryRun?: boolean;
  json?: boolean;
}

export async function providerCommand(name: string | undefined, flags: ProviderFlags): Promise<ExitCode> {
  const context = contextFor("provider", flags);
  const { override, ...choice } = await chooseProvider(context, { name, dryRun: flags.dryRun });
  const { provider, source, agent: kind, model, billed, saved } = choice;
  const overriddenBy = override?.source;
  if (flags.json) {
    printJson({ ...choice, overriddenBy });
    return ExitCode.ok;
  }
  const { output } = context;
  const rows = { Provider: `${provider} (from ${source})`, Agent: kind, Model: model, Billed: billed };
  for (const [label, value] of Object.entries(rows)) output.line(label.padEnd(10) + output.paint(undefined, value));
  if (name && !saved) output.line("Would save this choice.");
  if (overriddenBy) output.line(output.paint("yellow", `Here, ${overriddenBy} overrides it with ${override?.name}.`));
  return ExitCode.ok;
}
