import { DroverError } from "../system/errors.ts";
import type {
  CheckWatch,
  HostedCheck,
  JobFailure,
  MergeMethod,
  MergeOutcome,
  NewPull,
  PullEdit,
  Rules,
  Snapshot,
} from "./progress.ts";
import type {
  Comment,
  Discussion,
  NewReview,
  OpenPull,
  PullRequest,
  Push,
  QueuedCommit,
  RepoName,
  Review,
  Thread,
  Withdrawn,
} from "./pulls.ts";

export type ForgeKind = "github" | "gitea";

/** Where a repository lives. */
export interface RepoAddress {
  kind: ForgeKind;
  /** `github.com`, or the key of the forge's entry in the user's settings. */
  host: string;
  /** The REST API's base URL, without a final slash. */
  api: string;
  owner: string;
  name: string;
}

/** A forge, with no repository in mind. */
export type ForgeHost = Pick<RepoAddress, "kind" | "host" | "api">;

export function identityOf({ host, owner, name }: RepoAddress): string {
  return `${host}/${owner}/${name}`.toLowerCase();
}

export type StatusState = "pending" | "success" | "failure" | "error";

export interface CommitStatus {
  context: string;
  state: StatusState;
  description: string;
  /** Where it links to. It is sent, and not read back. */
  url?: string;
}

export interface DatedStatus extends CommitStatus {
  /** When it was posted, in epoch milliseconds. */
  at: number;
}

export type ForgeFailure =
  /** There is no token for this host. */
  | "no-login"
  /** No answer came: offline, a refused connection or a timeout. */
  | "unreachable"
  /** The forge does not have that commit yet. */
  | "unknown-commit"
  /** The user may only read the repository, so it takes no status of theirs. */
  | "read-only"
  /** A 5xx or a rate limit, after retries; a later try may work. */
  | "unavailable"
  /** Any other refusal; trying again will not help. */
  | "refused";

export class ForgeError extends DroverError {
  constructor(
    readonly failure: ForgeFailure,
    message: string,
    /** When a rate limit ends, in epoch milliseconds. */
    readonly retryAt?: number,
  ) {
    super(message);
  }
}

export interface ProtectRequest {
  context: string;
  remove: boolean;
  dryRun: boolean;
}

export interface ProtectResult {
  branch: string;
  change: "added" | "removed" | "none";
}

/** One repository on one forge. Every method throws a `ForgeError` when it fails. */
export interface Forge {
  readonly address: RepoAddress;
  readonly can: { rerun: boolean; resolveThreads: boolean; markBots: boolean; suggest: boolean };

  /** Takes one request when it succeeds. The description is cut to what the forge accepts. */
  postStatus(sha: string, status: CommitStatus): Promise<void>;
  /** The newest status of each context. */
  statuses(sha: string): Promise<CommitStatus[]>;
  /** The newest status of one context. */
  status(sha: string, context: string): Promise<DatedStatus | undefined>;
  /** Requires a status on the default branch, or stops requiring it, and leaves every other rule alone. */
  protect(request: ProtectRequest): Promise<ProtectResult>;

  /** The login that the token belongs to. */
  viewer(): Promise<string>;
  pull(number: number): Promise<PullRequest>;
  /** The open pull request whose head is this branch of this repository, which may be a fork. */
  findOpen(head: RepoName, branch: string): Promise<PullRequest | undefined>;
  /** Everyone's, drafts too. */
  openPulls(): Promise<OpenPull[]>;
  /** The open pull requests whose branch is at this commit now, oldest first, though their own record may trail a push. */
  openPullsAt(sha: string): Promise<PullRequest[]>;
  discussion(number: number): Promise<Discussion>;
  addComment(number: number, body: string): Promise<void>;
  /** Takes one of a discussion's `comments`, not a review or a thread's comment. */
  editComment(comment: Comment, body: string): Promise<void>;
  addReview(number: number, review: NewReview): Promise<void>;
  /** Makes these approvals, which are the viewer's latest verdicts, count no more. It needs no admin. */
  withdrawApprovals(number: number, approvals: Review[], message: string): Promise<Withdrawn>;

  snapshot(number: number): Promise<Snapshot>;
  checksOn(sha: string): Promise<HostedCheck[]>;
  /** A cheap way to ask, again and again, whether a check of this commit has turned red. */
  watchChecks(sha: string): CheckWatch;
  rules(branch: string): Promise<Rules>;
  jobFailure(check: HostedCheck): Promise<JobFailure>;
  rerunFailedJobs(run: string): Promise<void>;
  /** Whether this user may push to the repository. It is asked once for each login. */
  canWrite(login: string): Promise<boolean>;
  reply(number: number, thread: Thread, body: string): Promise<void>;
  resolve(thread: Thread): Promise<void>;

  /** The base that it had before someone last changed that; nothing if nobody has. */
  formerBase(number: number): Promise<string | undefined>;
  /** The latest pushes to its branch, oldest first. The record may trail a push, and may lack those before it opened. */
  pushes(pull: PullRequest): Promise<Push[]>;
  /** The pull requests, in any state, that come from this branch of the repository itself with one of `heads` as their head. */
  pullsFrom(branch: string, heads: string[]): Promise<PullRequest[]>;

  defaultBranch(): Promise<string>;
  /** The commit that a branch of the repository itself is at; nothing if it has no such branch. */
  branchTip(branch: string): Promise<string | undefined>;
  issue(number: number): Promise<{ title: string; body: string; url: string; author: string }>;
  /** Opens it as a draft, or as an ordinary one where the repository's plan has no drafts. */
  openPull(pull: NewPull): Promise<PullRequest>;
  /** Changes what is given. A draft stays one. */
  editPull(number: number, edit: PullEdit): Promise<void>;
  markReady(number: number): Promise<void>;
  /** Merges only if the head is `sha`, and never arms an automatic merge. */
  merge(number: number, sha: string, method: MergeMethod): Promise<MergeOutcome>;
  /** Being in the queue already counts as accepted. */
  enqueue(number: number, sha: string): Promise<MergeOutcome>;
  /** Not being in the queue counts as done. */
  dequeue(number: number): Promise<void>;
  /** What the merge queues of all branches have built, in no particular order. */
  queuedCommits(): Promise<QueuedCommit[]>;
}
