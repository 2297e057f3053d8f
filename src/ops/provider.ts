import * as v from "valibot";
import { chooseAccount, overridingChoice, saveProvider } from "../agent/account.ts";
import type { AgentIdentity } from "../agent/agent.ts";
import { agentFor } from "../agent/open.ts";
import { OWN_LOGIN } from "../agent/providers.ts";
import { loadSettings } from "../config/settings.ts";
import { Git } from "../git/git.ts";
import type { OpContext } from "./context.ts";
import { checked, maybeFlag, maybeText } from "./context.ts";

const providerInput = v.object({ name: maybeText, dryRun: maybeFlag });

export interface ProviderChoice extends Pick<AgentIdentity, "provider" | "model" | "billed"> {
  source: string;
  agent: string;
  saved: boolean;
  /** What comes before the saved choice in this folder. */
  override?: { name: string; source: string };
}

/** Tells which provider would be used and, given a name, saves that as the choice. */
export async function chooseProvider(
  { store, cwd }: OpContext,
  input: v.InferInput<typeof providerInput>,
): Promise<ProviderChoice> {
  const { name, dryRun } = checked(providerInput, input);
  const settings = await loadSettings();
  const repoDir = (await new Git(cwd).attempt(["rev-parse", "--show-toplevel"])).stdout.trim() || undefined;
  const { source, account } = await chooseAccount({ store, settings, repoDir, provider: name }, "drover provider");
  const { kind, provider, model, billed } = (await agentFor(settings, account)).identity;
  const chosen = account?.name ?? OWN_LOGIN;
  const saved = Boolean(name) && !dryRun;
  if (saved) saveProvider(store, chosen);
  const override = name ? await overridingChoice(repoDir) : undefined;
  return {
    provider,
    source,
    agent: kind,
    model,
    billed,
    saved,
    override: override?.name === chosen ? undefined : override,
  };
}
