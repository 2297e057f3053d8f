import { entryOf, removeEntry } from "../queue.ts";
import { demandsOf, obstacleTo } from "../rules.ts";
import { found, TypedError } from "./errors.ts";

const DONE = { clientMutationId: null };
const refusal = (message) => new TypedError("UNPROCESSABLE", message);
const unknown = (id) => `a node with the global id of '${id}'`;

function readable({ state, user }) {
  return state.pulls.filter(({ repo }) => repo.allows(user, "read"));
}

function pullWithId(id, context) {
  const pull = readable(context).find((known) => `PR_${known.id}` === id);
  return found(pull, unknown(id));
}

function threadWithId(id, context) {
  const all = readable(context).flatMap((pull) => pull.threads.map((thread) => ({ pull, thread })));
  const match = all.find(({ thread }) => `PRRT_${thread.id}` === id);
  return found(match, unknown(id));
}

function permit(pull, { user }, { author = false } = {}) {
  if (pull.repo.allows(user, "write") || (author && pull.user === user)) return;
  throw new TypedError("FORBIDDEN", `${user.login} does not have the correct permissions to execute this mutation`);
}

async function enqueue(pull, expectedHeadOid) {
  if (!demandsOf(pull.repo, pull.base).queue) throw refusal("The base branch has no merge queue");
  if (entryOf(pull)) throw refusal("Pull request is already in the queue");
  if (expectedHeadOid && expectedHeadOid !== pull.sha) throw refusal("The head is not the expected one");
  if (pull.unknownFor > 0) throw refusal("Pull request mergeability check has not yet completed");
  const obstacle = await obstacleTo(pull);
  if (obstacle) throw refusal(obstacle[1]);
  pull.repo.queue.push({ pull });
  pull.record("AddedToMergeQueueEvent");
  return DONE;
}

export const mutations = {
  addPullRequestReviewThreadReply({ input }, context) {
    const { pull, thread } = threadWithId(input.pullRequestReviewThreadId, context);
    if (!input.body.trim() || input.body.length > 65_536) throw refusal("Body is blank or too long");
    pull.reply(thread, context.user, input.body);
    return DONE;
  },

  /** Leaves the pull request's update time alone. */
  resolveReviewThread({ input }, context) {
    const { pull, thread } = threadWithId(input.threadId, context);
    permit(pull, context, { author: true });
    thread.resolved = true;
    return DONE;
  },

  markPullRequestReadyForReview({ input }, context) {
    const pull = pullWithId(input.pullRequestId, context);
    permit(pull, context, { author: true });
    pull.draft = false;
    pull.record("ReadyForReviewEvent");
    return DONE;
  },

  enqueuePullRequest({ input }, context) {
    const pull = pullWithId(input.pullRequestId, context);
    permit(pull, context);
    return pull.repo.changed(() => enqueue(pull, input.expectedHeadOid));
  },

  dequeuePullRequest({ input }, context) {
    const pull = pullWithId(input.id, context);
    permit(pull, context);
    return pull.repo.changed(async () => {
      if (!entryOf(pull)) throw refusal("Pull request is not in the queue");
      await removeEntry(entryOf(pull), "manual");
      return DONE;
    });
  },
};
