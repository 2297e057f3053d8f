// Pull request fixtures that work the same on both forges, through their REST APIs and none of drover's code.
import { until } from "./world.ts";

const GITHUB_EVENTS = { comment: "COMMENT", approve: "APPROVE", request_changes: "REQUEST_CHANGES" };
const GITEA_EVENTS = { ...GITHUB_EVENTS, approve: "APPROVED", pending: "PENDING" };
const STATES = { COMMENT: "commented", REQUEST_CHANGES: "changes_requested" };

const byId = (items) => items.toSorted((a, b) => a.id - b.id);

function readers({ address: { kind }, stored }, call) {
  async function list(path) {
    const all = [];
    for (let page = 1; ; page++) {
      const items = await call("GET", `${path}?page=${page}&per_page=50&limit=50`);
      all.push(...items);
      if (items.length < 50) return byId(all);
    }
  }
  const submitted = async (number) =>
    (await list(`/pulls/${number}/reviews`)).filter(({ state }) => !["PENDING", "REQUEST_REVIEW"].includes(state));

  async function inline(number) {
    if (kind === "github") return list(`/pulls/${number}/comments`);
    const lists = (await submitted(number)).map(({ id }) => call("GET", `/pulls/${number}/reviews/${id}/comments`));
    return byId((await Promise.all(lists)).flat()).map((comment) => ({ ...comment, line: comment.position || null }));
  }

  return {
    /** The inline comments as the forge gives them, oldest first. */
    inlineJson: inline,
    async comments(number) {
      const path = `/issues/${number}/comments`;
      // Gitea does not page this list.
      const comments = await (kind === "github" ? list(path) : call("GET", path));
      return comments.map(({ id, body, user }) => ({ id, body, author: user.login }));
    },
    commentUrl: async (number, id) =>
      (await call("GET", `/issues/${number}/comments`)).find((comment) => comment.id === id).html_url,
    inlineComments: async (number) =>
      (await inline(number)).map(({ path, line, body, user }) => ({ path, line, body, author: user.login })),
    reviews: async (number) =>
      (await submitted(number)).map(({ state, dismissed, body, commit_id, user }) => ({
        state: dismissed ? "dismissed" : (STATES[state] ?? state.toLowerCase()),
        body,
        sha: commit_id,
        author: user.login,
      })),
    async pull(number) {
      const { html_url, title, body, state, merged, draft, user, labels, head, base } = await call(
        "GET",
        `/pulls/${number}`,
      );
      return {
        ...{ number, url: html_url, title, body: body ?? "", state: merged ? "merged" : state, draft },
        ...{ author: user.login, labels: labels.map(({ name }) => name) },
        ...{ sha: head.sha, branch: head.ref, base: base.ref },
      };
    },
    /** The commit at a branch of the base repository, or undefined when there is no such branch. */
    async tip(branch) {
      const ref = `refs/heads/${branch}`;
      if (kind === "github") return stored.commitOf(ref);
      const refs = await call("GET", `/git/${ref}`).catch((error) => {
        if (error.status !== 404) throw error;
      });
      return [refs].flat().find((known) => known?.ref === ref)?.object.sha;
    },
  };
}

/** Every `as` is a user from `person` or `bot`, and defaults to the repository's admin. */
export function pullFixtures(hosted) {
  const { address, token, send, admit } = hosted;
  const gitea = address.kind === "gitea";
  const call = (method, path, body, as) =>
    send(as?.token ?? token, method, `/repos/${address.owner}/${address.name}${path}`, body);

  /** Gitea learns of a pushed branch a moment after the push has ended. */
  async function noticed({ owner, name }, branch) {
    const known = () => send(token, "GET", `/repos/${owner}/${name}/branches/${branch}`).catch(() => false);
    if (gitea) await until(known, `Gitea to notice the branch ${branch}`);
  }

  /** `event` is `comment`, `approve`, `request_changes` or `pending`; `comments` are of `{ path, line, body }`. */
  async function review(number, { event = "comment", body = "", comments = [], as } = {}) {
    const placed = comments.map(({ line, ...comment }) => ({ ...comment, [gitea ? "new_position" : "line"]: line }));
    const fields = { event: (gitea ? GITEA_EVENTS : GITHUB_EVENTS)[event], body, comments: placed };
    if (!(event in GITEA_EVENTS)) throw new Error(`${event} is not a review event`);
    return { id: (await call("POST", `/pulls/${number}/reviews`, fields, as)).id };
  }

  return {
    ...readers(hosted, call),
    review,

    /** Takes `{ path, line, body, as }`. Gives the review's `id`, and on GitHub the comment's own as `commentId`. */
    async inlineComment(number, { as, ...comment }) {
      const { id } = await review(number, { comments: [comment], as });
      const threads = hosted.stored?.pulls.find((pull) => pull.number === number).threads;
      return { id, commentId: threads?.find(({ comments }) => comments[0].review.id === id).comments[0].id };
    },

    async comment(number, body, { as } = {}) {
      return { id: (await call("POST", `/issues/${number}/comments`, { body }, as)).id };
    },

    /** The branch is already pushed, to this repository or to the fork `from`. */
    async openPull({ branch, base = "main", title = `Merge ${branch}`, body = "", draft = false, from, as }) {
      await Promise.all([noticed(address, base), noticed(from ?? address, branch)]);
      const head = from ? `${from.owner}:${branch}` : branch;
      const fields = { head, base, body, draft, title: gitea && draft ? `WIP: ${title}` : title };
      const { number, html_url: url } = await call("POST", "/pulls", fields, as);
      return { number, url };
    },

    async label(number, name) {
      const lacking = gitea && !(await call("GET", "/labels")).some((label) => label.name === name);
      if (lacking) await call("POST", "/labels", { name, color: "#cccccc" });
      await call("POST", `/issues/${number}/labels`, { labels: [name] });
    },

    /** A fork owned by `as`, or else by a reader named `forker`. The world's user may push to it. */
    async fork(as) {
      const user = as ?? (await admit("forker", "read"));
      await noticed(address, "main");
      const { name, full_name } = await call("POST", "/forks", {}, user);
      await admit(address.owner, "write", full_name);
      return { url: `http://${address.host}/${full_name}.git`, owner: user.login, name };
    },
  };
}
