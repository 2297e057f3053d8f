// Pull requests as both forges have them.

export interface RepoName {
  owner: string;
  name: string;
}

export interface PullRequest {
  number: number;
  url: string;
  /** Without the `WIP:` that makes a draft on Gitea. */
  title: string;
  body: string;
  state: "open" | "closed" | "merged";
  draft: boolean;
  author: string;
  labels: string[];
  /** `repo` is null when the fork has been deleted. */
  head: { sha: string; branch: string; repo: RepoName | null };
  base: { branch: string };
}

export interface OpenPull extends PullRequest {
  /** Changes with a push or a comment, but only to the second. */
  updatedAt: string;
}

/** The commit that a merge queue has built for a pull request. */
export interface QueuedCommit {
  number: number;
  /** The branch that it is to land on. */
  base: string;
  sha: string;
}

/** A push to a pull request's branch, as the forge recorded it. A commit's own names are only its maker's claim. */
export interface Push {
  /** Where it left the branch. */
  sha: string;
  /** The account that pushed. */
  login: string;
  forced: boolean;
  /** Epoch milliseconds. */
  at: number;
}

export interface Comment {
  /** Unique among all of a pull request's comments, of any kind. */
  id: string;
  /** A bot's login comes without `[bot]`. */
  author: { login: string; bot: boolean };
  body: string;
  url: string;
  /** Set on a discussion's own comment that was changed after it was posted. Gitea tells only after a second. */
  edited?: true;
}

export interface Thread {
  id: string;
  path: string;
  /** On the new side of the diff. Null for a removed line, and on GitHub once the line has changed. */
  line: number | null;
  resolved: boolean;
  /** Oldest first. */
  comments: Comment[];
}

/** A submitted review. */
export interface Review extends Comment {
  state: "approved" | "changes_requested" | "commented" | "dismissed";
  sha: string;
}

export interface NewReview {
  sha: string;
  event: "comment" | "approve";
  body: string;
  /** On lines of the new side of the diff. `endLine` is for a forge that takes suggestions. */
  comments: { path: string; line: number; endLine?: number; body: string }[];
}

/** How approvals were taken back. `overruled`: by a request for changes from the same account. */
export type Withdrawn = "dismissed" | "deleted" | "overruled";

/** All that has been said on a pull request, each list oldest first. */
export interface Discussion {
  comments: Comment[];
  reviews: Review[];
  threads: Thread[];
  /** Those whom the forge marks here as able to push. Others may be too. */
  writers?: string[];
}

/** The most characters that a comment or a description may have. */
export const MOST_BODY_CHARACTERS = 65_000;

// A forge numbers each kind of comment separately, so an id holds the kind too.

export type CommentKind = "comment" | "review" | "inline";

export function commentId(kind: CommentKind, number: number | string): string {
  return `${kind}-${number}`;
}

/** The forge's own number, if the id is of that kind. */
export function numberIn(id: string, kind: CommentKind): string | undefined {
  return id.startsWith(`${kind}-`) ? id.slice(kind.length + 1) : undefined;
}
