import { existsSync, mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { RepoAddress } from "../forge/forge.ts";
import { findLogin } from "../forge/login.ts";
import type { RepoName } from "../forge/pulls.ts";
import type { Clone } from "../git/clone.ts";
import { configEnvironment, Git, outsideAnyRepository } from "../git/git.ts";
import type { Env } from "../system/exec.ts";
import { namesIn, readCached, readText, remove, writeText } from "../system/files.ts";
import { digest } from "../system/hash.ts";
import { waitForLock } from "../system/lock.ts";
import { stateDir } from "../system/paths.ts";

const BORROWED = "users-config";
const FETCH_LIMIT_MS = 1_800_000;

/** The web address of a repository on the same forge as `address`. */
export function cloneUrl(address: RepoAddress, { owner, name }: RepoName = address): string {
  const api = new URL(address.api);
  const sameHost = api.hostname === address.host.replace(/[:/].*/, "");
  const root = sameHost ? address.api.replace(/\/api\/v\d+$/, "") : `https://${address.host}`;
  return `${root}/${owner}/${name}.git`;
}

/** Hands git the token for this forge alone, through the environment. Nothing prompts, and no helper stores it. */
export async function loginEnvironment(address: RepoAddress): Promise<Env> {
  const helper = '!f() { echo username=x-access-token; echo "password=$DROVER_GIT_TOKEN"; }; f';
  const env = configEnvironment(
    { [`credential.${new URL(cloneUrl(address)).origin}.helper`]: ["", helper] },
    outsideAnyRepository(),
  );
  return { ...env, DROVER_GIT_TOKEN: (await findLogin(address)).token, GIT_TERMINAL_PROMPT: "0" };
}

export function mirrorDir(identity: string): string {
  return join(stateDir(), "repos", `${basename(identity).replace(/[^\w.-]/g, "_")}-${digest(identity).slice(0, 8)}`);
}

function isWhole({ commonDir }: Clone): boolean {
  const partial = namesIn(join(commonDir, "objects/pack")).some((name) => name.endsWith(".promisor"));
  return !partial && !["shallow", "objects/info/alternates"].some((file) => existsSync(join(commonDir, file)));
}

async function create(dir: string, url: string, seed: Clone | undefined): Promise<void> {
  const draft = `${dir}.new`;
  remove(draft);
  mkdirSync(draft, { recursive: true });
  const git = new Git(draft);
  if (seed && isWhole(seed)) {
    // Hard links make this instant, and unlike borrowed objects they outlast the user's `git gc`.
    // Not `--local`: with it git fails across file systems, where otherwise it copies.
    await git.run(["clone", "--quiet", "--bare", "--template=", "--origin=origin", "--", seed.commonDir, "."]);
  } else {
    await git.run(["init", "--quiet", "--bare", "--template="]);
    await git.run(["config", "remote.origin.promisor", "true"]);
    await git.run(["config", "remote.origin.partialCloneFilter", "blob:none"]);
  }
  await git.run(["config", "remote.origin.url", url]);
  await git.run(["config", "core.hooksPath", "/dev/null"]);
  await git.run(["config", "include.path", BORROWED]);
  renameSync(draft, dir);
}

/** How the user's clone reaches the repository. Work in the background needs that too. */
async function settingsToBorrow({ git }: Clone, theirUrl: string, url: string): Promise<string> {
  const ssh = await git.setting("core.sshCommand");
  return [
    ssh ? `[core]\nsshcommand = ${JSON.stringify(ssh)}\n` : "",
    theirUrl === url ? "" : `[url ${JSON.stringify(theirUrl)}]\ninsteadOf = ${JSON.stringify(url)}\n`,
  ].join("");
}

/** drover's own bare copy of a hosted repository. Fetches, merges and commits happen here, never in the user's clone. */
export class Mirror {
  private constructor(readonly clone: Clone) {}

  /** `user` is a clone of the user's and the URL by which it reaches the repository, over ssh say. */
  static async open(
    address: RepoAddress,
    identity: string,
    env: Env,
    user?: { clone: Clone; url: string },
  ): Promise<Mirror> {
    const dir = mirrorDir(identity);
    const url = cloneUrl(address);
    if (!existsSync(dir)) {
      mkdirSync(dirname(dir), { recursive: true, mode: 0o700 });
      using _lock = await waitForLock(`${dir}.lock`);
      if (!existsSync(dir)) await create(dir, url, user?.clone);
    }
    const borrowed = user && (await settingsToBorrow(user.clone, user.url, url));
    if (borrowed !== undefined && borrowed !== readText(join(dir, BORROWED))) writeText(join(dir, BORROWED), borrowed);
    return new Mirror({ git: new Git(dir, { ...env, GIT_DIR: dir }), gitDir: dir, commonDir: dir });
  }

  /** The folders of the user's clones, with these added. Work in the background has to hide them too. */
  privatePaths(added: string[] = []): string[] {
    const file = join(this.clone.commonDir, "users-paths.json");
    const known = readCached<string[]>(file) ?? [];
    const all = [...new Set([...known, ...added])].filter((path) => existsSync(path));
    if (!Bun.deepEquals(all, known)) writeText(file, JSON.stringify(all));
    return all;
  }

  /** Fetches `{ local ref: remote ref or commit }` in one go. A ref that is already at its commit costs nothing. */
  async fetch(refs: Record<string, string>, signal?: AbortSignal): Promise<void> {
    const { git, commonDir } = this.clone;
    using _lock = await waitForLock(`${commonDir}.lock`, signal);
    const have = (await git.run(["for-each-ref", "--format=%(objectname):%(refname)", ...Object.keys(refs)])).split(
      "\n",
    );
    const wanted = Object.entries(refs).filter(([local, remote]) => !have.includes(`${remote}:${local}`));
    if (wanted.length === 0) return;
    // A git that was killed leaves these, and only the holder of the mirror's lock writes these refs.
    for (const [local] of wanted) remove(join(commonDir, `${local}.lock`));
    const refspecs = wanted.map(([local, remote]) => `+${remote}:${local}`);
    const flags = ["--quiet", "--no-write-fetch-head", "--no-recurse-submodules"];
    await git.run(["fetch", ...flags, "origin", ...refspecs], { signal, timeout: FETCH_LIMIT_MS });
  }
}
