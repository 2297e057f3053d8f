import { appendFileSync, existsSync, mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Settings } from "../config/settings.ts";
import { identityOf, type RepoAddress } from "../forge/forge.ts";
import { RemoteConfig } from "../forge/remote-config.ts";
import { isSshUrl } from "../forge/remote-url.ts";
import type { Clone } from "../git/clone.ts";
import { configEnvironment, Git, GitError, inGitFolder, outsideAnyRepository } from "../git/git.ts";
import { ancestorsOf } from "../git/tree.ts";
import type { Env } from "../system/exec.ts";
import { namesIn, readCached, readText, remove, writeText } from "../system/files.ts";
import { digest } from "../system/hash.ts";
import { waitForLock } from "../system/lock.ts";
import { stateDir } from "../system/paths.ts";
import { cloneUrl, THEN_WITH_TOKEN, tokenUrl, waysToFetch } from "./git-login.ts";

const BORROWED = "users-config";
const WITH_TOKEN = "with-token";
const FETCH_LIMIT_MS = 1_800_000;

export function mirrorDir(identity: string): string {
  return join(stateDir(), "repos", `${basename(identity).replace(/[^\w.-]/g, "_")}-${digest(identity).slice(0, 8)}`);
}

/** A deletion that races with git's writing leaves the folder behind, with no repository in it. */
export function isIntact(dir: string): boolean {
  return existsSync(join(dir, "HEAD"));
}

function isWhole({ commonDir }: Clone): boolean {
  const partial = namesIn(join(commonDir, "objects/pack")).some((name) => name.endsWith(".promisor"));
  return !partial && !["shallow", "objects/info/alternates"].some((file) => existsSync(join(commonDir, file)));
}

async function create(dir: string, url: string, seed: Clone | undefined): Promise<void> {
  const draft = `${dir}.new`;
  remove(draft);
  mkdirSync(draft, { recursive: true });
  // Whatever the user's settings prefer for new repositories.
  const outside = new Git(draft, { ...outsideAnyRepository(), GIT_DEFAULT_REF_FORMAT: "files" });
  const isSeeded = seed !== undefined && isWhole(seed);
  // Hard links make a clone instant, and unlike borrowed objects they outlast the user's `git gc`.
  // Not `--local`: with it git fails across file systems, where otherwise it copies.
  if (isSeeded)
    await outside.run(["clone", "--quiet", "--bare", "--template=", "--origin=origin", "--", seed.commonDir, "."]);
  else await outside.run(["init", "--quiet", "--bare", "--template=", "--object-format=sha1"]);
  await new Git(draft, inGitFolder(draft)).run(["config", "remote.origin.url", url]);
  const partial = isSeeded ? "" : '[remote "origin"]\npromisor = true\npartialCloneFilter = blob:none\n';
  appendFileSync(join(draft, "config"), `${partial}[core]\nhooksPath = /dev/null\n[include]\npath = ${BORROWED}\n`);
  remove(dir);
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

/**
 * A second remote, for a mirror whose `origin` is reached over ssh. Git and the checkouts try each remote in turn for
 * the files of a partial clone and for LFS objects.
 */
async function tokenRemote(git: Git, address: RepoAddress): Promise<Record<string, string> | undefined> {
  const config = await RemoteConfig.read(git);
  if (!config.remotes().some(({ name, rewritten }) => name === "origin" && isSshUrl(rewritten))) return undefined;
  const filter = config.setting("remote.origin.partialclonefilter");
  const remote = `remote.${WITH_TOKEN}`;
  return {
    [`${remote}.url`]: tokenUrl(address),
    ...(filter && { [`${remote}.promisor`]: "true", [`${remote}.partialCloneFilter`]: filter }),
  };
}

/** drover's own bare copy of a hosted repository. Fetches, merges and commits happen here, never in the user's clone. */
export class Mirror {
  private constructor(
    readonly clone: Clone,
    /** In the order in which they are tried. */
    private readonly remotes: string[],
  ) {}

  /** `user` is a clone of the user's and the URL by which it reaches the repository, over ssh say. */
  static async open(
    address: RepoAddress,
    settings: Settings,
    env: Env,
    user?: { clone: Clone; url: string },
  ): Promise<Mirror> {
    const dir = mirrorDir(identityOf(address));
    const url = cloneUrl(address);
    if (!isIntact(dir)) {
      mkdirSync(dirname(dir), { recursive: true, mode: 0o700 });
      using _lock = await waitForLock(`${dir}.lock`);
      if (!isIntact(dir)) await create(dir, url, user?.clone);
    }
    const borrowed = user && (await settingsToBorrow(user.clone, user.url, url));
    if (borrowed !== undefined && borrowed !== readText(join(dir, BORROWED))) writeText(join(dir, BORROWED), borrowed);
    const inMirror = inGitFolder(dir, env);
    const second = await tokenRemote(new Git(dir, inMirror), address);
    const git = new Git(dir, configEnvironment(second ?? {}, inMirror));
    const clone = { git, gitDir: dir, commonDir: dir, waysToFetch: waysToFetch(address, settings, env) };
    return new Mirror(clone, second ? ["origin", WITH_TOKEN] : ["origin"]);
  }

  /** The folders of the user's clones, with these added. Work in the background has to hide them too. */
  privatePaths(added: string[] = []): string[] {
    const file = join(this.clone.commonDir, "users-paths.json");
    const known = readCached<string[]>(file) ?? [];
    const all = [...new Set([...known, ...added])].filter((path) => existsSync(path));
    if (!Bun.deepEquals(all, known)) writeText(file, JSON.stringify(all));
    return all;
  }

  /** The commit of each ref that these patterns match. */
  private async tips(patterns: string[]): Promise<Map<string, string>> {
    const listed = await this.clone.git.run(["for-each-ref", "--format=%(refname) %(objectname)", ...patterns]);
    return new Map([...listed.matchAll(/^(\S+) (\w+)$/gm)].map(([, ref = "", sha = ""]) => [ref, sha]));
  }

  /** Git cannot hold both `release` and `release/1.0`. Nor can the forge, so the one that is here has gone from there. */
  private async makeRoomFor(refs: string[], known: Iterable<string>): Promise<void> {
    const { git, commonDir } = this.clone;
    const folders = new Set(refs.flatMap(ancestorsOf));
    const wanted = new Set(refs);
    const inTheWay = [...known].filter((one) => folders.has(one) || ancestorsOf(one).some((up) => wanted.has(up)));
    const stdin = inTheWay.map((ref) => `delete ${ref}\n`).join("");
    if (stdin) await git.run(["update-ref", "--no-deref", "--stdin"], { stdin });
    // A git that was killed leaves these, and each ref has one writer at a time.
    for (const ref of refs) remove(join(commonDir, `${ref}.lock`));
  }

  /** Moves a branch that only the caller writes. */
  async setBranch(name: string, sha: string): Promise<void> {
    const ref = `refs/heads/${name}`;
    await this.makeRoomFor([ref], (await this.tips(["refs/heads"])).keys());
    await this.clone.git.run(["update-ref", ref, sha]);
  }

  /** Fetches `{ local ref: remote ref or commit }` in one go. A commit that some ref here is at needs no network. */
  async fetch(refs: Record<string, string>, signal?: AbortSignal): Promise<void> {
    const { git, commonDir } = this.clone;
    using _lock = await waitForLock(`${commonDir}.lock`, signal);
    const tips = await this.tips(["refs/drover", "refs/heads", "refs/remotes"]);
    const wanted = Object.entries(refs).filter(([local, remote]) => tips.get(local) !== remote);
    if (wanted.length === 0) return;
    await this.makeRoomFor(
      wanted.map(([local]) => local),
      tips.keys(),
    );
    const whole = new Set(tips.values());
    if (wanted.every(([, remote]) => whole.has(remote))) {
      await git.run(["update-ref", "--stdin"], {
        stdin: wanted.map(([local, sha]) => `update ${local} ${sha}\n`).join(""),
      });
      return;
    }
    const refspecs = wanted.map(([local, remote]) => `+${remote}:${local}`);
    const flags = ["--quiet", "--no-write-fetch-head", "--no-recurse-submodules"];
    const fetchFrom = (remote: string): Promise<string> =>
      git.run(["fetch", ...flags, remote, ...refspecs], { signal, timeout: FETCH_LIMIT_MS });
    const failures: string[] = [];
    for (const remote of this.remotes) {
      try {
        await fetchFrom(remote).catch(async (error: unknown) => {
          if (!(error instanceof GitError)) throw error;
          if (!(await this.takeHashOf(remote, signal)) && !(await this.makeRoomForTags(error, remote, signal)))
            throw error;
          await fetchFrom(remote);
        });
        return;
      } catch (error) {
        if (!(error instanceof GitError)) throw error;
        failures.push(error.message);
      }
    }
    throw new GitError(failures.join(THEN_WITH_TOKEN));
  }

  /** A fetch brings the tags of its commits along, and fails if one of them clashes. Says whether it is worth another. */
  private async makeRoomForTags({ message }: GitError, remote: string, signal?: AbortSignal): Promise<boolean> {
    if (!message.includes("refs/tags/")) return false;
    const listing = ["ls-remote", "--tags", "--refs", remote];
    const theirs = (await this.clone.git.run(listing, { signal, timeout: FETCH_LIMIT_MS })).match(/refs\/tags\/\S+/g);
    const known = await this.tips(["refs/tags"]);
    await this.makeRoomFor(theirs?.filter((ref) => !known.has(ref)) ?? [], known.keys());
    return true;
  }

  /** A mirror that no clone has seeded starts with SHA-1. Turns it to SHA-256, if it is empty and the remote has that. */
  private async takeHashOf(remote: string, signal?: AbortSignal): Promise<boolean> {
    const { git } = this.clone;
    if (await git.run(["for-each-ref", "--count=1"])) return false;
    const { stdout } = await git.attempt(["ls-remote", remote, "refs/heads/*"], { signal, timeout: FETCH_LIMIT_MS });
    if (!/^[\da-f]{64}\t/.test(stdout)) return false;
    await git.run(["config", "core.repositoryFormatVersion", "1"]);
    await git.run(["config", "extensions.objectFormat", "sha256"]);
    return true;
  }
}
