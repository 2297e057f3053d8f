import { followLine } from "./diff.ts";

export const now = () => new Date().toISOString().replace(/\.\d+/, "");

export class Pull {
  /** `open`, `closed` or `merged`. */
  state = "open";
  labels = [];
  /** Each of `{ id, user, body, url, createdAt, updatedAt }`, oldest first. */
  comments = [];
  /** Comments that also have a `state` and a `sha`. */
  reviews = [];
  /** Each of `{ id, path, side, line, originalLine, resolved, comments }`; those comments have their `review`. */
  threads = [];
  createdAt = now();
  updatedAt = now();

  /** Takes `id`, `number`, `url`, `repo`, `base`, `headRepo`, `branch`, `user`, `title`, `body` and `draft`. */
  constructor(fields) {
    Object.assign(this, fields);
  }

  touch() {
    this.updatedAt = now();
  }

  /** A new comment of any kind, which the caller puts in its list. */
  remark(id, anchor, user, body) {
    this.touch();
    return { id, user, body, url: `${this.url}#${anchor}${id}`, createdAt: now(), updatedAt: now() };
  }

  /** Catches up with a push. Deleting the branch closes the pull request, whose head then stays where it was. */
  async followBranch() {
    if (this.state !== "open") return;
    const tip = await this.headRepo.commitOf(`refs/heads/${this.branch}`);
    if (tip === this.sha) return;
    this.touch();
    if (!tip) {
      this.state = "closed";
      return;
    }
    for (const thread of this.threads) {
      if (thread.side === "RIGHT" && thread.line) thread.line = await followLine(this.repo, this.sha, tip, thread);
    }
    await this.repo.git("update-ref", `refs/pull/${this.number}/head`, tip);
    this.sha = tip;
  }
}

/** A pending review, and its comments, show only to its author. */
export function visibleTo(user, review) {
  return review.state !== "PENDING" || review.user === user;
}
