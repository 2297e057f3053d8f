// How git gets in to a forge: the user's own way first, and with the token where that is ssh and fails.

import type { Settings } from "../config/settings.ts";
import type { RepoAddress } from "../forge/forge.ts";
import { addressOf } from "../forge/hosts.ts";
import { findLogin } from "../forge/login.ts";
import type { RepoName } from "../forge/pulls.ts";
import { RemoteConfig } from "../forge/remote-config.ts";
import { isSshUrl, parseNetworkUrl } from "../forge/remote-url.ts";
import type { WayToFetch } from "../git/clone.ts";
import { configEnvironment, type Git, outsideAnyRepository } from "../git/git.ts";
import type { Captured, Env } from "../system/exec.ts";

const USER = "x-access-token";
/** ssh puts each question, such as a key's passphrase, to a program that declines. That works under any `sshCommand`. */
const NO_PROMPTS: Env = { GIT_TERMINAL_PROMPT: "0", SSH_ASKPASS: "false", SSH_ASKPASS_REQUIRE: "force" };
/** How git and git-lfs exit when they cannot talk to a remote. A refusal, by a hook or the forge, is 1. */
const UNREACHED: readonly number[] = [128, 2];

/** Goes between the errors of the two tries. */
export const THEN_WITH_TOKEN = "\nThen, with the token: ";

/** The web address of a repository on the same forge as `address`. */
export function cloneUrl(address: RepoAddress, { owner, name }: RepoName = address): string {
  const api = new URL(address.api);
  const sameHost = api.hostname === address.host.replace(/[:/].*/, "");
  const root = sameHost ? address.api.replace(/\/api\/v\d+$/, "") : `https://${address.host}`;
  return `${root}/${owner}/${name}.git`;
}

/** The same with a user name, so that an `insteadOf` which sends the forge's addresses to ssh does not fit it. */
export function tokenUrl(address: RepoAddress, repo: RepoName = address): string {
  return cloneUrl(address, repo).replace("://", `://${USER}@`);
}

/** Hands git the token for this forge alone, through the environment. Nothing prompts, and no helper stores it. */
export async function loginEnvironment(address: RepoAddress): Promise<Env> {
  const helper = `!f() { echo username=${USER}; echo "password=$DROVER_GIT_TOKEN"; }; f`;
  const env = configEnvironment(
    { [`credential.${new URL(cloneUrl(address)).origin}.helper`]: ["", helper] },
    outsideAnyRepository(),
  );
  return { ...env, DROVER_GIT_TOKEN: (await findLogin(address)).token, ...NO_PROMPTS };
}

/** A submodule is tried with the user's own logins, and then with the token if it is on the same forge. */
export function waysToFetch(forge: RepoAddress, settings: Settings, login: Env): (url: string) => WayToFetch[] {
  return (url) => {
    const parsed = parseNetworkUrl(url);
    const found = parsed && addressOf(parsed, settings);
    const withToken = found?.host === forge.host ? [{ url: tokenUrl(forge, found), env: login }] : [];
    return [{ url, env: NO_PROMPTS }, ...withToken];
  };
}

/** Those URLs of a remote, as the user wrote them, that git pushes to over ssh. A URL stands for itself. */
export async function sshUrlsOf(git: Git, remote: string): Promise<string[]> {
  const remotes = (await RemoteConfig.read(git)).remotes([remote]);
  const pushedTo = remotes.find(({ name }) => name === remote)?.pushedTo ?? [];
  return pushedTo.filter(({ rewritten }) => isSshUrl(rewritten)).map(({ written }) => written);
}

/**
 * Sends once more, with the token, if ssh did not get in. Git runs a pre-push hook only once it is in. ssh goes first
 * even with no agent: the key may need none, and GitHub lets a key push a workflow that a token may not.
 */
export async function orWithToken(
  git: Git,
  remote: string,
  send: (useToken: boolean) => Promise<Captured>,
): Promise<Captured> {
  const first = await send(false);
  if (!UNREACHED.includes(first.exitCode) || (await sshUrlsOf(git, remote)).length === 0) return first;
  const second = await send(true);
  if (!UNREACHED.includes(second.exitCode)) return second;
  return { ...second, stderr: first.stderr.trim() + THEN_WITH_TOKEN + second.stderr };
}
