import { statSync } from "node:fs";
import { join } from "node:path";
import { secret, secretsPath } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import { Git } from "../git/git.ts";
import type { Store } from "../store/store.ts";
import { DroverError } from "../system/errors.ts";
import { readSaved } from "../system/files.ts";
import { OWN_LOGIN, type Provider, providerNamed } from "./providers.ts";

export interface AgentOptions {
  store: Store;
  settings: Settings;
  /** The `--provider` flag. */
  provider?: string;
  /** The user's worktree, for its untracked `.env`. */
  repoDir?: string;
}

/** A provider and the user's key for it. */
export interface Account extends Provider {
  key: string;
  keySource: string;
}

export interface AccountChoice {
  /** What made the choice. */
  source: string;
  /** None for the agent's own login. */
  account?: Account;
}

const FACT = "provider";

export function saveProvider(store: Store, name: string): void {
  store.memos.keep(FACT, name);
}

function savedProvider(store: Store): string | undefined {
  return store.exists ? store.memos.get<string>(FACT) : undefined;
}

/** A tracked `.env` came with a commit, and no commit may choose where the code is sent. */
async function untrackedDotEnv(repoDir: string | undefined): Promise<NodeJS.Dict<string>> {
  if (!repoDir || !statSync(join(repoDir, ".env"), { throwIfNoEntry: false })?.isFile()) return {};
  const tracked = await new Git(repoDir).attempt(["ls-files", "--", ":(icase).env"]);
  if (tracked.exitCode !== 0 || tracked.stdout) return {};
  return process.getBuiltinModule("node:util").parseEnv(readSaved(join(repoDir, ".env")) ?? "");
}

function accountAt(provider: Provider, source: string, dotEnv: NodeJS.Dict<string>): Account {
  const { name, key_env } = provider;
  const exported = process.env[key_env]?.trim();
  if (exported) {
    // An exported address belongs with the key that was exported beside it, and with no other.
    const base_url = provider.base_url ?? (process.env[`${name.toUpperCase()}_BASE_URL`] || undefined);
    return { ...provider, base_url, key: exported, keySource: "the environment" };
  }
  const local = dotEnv[key_env]?.trim();
  if (local) return { ...provider, key: local, keySource: ".env" };
  const kept = secret(key_env);
  if (kept) return { ...provider, key: kept, keySource: "your drover secrets" };
  throw new DroverError(
    `The provider "${name}" (from ${source}) needs ${key_env}. ` +
      `Set it in the environment, the repository's untracked .env or ${secretsPath()}.`,
  );
}

interface Request {
  name: string;
  source: string;
}

function request(source: string, value: string | undefined): Request | undefined {
  const name = value?.trim().toLowerCase();
  return name ? { name, source } : undefined;
}

function requestByVariable(dotEnv: NodeJS.Dict<string>): Request | undefined {
  return (
    request("CI_REVIEW_PROVIDER in the environment", process.env.CI_REVIEW_PROVIDER) ??
    request("CI_REVIEW_PROVIDER in .env", dotEnv.CI_REVIEW_PROVIDER)
  );
}

/** What comes before the saved provider in this repository, if anything does. */
export async function overridingChoice(repoDir: string | undefined): Promise<Request | undefined> {
  return requestByVariable(await untrackedDotEnv(repoDir));
}

/** `flagSource` is what errors and reports call `options.provider`. */
export async function chooseAccount(options: AgentOptions, flagSource: string = "--provider"): Promise<AccountChoice> {
  const dotEnv = await untrackedDotEnv(options.repoDir);
  const asked =
    request(flagSource, options.provider) ??
    requestByVariable(dotEnv) ??
    request("drover provider", savedProvider(options.store));
  const { name, source } = asked ?? { name: OWN_LOGIN, source: "the default" };
  if (name === OWN_LOGIN) return { source };
  return { source, account: accountAt(providerNamed(options.settings, name, source), source, dotEnv) };
}
