import type { Settings } from "../config/settings.ts";
import { loadSettings } from "../config/settings.ts";
import { connect } from "../forge/connect.ts";
import { type Forge, identityOf, type RepoAddress } from "../forge/forge.ts";
import type { KeptAnswers } from "../forge/http/etags.ts";
import type { PullRequest } from "../forge/pulls.ts";
import type { Remotes } from "../forge/remotes.ts";
import { baseAddress } from "../forge/remotes.ts";
import type { Clone } from "../git/clone.ts";
import { type Commit, holdsRepository, resolveCommit } from "../git/clone.ts";
import type { Store } from "../store/store.ts";
import { DroverError, FolderDeleted, messageOf } from "../system/errors.ts";
import type { Env } from "../system/exec.ts";
import { isForAgent } from "../system/for-agent.ts";
import { stateDir } from "../system/paths.ts";
import { publishedNames } from "./branch.ts";
import { cloneUrl, loginEnvironment } from "./git-login.ts";
import { isIntact, Mirror } from "./mirror.ts";
import { Publisher } from "./publish.ts";
import type { Repo } from "./repo.ts";
import { openRepo } from "./repo.ts";

/** A pull request's commits, as they are in the mirror. */
export interface PullCommits {
  head: Commit;
  /** The base branch's tip. */
  base: Commit;
}

/** A repository on a forge. Its `clone` is drover's own mirror, whose commits can be validated. */
export class HostedRepo implements Repo {
  readonly id: string;
  readonly aliases: string[];
  readonly clone: Clone;
  readonly remotes: Remotes;
  readonly privatePaths: string[];
  readonly publisher: Publisher;
  /** Why the user's clone, which a push has to go through, is not at hand. */
  cloneFault: string | undefined;

  private readonly wasStoreDeleted: () => boolean;

  private constructor(
    readonly store: Store,
    readonly settings: Settings,
    readonly forge: Forge,
    readonly mirror: Mirror,
    /** Lets git log in to this forge. */
    readonly gitLogin: Env,
    /** The user's clone, when the command was run in one. */
    readonly user: Repo | undefined,
  ) {
    const { address } = forge;
    this.id = identityOf(address);
    this.aliases = [this.id, ...(user?.aliases ?? [])];
    this.clone = mirror.clone;
    const origin = { name: "origin", url: cloneUrl(address), identity: this.id, address };
    this.remotes = { all: [origin], base: origin };
    this.privatePaths = mirror.privatePaths(user?.privatePaths);
    this.wasStoreDeleted = store.watchForDeletion();
    this.publisher = new Publisher(this, forge);
  }

  static async open(
    store: Store,
    address: RepoAddress,
    settings: Settings,
    user?: Repo,
    kept?: KeptAnswers,
  ): Promise<HostedRepo> {
    const [forge, gitLogin] = await Promise.all([connect(address, kept), loginEnvironment(address)]);
    // The mirror serves the user's own commands too, so it takes neither objects nor settings on an agent's word.
    const own = user?.remotes.base && !isForAgent() ? { clone: user.clone, url: user.remotes.base.url } : undefined;
    const mirror = await Mirror.open(address, settings, gitLogin, own);
    return new HostedRepo(store, settings, forge, mirror, gitLogin, user);
  }

  static of(user: Repo): Promise<HostedRepo> {
    return HostedRepo.open(user.store, baseAddress(user.remotes), user.settings, user);
  }

  /**
   * Opens a repository as the user last had it: through their clone, if that is still there and still has it as a remote.
   * One that is there and fails to open stops only pushes, so that an approval can still be withdrawn.
   */
  static async reopen(store: Store, address: RepoAddress, clone: string | undefined): Promise<HostedRepo> {
    const user = clone && holdsRepository(clone) ? await openRepo(store, clone).catch(messageOf) : undefined;
    if (typeof user !== "object") {
      const hosted = await HostedRepo.open(store, address, await loadSettings());
      hosted.cloneFault = user && `${clone} could not be opened, so its pre-push hook could not have its say. ${user}`;
      return hosted;
    }
    const { all, base } = user.remotes;
    const remote = [base, ...all].find((known) => known?.identity === identityOf(address));
    return HostedRepo.open(store, address, user.settings, remote && { ...user, remotes: { all, base: remote } });
  }

  /** Work cannot go on without its commits, or with limits and a history that have started afresh. */
  requireState(): void {
    if (this.wasStoreDeleted() || !isIntact(this.clone.commonDir)) throw new FolderDeleted("state", stateDir());
  }

  /** Values that must never appear in anything that is published. */
  get secrets(): string[] {
    return [this.gitLogin.DROVER_GIT_TOKEN ?? ""].filter(Boolean);
  }

  /** Fetches a branch: afresh, or at the commit that the forge has just said it is at. */
  async fetchBranch(branch: string, at?: string): Promise<Commit> {
    // Its name becomes part of a path and of a refspec.
    if (/(^|\/)\.|[\p{Cc} ~^:?*[\\]/u.test(branch)) throw new DroverError(`"${branch}" is not the name of a branch.`);
    const ref = `refs/remotes/origin/${branch}`;
    await this.mirror.fetch({ [ref]: at ?? `refs/heads/${branch}` });
    return resolveCommit(this.mirror.clone, at ?? ref);
  }

  /** Fetches a pull request's head without its base, or the merge queue's commit for it. */
  async fetchCommit(kind: "pull" | "queue", number: number, sha: string): Promise<Commit> {
    await this.mirror.fetch({ [`refs/drover/${kind}/${number}`]: sha });
    return resolveCommit(this.clone, sha);
  }

  async fetchPull({ number, head, base }: PullRequest, baseAt?: string): Promise<PullCommits> {
    const baseRef = `refs/remotes/origin/${base.branch}`;
    // By commit, because a forge moves refs/pull/N/head a moment after the push.
    await this.mirror.fetch({
      [`refs/drover/pull/${number}`]: head.sha,
      [baseRef]: baseAt ?? `refs/heads/${base.branch}`,
    });
    const { clone } = this.mirror;
    const [headCommit, baseCommit] = await Promise.all([
      resolveCommit(clone, head.sha),
      resolveCommit(clone, baseAt ?? baseRef),
    ]);
    return { head: headCommit, base: baseCommit };
  }

  /** The pull request of that number, or else the open one of the user's current branch. */
  async pull(number: number | undefined): Promise<PullRequest> {
    if (number !== undefined) return this.forge.pull(number);
    const found = await this.pullOfCurrentBranch();
    if (found) return found;
    throw new DroverError("The current branch has no open pull request. Open one, or name one by its number.");
  }

  async pullOfCurrentBranch(): Promise<PullRequest | undefined> {
    for (const { repo, branch } of this.user ? await publishedNames(this.user) : []) {
      const pull = await this.forge.findOpen(repo, branch);
      if (pull) return pull;
    }
    return undefined;
  }
}
