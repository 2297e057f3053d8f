import type { CommitStatus, Forge, ProtectRequest, ProtectResult, RepoAddress } from "../forge.ts";
import { answered } from "../http/failures.ts";
import { Gateway } from "../http/gateway.ts";
import type { Login } from "../login.ts";
import type { Progress } from "../progress.ts";
import type { Repository } from "../repository.ts";
import { latestStatuses, postStatus, unknownCommit } from "../statuses.ts";
import type { GiteaPulls } from "./pulls.ts";

/** Gitea and Forgejo. */
export class Gitea implements Forge {
  private readonly gateway: Gateway;
  private loadedPulls?: GiteaPulls;
  private loadedProgress?: Progress;

  constructor(
    readonly address: RepoAddress,
    login: Login,
  ) {
    this.gateway = new Gateway(address, login);
  }

  postStatus(sha: string, status: CommitStatus): Promise<void> {
    return postStatus(this.gateway, sha, status, async (error) => {
      // Gitea answers an unknown commit with a bare 500, as it does a real fault. Only a second look tells which.
      const suspect = answered(error, 500) || answered(error, 404);
      return suspect && (await this.lacksCommit(sha)) ? unknownCommit(this.gateway, sha) : undefined;
    });
  }

  statuses(sha: string): Promise<CommitStatus[]> {
    return latestStatuses(this.gateway, sha);
  }

  async protect(request: ProtectRequest): Promise<ProtectResult> {
    return (await import("./protect.ts")).protect(this.gateway, request);
  }

  async pulls(): Promise<GiteaPulls> {
    const { GiteaPulls } = await import("./pulls.ts");
    this.loadedPulls ??= new GiteaPulls(this.gateway);
    return this.loadedPulls;
  }

  async progress(): Promise<Progress> {
    const [{ GiteaProgress }, pulls] = await Promise.all([import("./progress.ts"), this.pulls()]);
    this.loadedProgress ??= new GiteaProgress(this.gateway, pulls);
    return this.loadedProgress;
  }

  /** True only when the repository is there and the commit is not. */
  private async lacksCommit(sha: string): Promise<boolean> {
    const [repository, commit] = await Promise.allSettled([
      this.gateway.attempt<Repository>("GET /repos/{owner}/{repo}"),
      this.gateway.attempt("GET /repos/{owner}/{repo}/git/commits/{sha}", { sha, stat: false, files: false }),
    ]);
    if (repository.status === "rejected" || commit.status === "fulfilled") return false;
    return repository.value.data.empty || answered(commit.reason, 404);
  }
}
