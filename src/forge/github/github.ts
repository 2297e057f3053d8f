import {
  type CommitStatus,
  type Forge,
  ForgeError,
  type ProtectRequest,
  type ProtectResult,
  type RepoAddress,
} from "../forge.ts";
import { answered } from "../http/failures.ts";
import { Gateway } from "../http/gateway.ts";
import type { Login } from "../login.ts";
import type { Progress } from "../progress.ts";
import { lacksCommit, latestStatuses, postStatus, unknownCommit } from "../statuses.ts";
import type { GitHubPulls } from "./pulls.ts";

/** github.com, GitHub Enterprise Cloud and Enterprise Server. */
export class GitHub implements Forge {
  private readonly gateway: Gateway;
  private loadedPulls?: GitHubPulls;
  private loadedProgress?: Progress;

  constructor(
    readonly address: RepoAddress,
    login: Login,
  ) {
    this.gateway = new Gateway(address, login);
  }

  postStatus(sha: string, status: CommitStatus): Promise<void> {
    return postStatus(this.gateway, sha, status, async (error) => {
      if (lacksCommit(error)) return unknownCommit(this.gateway, sha);
      if (!answered(error, 422, /maximum number of statuses/i)) return undefined;
      const full = `${this.address.host} takes no more "${status.context}" statuses on ${sha.slice(0, 7)}`;
      return new ForgeError("refused", `${full}: its limit is 1000. Make a new commit.`);
    });
  }

  statuses(sha: string): Promise<CommitStatus[]> {
    return latestStatuses(this.gateway, sha);
  }

  async protect(request: ProtectRequest): Promise<ProtectResult> {
    return (await import("./protect.ts")).protect(this.gateway, request);
  }

  async pulls(): Promise<GitHubPulls> {
    const { GitHubPulls } = await import("./pulls.ts");
    this.loadedPulls ??= new GitHubPulls(this.gateway);
    return this.loadedPulls;
  }

  async progress(): Promise<Progress> {
    const [{ GitHubProgress }, pulls] = await Promise.all([import("./progress.ts"), this.pulls()]);
    this.loadedProgress ??= new GitHubProgress(this.gateway, pulls);
    return this.loadedProgress;
  }
}
