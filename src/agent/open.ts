import { SETTINGS_DEFAULTS } from "../config/defaults.ts";
import { DroverError } from "../system/errors.ts";
import { digest } from "../system/hash.ts";
import { type Account, type AgentOptions, chooseAccount } from "./account.ts";
import type { Adapter, AgentSetup, Resume } from "./adapter.ts";
import type { Agent, AgentIdentity } from "./agent.ts";
import { whyAnotherLogin } from "./left-behind.ts";
import { findProgram, notFound, runJob } from "./run.ts";

export type { AgentOptions, Resume };

type Settings = AgentOptions["settings"];

const ADAPTERS: Record<AgentIdentity["kind"], (setup: AgentSetup) => Promise<Adapter>> = {
  claude: async (setup) => (await import("./claude/claude.ts")).claudeAdapter(setup),
  codex: async (setup) => (await import("./codex/codex.ts")).codexAdapter(setup),
  acp: async (setup) => (await import("./acp/acp.ts")).acpAdapter(setup),
  command: async (setup) => (await import("./command.ts")).commandAdapter(setup),
};

export function adapterFor(settings: Settings, account: Account | undefined): Promise<Adapter> {
  const agent = settings.agent ?? {};
  // A provider that names its own model would not know the one that `[agent]` names.
  const chosen = account?.model ? account : { ...agent, ...account };
  const { model, cheap_model: cheapModel, prices } = chosen;
  return ADAPTERS[agent.kind ?? SETTINGS_DEFAULTS.agent.kind]({ settings, agent, account, model, cheapModel, prices });
}

/** The user's agent, billed to `account` or else to its own login. */
export async function agentFor(settings: Settings, account: Account | undefined): Promise<Agent> {
  const kind = settings.agent?.kind ?? SETTINGS_DEFAULTS.agent.kind;
  const adapter = await adapterFor(settings, account);
  if (account && !adapter.secrets.includes(account.key)) adapter.secrets.push(account.key);
  return {
    identity: {
      kind,
      provider: account?.name ?? "own login",
      model: adapter.model ?? "default",
      billed: account ? `${account.key_env} from ${account.keySource}` : adapter.ownLogin,
      fingerprint: digest(kind, account?.name, account?.base_url, adapter.model, adapter.variant),
    },
    secrets: adapter.secrets,
    whyMissing: () => (findProgram(adapter) ? undefined : notFound(adapter)),
    run: (job) => runJob(adapter, job),
  };
}

/** Starts nothing. Throws for a provider that is unknown or has no key, and in a service that lacks the user's login. */
export async function openAgent(options: AgentOptions): Promise<Agent> {
  const { account } = await chooseAccount(options);
  const refusal = whyAnotherLogin(options.settings, account);
  if (refusal) throw new DroverError(refusal);
  return agentFor(options.settings, account);
}

/** What to run in `worktree`, on the user's terminal, to continue a job's conversation. */
export async function resumeCommand(
  settings: Settings,
  session: string,
  options: Omit<AgentOptions, "settings"> & { worktree: string },
): Promise<Resume> {
  const adapter = await adapterFor(settings, (await chooseAccount({ ...options, settings })).account);
  if (!adapter.resume)
    throw new DroverError(
      `${settings.agent?.kind === "acp" ? "An ACP" : "A command"} agent keeps no conversation to continue.`,
    );
  const program = findProgram(adapter);
  if (!program) throw new DroverError(notFound(adapter));
  const { argv, env } = adapter.resume(session, options.worktree);
  return { argv: [program, ...argv], env };
}
