// What the two forges' APIs have in common.

import * as v from "valibot";
import type { CommitStatus, DatedStatus, Forge, RepoAddress } from "./forge.ts";
import { ForgeError } from "./forge.ts";
import { AnswerError, answered, unless } from "./http/failures.ts";
import type { Gateway } from "./http/gateway.ts";
import { latestStatuses } from "./latest-statuses.ts";
import type { MergeOutcome, NewPull, PullEdit } from "./progress.ts";
import type { Comment, Discussion, NewReview, OpenPull, PullRequest, RepoName, Review, Withdrawn } from "./pulls.ts";
import { numberIn } from "./pulls.ts";
import { permissionsJson, readRepository, userJson } from "./repository.ts";
import { fewAtOnce, once } from "./requests.ts";

export const PULLS = "/repos/{owner}/{repo}/pulls";
export const ISSUES = "/repos/{owner}/{repo}/issues";

/** The login that both forges show for a deleted account. */
export const GHOST = "ghost";

const repoJson = v.object({
  name: v.string(),
  owner: v.object({ login: v.string() }),
});
type RepoJson = v.InferOutput<typeof repoJson>;

export const pullJson = v.object({
  number: v.number(),
  html_url: v.string(),
  title: v.string(),
  body: v.nullish(v.string()),
  state: v.picklist(["open", "closed"]),
  merged_at: v.nullish(v.string()),
  merge_commit_sha: v.nullish(v.string()),
  mergeable: v.nullish(v.boolean()),
  /** Gitea only. */
  merge_base: v.nullish(v.string()),
  draft: v.nullish(v.boolean()),
  user: v.nullish(v.object({ login: v.string() })),
  labels: v.nullish(v.array(v.object({ name: v.string() }))),
  head: v.object({ sha: v.string(), ref: v.string(), label: v.nullish(v.string()), repo: v.nullish(repoJson) }),
  base: v.object({
    ref: v.string(),
    /** Only Gitea has these here. */
    repo: v.nullish(v.object({ permissions: permissionsJson, has_actions: v.optional(v.boolean()) })),
  }),
});
export type PullJson = v.InferOutput<typeof pullJson>;

const openPullJson = v.object({ ...pullJson.entries, updated_at: v.string() });

export const refJson = v.object({ ref: v.string(), object: v.object({ sha: v.string() }) });
export type RefJson = v.InferOutput<typeof refJson>;

const issueJson = v.object({
  title: v.string(),
  body: v.nullish(v.string()),
  html_url: v.string(),
  user: v.nullish(v.object({ login: v.string() })),
  pull_request: v.nullish(v.object({})),
});

function nameOf({ owner, name }: RepoJson): RepoName {
  return { owner: owner.login, name };
}

export function sameRepo(a: RepoName, b: RepoName | null): boolean {
  return `${a.owner}/${a.name}`.toLowerCase() === `${b?.owner}/${b?.name}`.toLowerCase();
}

export abstract class RestForge {
  private readonly logins = new Map<"viewer", Promise<string>>();
  private readonly writers = new Map<string, Promise<boolean>>();

  constructor(protected readonly gateway: Gateway) {}

  abstract discussion(number: number): Promise<Discussion>;
  abstract addReview(number: number, review: NewReview): Promise<void>;
  abstract withdrawApprovals(number: number, approvals: Review[], message: string): Promise<Withdrawn>;
  /** Open pull requests, among them all that come from this branch. */
  protected abstract candidates(head: RepoName, branch: string): Promise<PullJson[]>;
  /** Open pull requests, among them all that come from these branches of the repository itself. */
  protected abstract openAround(branches: string[]): Promise<PullJson[]>;
  /** The branches whose tip is this commit. Nothing if the token cannot read that repository. */
  protected abstract branchesAt(repo: RepoName, sha: string): Promise<string[] | undefined>;
  protected abstract openDraft(pull: NewPull): Promise<PullRequest>;
  /** A second opinion, when the forge has not named the user as a writer. `wasTold`: it has named another role. */
  protected abstract seemsToWrite(login: string, wasTold: boolean): Promise<boolean>;

  get address(): RepoAddress {
    return this.gateway.address;
  }

  async statuses(sha: string): Promise<CommitStatus[]> {
    return (await latestStatuses(this.gateway, sha)).map(({ at: _at, ...status }) => status);
  }

  async status(sha: string, context: string): Promise<DatedStatus | undefined> {
    // Neither forge tells contexts apart by case.
    return (await latestStatuses(this.gateway, sha)).find((one) => one.context.toLowerCase() === context.toLowerCase());
  }

  viewer(): Promise<string> {
    const ask = async (): Promise<string> => {
      try {
        return (await this.gateway.read(userJson, "GET /user")).login;
      } catch (error) {
        if (!answered(error, 403, /not accessible by integration/i)) throw error;
        const cause = `The token for ${this.address.host} is an app's, as a workflow's GITHUB_TOKEN is`;
        const fix = 'Use a user\'s token. "drover check" and "drover review --base REF" need none.';
        throw new ForgeError("refused", `${cause}, and work on a pull request needs a user. ${fix}`);
      }
    };
    return once(this.logins, "viewer", ask);
  }

  async pull(number: number): Promise<PullRequest> {
    return this.toPull(await this.json(number));
  }

  async json(number: number): Promise<PullJson> {
    return this.about(number, this.gateway.read(pullJson, `GET ${PULLS}/{number}`, { number }));
  }

  async findOpen(head: RepoName, branch: string): Promise<PullRequest | undefined> {
    const found = await this.newestFrom(head, branch);
    if (found) return found;
    // A remote keeps working under a repository's former name, but pull requests carry the present one.
    const present = await this.presentName(head);
    return sameRepo(head, present) ? undefined : this.newestFrom(present, branch);
  }

  async openPulls(): Promise<OpenPull[]> {
    const all = await this.gateway.list(v.array(openPullJson), `GET ${PULLS}`, { state: "open" }, true);
    // One that is opened meanwhile moves another on to the next page.
    const distinct = new Map(all.map((json) => [json.number, json]));
    return [...distinct.values()].map((json) => ({ ...this.toPull(json), updatedAt: json.updated_at }));
  }

  async openPullsAt(sha: string): Promise<PullRequest[]> {
    const [viewer, own] = await Promise.all([this.viewer(), this.branchesAt(this.address, sha)]);
    const open = (await this.openAround(own ?? [])).map((json) => this.toPull(json));
    const inForks = new Map<string, Promise<string[] | undefined>>();
    const branchesFor = async ({ head: { repo, sha: listed }, author }: PullRequest): Promise<string[] | undefined> => {
      if (sameRepo(this.address, repo)) return own;
      // Asking every fork would take a request for each.
      if (!repo || (listed !== sha && author !== viewer)) return undefined;
      return once(inForks, `${repo.owner}/${repo.name}`, () => this.branchesAt(repo, sha));
    };
    const branches = await fewAtOnce(open, branchesFor);
    return open
      .filter(({ head }, index) => branches[index]?.includes(head.branch) ?? head.sha === sha)
      .sort((a, b) => a.number - b.number);
  }

  async addComment(number: number, body: string): Promise<void> {
    await this.about(number, this.gateway.request(`POST ${ISSUES}/{number}/comments`, { number, body }));
  }

  async editComment(comment: Comment, body: string): Promise<void> {
    const id = numberIn(comment.id, "comment");
    if (!id) throw new ForgeError("refused", `${comment.url} is part of a review, which drover does not edit.`);
    await this.gateway.request(`PATCH ${ISSUES}/comments/{id}`, { id, body });
  }

  toPull(json: PullJson): PullRequest {
    const { head } = json;
    return {
      number: json.number,
      url: json.html_url,
      title: json.title,
      body: json.body ?? "",
      state: json.merged_at ? "merged" : json.state,
      draft: json.draft ?? false,
      author: json.user?.login ?? GHOST,
      labels: (json.labels ?? []).map(({ name }) => name),
      head: { sha: head.sha, branch: head.ref, repo: head.repo ? nameOf(head.repo) : null },
      base: { branch: json.base.ref },
    };
  }

  /** Awaits a call about one pull request, and says so plainly when there is no such pull request. */
  async about<Result>(number: number, call: Promise<Result>): Promise<Result> {
    try {
      return await call;
    } catch (error) {
      if (!answered(error, 404) && !answered(error, 200, /Could not resolve to a PullRequest with/)) throw error;
      // A repository that the token cannot see is a 404 too, and has its own advice.
      await readRepository(this.gateway);
      const { host, owner, name } = this.gateway.address;
      throw new ForgeError("refused", `${owner}/${name} on ${host} has no pull request #${number}.`);
    }
  }

  canWrite(login: string): Promise<boolean> {
    return once(this.writers, login.toLowerCase(), async () => {
      const route = "GET /repos/{owner}/{repo}/collaborators/{login}/permission";
      const answer = await unless(
        [403, 404],
        this.gateway.read(v.object({ permission: v.string() }), route, { login }),
      );
      if (["write", "admin", "owner"].includes(answer?.permission ?? "")) return true;
      return (
        login.toLowerCase() === this.gateway.address.owner.toLowerCase() ||
        this.seemsToWrite(login, answer !== undefined)
      );
    });
  }

  async defaultBranch(): Promise<string> {
    return (await readRepository(this.gateway)).default_branch;
  }

  async issue(number: number): ReturnType<Forge["issue"]> {
    const answer = await unless([404, 410], this.gateway.read(issueJson, `GET ${ISSUES}/{number}`, { number }));
    if (!answer || answer.pull_request) {
      // A repository that the token cannot see is a 404 too, and has its own advice.
      await readRepository(this.gateway);
      const { host, owner, name } = this.gateway.address;
      throw new ForgeError("refused", `${owner}/${name} on ${host} has no issue #${number}.`);
    }
    const { title, body, html_url: url, user } = answer;
    return { title, body: body ?? "", url, author: user?.login ?? GHOST };
  }

  async openPull(pull: NewPull): Promise<PullRequest> {
    try {
      return await this.openDraft(pull);
    } catch (error) {
      // It may have been there already, or have been opened though the answer was lost.
      const found = await this.findOpen(pull.head.repo, pull.head.branch);
      if (found?.base.branch === pull.base) return found;
      throw error;
    }
  }

  async editPull(number: number, edit: PullEdit): Promise<void> {
    await this.about(number, this.gateway.request(`PATCH ${PULLS}/{number}`, { number, ...edit }));
  }

  protected async create({ head: { repo, branch }, ...pull }: NewPull, extra: object): Promise<PullRequest> {
    const head = sameRepo(repo, this.gateway.address) ? branch : `${repo.owner}:${branch}`;
    const data = await this.gateway.read(pullJson, `POST ${PULLS}`, { ...pull, head, ...extra });
    return this.toPull(data);
  }

  /** One branch can have an open pull request for each base. */
  private async newestFrom(repo: RepoName, branch: string): Promise<PullRequest | undefined> {
    return (await this.candidates(repo, branch))
      .map((json) => this.toPull(json))
      .sort((a, b) => b.number - a.number)
      .find(({ head }) => head.branch === branch && sameRepo(repo, head.repo));
  }

  private async presentName(repo: RepoName): Promise<RepoName> {
    try {
      const parameters = { owner: repo.owner, repo: repo.name };
      return nameOf(await this.gateway.read(repoJson, "GET /repos/{owner}/{repo}", parameters));
    } catch (error) {
      if (answered(error, 404)) return repo;
      throw error;
    }
  }
}

/** A pull request, as read again after the forge did not take a merge. */
export interface AfterRefusal {
  sha: string;
  /** What was asked for has happened after all. */
  done: boolean;
  /** The refusal is one that passes by itself. */
  passing: boolean;
  /** The refusal is for one of the base's rules. */
  blocked?: boolean;
}

/** GraphQL refuses with a 200. Other statuses are about the token or the server, not about this merge. */
const MERGE_REFUSALS: readonly number[] = [200, 405, 409, 422];

export function outcomeAfter(
  error: unknown,
  pinned: string,
  { sha, done, passing, blocked }: AfterRefusal,
): MergeOutcome {
  if (sha !== pinned) return { outcome: "head-moved" };
  if (done) return { outcome: "accepted" };
  if (!(error instanceof AnswerError && error.failure === "refused" && MERGE_REFUSALS.includes(error.status))) {
    throw error;
  }
  if (passing) return { outcome: "try-again" };
  return { outcome: blocked ? "blocked" : "refused", reason: error.reason || error.message };
}
