import type { Settings } from "../config/settings.ts";
import { connect } from "../forge/connect.ts";
import { type Forge, identityOf, type RepoAddress } from "../forge/forge.ts";
import type { PullRequest, Pulls } from "../forge/pulls.ts";
import { baseAddress } from "../forge/remotes.ts";
import { type Commit, resolveCommit } from "../git/clone.ts";
import { DroverError } from "../system/errors.ts";
import type { Env } from "../system/exec.ts";
import { publishedNames } from "./branch.ts";
import { cloneUrl, loginEnvironment, Mirror } from "./mirror.ts";
import type { Project } from "./repo.ts";
import { Publisher } from "./publish.ts";

/** A pull request's commits, as they are in the mirror. */
export interface PullCommits {
  head: Commit;
  /** The base branch's tip. */
  base: Commit;
}

/** A repository on a forge, with drover's own mirror of it. */
export class Hosted {
  /** The mirror, as a project whose commits can be validated. */
  readonly project: Project;
  readonly publisher: Publisher;
  /** Why the user's clone, which a push has to go through, is not at hand. */
  cloneFault: string | undefined;

  private constructor(
    readonly forge: Forge,
    readonly pulls: Pulls,
    readonly mirror: Mirror,
    /** Lets git log in to this forge. */
    readonly gitLogin: Env,
    settings: Settings,
    /** The user's clone, when the command was run in one. */
    readonly user: Project | undefined,
  ) {
    const { address } = forge;
    const identity = identityOf(address);
    const origin = { name: "origin", url: cloneUrl(address), identity, address };
    const scope = {
      repo: identity,
      clone: mirror.clone.commonDir,
      aliases: [identity, ...(user?.scope.aliases ?? [])],
    };
    const remotes = { all: [origin], base: origin };
    this.project = {
      clone: mirror.clone,
      settings,
      remotes,
      scope,
      privatePaths: mirror.privatePaths(user?.privatePaths),
    };
    this.publisher = new Publisher(this.project, forge);
  }

  static async open(address: RepoAddress, settings: Settings, user?: Project): Promise<Hosted> {
    const [forge, gitLogin] = await Promise.all([connect(address), loginEnvironment(address)]);
    const own = user?.remotes.base && { clone: user.clone, url: user.remotes.base.url };
    const [pulls, mirror] = await Promise.all([
      forge.pulls(),
      Mirror.open(address, identityOf(address), gitLogin, own),
    ]);
    return new Hosted(forge, pulls, mirror, gitLogin, settings, user);
  }

  static of(user: Project): Promise<Hosted> {
    return Hosted.open(baseAddress(user.remotes), user.settings, user);
  }

  /** Values that must never appear in anything that is published. */
  get secrets(): string[] {
    return [this.gitLogin.DROVER_GIT_TOKEN ?? ""].filter(Boolean);
  }

  /** Fetches a branch: afresh, or at the commit that the forge has just said it is at. */
  async fetchBranch(branch: string, at?: string): Promise<Commit> {
    const ref = `refs/remotes/origin/${branch}`;
    await this.mirror.fetch({ [ref]: at ?? `refs/heads/${branch}` });
    return resolveCommit(this.mirror.clone, at ?? ref);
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
    if (number !== undefined) return this.pulls.get(number);
    const found = await this.pullOfCurrentBranch();
    if (found) return found;
    throw new DroverError("The current branch has no open pull request. Open one, or name one by its number.");
  }

  async pullOfCurrentBranch(): Promise<PullRequest | undefined> {
    for (const { repo, branch } of this.user ? await publishedNames(this.user) : []) {
      const pull = await this.pulls.findOpen(repo, branch);
      if (pull) return pull;
    }
    return undefined;
  }
}
