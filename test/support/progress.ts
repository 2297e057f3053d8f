// Fixtures for checks, rules and merging, through none of drover's code. `hostRepo` puts them on what it returns.
import { addRun, reportJob, startCi } from "./github/actions.ts";
import { mergeNow } from "./github/merging.ts";
import { entryOf, removeEntry } from "./github/queue.ts";
import { seed } from "./github/seed.ts";
import { until } from "./world.ts";

function onGitHub({ server, stored }) {
  const pullOf = (number) => stored.pulls.find((pull) => pull.number === number);

  function putRuleset(name, branch, rules) {
    const conditions = { ref_name: { include: [`refs/heads/${branch}`], exclude: [] } };
    const source = { id: stored.nextId(), source_type: "Repository", source: stored.fullName };
    stored.rulesets = stored.rulesets.filter((ruleset) => ruleset.name !== name);
    stored.rulesets.push({
      ...source,
      name,
      target: "branch",
      enforcement: "active",
      bypass_actors: [],
      conditions,
      rules,
    });
  }

  function statusRules(contexts, strict) {
    const checks = contexts.map((context) => ({ context }));
    const parameters = { strict_required_status_checks_policy: strict, required_status_checks: checks };
    return contexts.length > 0 || strict ? [{ type: "required_status_checks", parameters }] : [];
  }

  return {
    /**
     * Both forges. Sets what `branch` (main) demands, in place of an earlier call's. Pushes to it stay allowed.
     * GitHub only: `resolvedThreads`, and `classic` for branch protection instead of a ruleset.
     */
    async require(
      contexts,
      { upToDate = false, approvals = 0, resolvedThreads = false, classic, branch = "main" } = {},
    ) {
      if (classic) return void stored.protections.set(branch, { contexts, upToDate, approvals, resolvedThreads });
      const parameters = {
        required_approving_review_count: approvals,
        required_review_thread_resolution: resolvedThreads,
      };
      putRuleset(`rules of ${branch}`, branch, [
        ...statusRules(contexts, upToDate),
        { type: "pull_request", parameters },
      ]);
    },

    /** Both forges. Leaves only these of `merge`, `squash` and `rebase` allowed. */
    async allowMethods(methods) {
      stored.methods = methods;
    },

    /** Both forges. Each of `{ path, line, resolved, comments: [{ author, body }] }`, oldest first. */
    threads: async (number) =>
      pullOf(number).threads.map(({ path, line, resolved, comments }) => ({
        ...{ path, line, resolved },
        comments: comments.map(({ user, body }) => ({ author: user.login, body })),
      })),

    /** Both forges. Merges as an admin would on the web page, whatever the rules say, and gives the new commit. */
    async mergeByHand(number, method = "merge") {
      const sha = await stored.changed(() => mergeNow(pullOf(number), method, "hand"));
      if (!sha) throw new Error(`#${number} has conflicts`);
      return sha;
    },

    /**
     * Reports an Actions job, and gives `{ id, run }`. Fields: `name` (test), `workflow` (CI), `event`, `conclusion`
     * (success) or `status` (queued, in_progress), `log` (null once expired), `step`, `annotations` (strings), `summary`
     * and `noSteps`. The same name again finishes an unfinished job, or supersedes a finished one in a new run.
     */
    async job(sha, fields = {}) {
      const { id, run } = reportJob(stored, sha, fields);
      await stored.changed();
      return { id: String(id), run: String(run.id) };
    },

    /** Adds a run that awaits a maintainer's approval, and so has no jobs. A later `job` of that workflow ends it. */
    awaitApproval: (sha, workflow = "CI") => void addRun(stored, sha, { workflow, conclusion: "action_required" }),

    /**
     * Scripts CI: `script(sha, attempt)` gives a list of `job`'s fields, or a promise of one. It runs once for each head
     * of an open pull request (the present ones too) and each commit of the queue, with `attempt` 1, and again on a
     * re-run, which takes only the jobs that had failed. Until it answers, the commit has a pending check.
     */
    ci(script) {
      stored.ci = script;
      for (const pull of stored.pulls) if (pull.state === "open") startCi(stored, pull.sha);
    },

    /** Marks a draft ready, as on the web page. */
    markReady(number) {
      pullOf(number).draft = false;
      pullOf(number).record("ReadyForReviewEvent");
    },

    /** Every re-run that was asked for, as `{ sha, workflow, attempt, jobs }`. */
    reruns: stored?.reruns,

    /** Refuses every push with this message, as a remote's hook does. Call it with nothing to allow them again. */
    refusePushes(message) {
      stored.pushRefusal = message;
    },

    /** The next `times` answers about mergeability are "unknown", and until then merging is refused. */
    unknownMergeability(number, times) {
      pullOf(number).unknownFor = times;
    },

    /** Makes `branch` (main) merge only through a queue. `contexts` must pass on the head, then on the queue's commit. */
    requireQueue(contexts = [], { method = "merge", branch = "main" } = {}) {
      const queue = { type: "merge_queue", parameters: { merge_method: method.toUpperCase() } };
      putRuleset(`queue of ${branch}`, branch, [...statusRules(contexts, false), queue]);
    },

    /** Throws it out of the queue. GitHub's reasons: `failed_checks`, `checks_timed_out`, `merge_conflict`, `manual`. */
    eject: (number, reason = "manual") =>
      stored.changed(() => {
        if (!entryOf(pullOf(number))) throw new Error(`#${number} is not in the queue`);
        return removeEntry(entryOf(pullOf(number)), reason);
      }),

    /** The queue, front first, as `{ number, sha, ref }`; `sha` is the queue's own commit. */
    queue: () => stored.queue.map(({ pull, sha, ref }) => ({ number: pull.number, sha, ref })),

    /** Every merge, as `{ number, head, sha, method, by }`; `by` is `api`, `queue` or `hand`. */
    merges: stored?.merges,

    /** Adds many repositories and pull requests quickly: `{ repos, pulls, files, status, prefix }`, as `seed` has them. */
    seed: (options) => seed(server.state, options),
  };
}

function onGitea(call, { inlineJson }) {
  return {
    async require(contexts, { upToDate = false, approvals = 0, branch = "main" } = {}) {
      const rule = {
        ...{ enable_push: true, enable_status_check: contexts.length > 0, status_check_contexts: contexts },
        ...{ block_on_outdated_branch: upToDate, required_approvals: approvals },
      };
      const exists = (await call("GET", "/branch_protections")).some(({ rule_name }) => rule_name === branch);
      if (exists) await call("PATCH", `/branch_protections/${branch}`, rule);
      else await call("POST", "/branch_protections", { rule_name: branch, ...rule });
    },

    async allowMethods(methods) {
      const [merge, squash, rebase] = ["merge", "squash", "rebase"].map((method) => methods.includes(method));
      const allowed = { allow_merge_commits: merge, allow_squash_merge: squash, allow_rebase: rebase };
      await call("PATCH", "", { has_pull_requests: true, default_merge_style: methods[0], ...allowed });
    },

    async threads(number) {
      const places = Map.groupBy(await inlineJson(number), (at) => `${at.position} ${at.original_position} ${at.path}`);
      return [...places.values()].map((comments) => ({
        ...{ path: comments[0].path, line: comments[0].line, resolved: Boolean(comments[0].resolver) },
        comments: comments.map(({ user, body }) => ({ author: user.login, body })),
      }));
    },

    async mergeByHand(number, method = "merge") {
      const merge = () =>
        call("POST", `/pulls/${number}/merge`, { Do: method, force_merge: true }).then(() => true, wait);
      const wait = (error) => (/try again later/.test(error.message) ? false : Promise.reject(error));
      await until(merge, `Gitea to find #${number} mergeable`);
      return (await call("GET", `/pulls/${number}`)).merge_commit_sha;
    },
  };
}

/** These and the ones marked so work on both forges; the rest only on GitHub. */
export function progressFixtures(hosted, pulls) {
  const { address, token, send } = hosted;
  const call = (method, path, body, as) =>
    send(as?.token ?? token, method, `/repos/${address.owner}/${address.name}${path}`, body);
  return {
    ...(address.kind === "github" ? onGitHub(hosted) : onGitea(call, pulls)),

    /** Posts a commit status. `state` is `success` (the default), `pending`, `failure` or `error`. */
    async setStatus(sha, { context, state = "success", description = "", url }) {
      await call("POST", `/statuses/${sha}`, { context, state, description, target_url: url });
    },

    /** Takes the id that `comment` gives, or on GitHub the `commentId` that `inlineComment` or `replyInThread` gives. */
    async editComment(id, body) {
      const inline = hosted.stored?.pulls.some(({ threads }) =>
        threads.some((at) => at.comments.some((c) => c.id === id)),
      );
      await call("PATCH", `/${inline ? "pulls" : "issues"}/comments/${id}`, { body });
    },

    /** Replies in the thread at that place of the list that `threads` gives. Gives `{ commentId }` on GitHub. */
    async replyInThread(number, index, body, { as } = {}) {
      if (address.kind === "gitea") {
        const { path, line } = (await onGitea(call, pulls).threads(number))[index];
        return pulls.inlineComment(number, { path, line, body, as });
      }
      const [first] = hosted.stored.pulls.find((pull) => pull.number === number).threads[index].comments;
      return { commentId: (await call("POST", `/pulls/${number}/comments/${first.id}/replies`, { body }, as)).id };
    },

    /** Gives a pull request another base. */
    async retarget(number, base) {
      await call("PATCH", `/pulls/${number}`, { base });
    },

    /** Closes a pull request without merging it. */
    async close(number) {
      await call("PATCH", `/pulls/${number}`, { state: "closed" });
    },

    /** Opens an issue, and gives `{ number, url }`. */
    async openIssue({ title, body = "", as }) {
      const { number, html_url: url } = await call("POST", "/issues", { title, body }, as);
      return { number, url };
    },
  };
}
