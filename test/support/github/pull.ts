import { startCi } from "./actions.ts";
import { now } from "./clock.ts";
import { followLine } from "./diff.ts";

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
  /** The timeline's other items, as GraphQL shows them. */
  events = [];
  /** How many more times its mergeability reads as unknown. */
  unknownFor = 0;
  /** While set, its head does not follow a push. */
  lags = false;
  createdAt = now();
  updatedAt = now();

  /** Takes `id`, `number`, `url`, `repo`, `base`, `baseSha`, `headRepo`, `branch`, `user`, `title`, `body` and `draft`. */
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

  record(__typename, fields) {
    this.touch();
    this.events.push({ __typename, id: this.repo.nextId(), createdAt: now(), ...fields });
  }

  /** A reply comes in a review of its own, which has no body. */
  reply(thread, user, body) {
    const review = {
      ...this.remark(this.repo.nextId(), "pullrequestreview-", user, ""),
      sha: this.sha,
      state: "COMMENTED",
    };
    this.reviews.push(review);
    thread.comments.push({ ...this.remark(this.repo.nextId(), "discussion_r", user, body), review });
    return thread.comments.at(-1);
  }

  async conflicts() {
    const { repo, sha } = this;
    const tip = await repo.tip(this.base);
    const key = `${tip} ${sha}`;
    if (!repo.conflicts.has(key))
      repo.conflicts.set(key, !tip || !(await repo.git("merge-tree", "--write-tree", tip, sha)));
    return repo.conflicts.get(key);
  }

  /** Catches up with a push. Deleting the branch closes the pull request, whose head then stays where it was. */
  async followBranch() {
    if (this.state !== "open" || this.lags) return;
    const tip = await this.headRepo.tip(this.branch);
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
    startCi(this.repo, tip);
  }
}

/** A pending review, and its comments, show only to its author. */
export function visibleTo(user, review) {
  return review.state !== "PENDING" || review.user === user;
}
