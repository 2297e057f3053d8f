// What the two forges have in common on the way to a merge.
import { ForgeError } from "./forge.ts";
import { AnswerError, unless } from "./http/failures.ts";
import type { Gateway } from "./http/gateway.ts";
import type { MergeOutcome, NewPull, Progress } from "./progress.ts";
import type { PullRequest } from "./pulls.ts";
import { readRepository } from "./repository.ts";
import { once } from "./requests.ts";
import { GHOST, ISSUES, PULLS, type PullJson, type RestPulls, sameRepo } from "./rest-pulls.ts";

interface IssueJson {
  title: string;
  body: string | null;
  html_url: string;
  user: { login: string } | null;
  pull_request?: object | null;
}

/** A pull request, as read again after the forge did not take a merge. */
export interface Standing {
  sha: string;
  /** What was asked for has happened after all. */
  done: boolean;
  /** The refusal is one that passes by itself. */
  passing: boolean;
}

/** GraphQL refuses with a 200. Other statuses are about the token or the server, not about this merge. */
const MERGE_REFUSALS: readonly number[] = [200, 405, 409, 422];

export function outcomeAfter(error: unknown, pinned: string, { sha, done, passing }: Standing): MergeOutcome {
  if (sha !== pinned) return { outcome: "head-moved" };
  if (done) return { outcome: "accepted" };
  if (!(error instanceof AnswerError && error.failure === "refused" && MERGE_REFUSALS.includes(error.status))) {
    throw error;
  }
  return passing ? { outcome: "try-again" } : { outcome: "refused", reason: error.reason || error.message };
}

export abstract class RestProgress<Pulls extends RestPulls> {
  private readonly writers = new Map<string, Promise<boolean>>();

  constructor(
    protected readonly gateway: Gateway,
    protected readonly pulls: Pulls,
  ) {}

  protected abstract openDraft(pull: NewPull): Promise<PullRequest>;
  /** A second opinion, when the forge has not named the user as a writer. */
  protected abstract seemsToWrite(login: string): Promise<boolean>;

  canWrite(login: string): Promise<boolean> {
    return once(this.writers, login.toLowerCase(), async () => {
      const route = "GET /repos/{owner}/{repo}/collaborators/{login}/permission";
      const answer = await unless([403, 404], this.gateway.request<{ permission: string }>(route, { login }));
      if (["write", "admin", "owner"].includes(answer?.data.permission ?? "")) return true;
      return login.toLowerCase() === this.gateway.address.owner.toLowerCase() || this.seemsToWrite(login);
    });
  }

  async defaultBranch(): Promise<string> {
    return (await readRepository(this.gateway)).default_branch;
  }

  async issue(number: number): ReturnType<Progress["issue"]> {
    const answer = await unless([404, 410], this.gateway.request<IssueJson>(`GET ${ISSUES}/{number}`, { number }));
    if (!answer || answer.data.pull_request) {
      // A repository that the token cannot see is a 404 too, and has its own advice.
      await readRepository(this.gateway);
      const { host, owner, name } = this.gateway.address;
      throw new ForgeError("refused", `${owner}/${name} on ${host} has no issue #${number}.`);
    }
    const { title, body, html_url: url, user } = answer.data;
    return { title, body: body ?? "", url, author: user?.login ?? GHOST };
  }

  async open(pull: NewPull): Promise<PullRequest> {
    try {
      return await this.openDraft(pull);
    } catch (error) {
      // It may have been there already, or have been opened though the answer was lost.
      const found = await this.pulls.findOpen(pull.head.repo, pull.head.branch);
      if (found?.base.branch === pull.base) return found;
      throw error;
    }
  }

  protected async create({ head: { repo, branch }, ...pull }: NewPull, extra: object): Promise<PullRequest> {
    const head = sameRepo(repo, this.gateway.address) ? branch : `${repo.owner}:${branch}`;
    const { data } = await this.gateway.request<PullJson>(`POST ${PULLS}`, { ...pull, head, ...extra });
    return this.pulls.toPull(data);
  }
}
