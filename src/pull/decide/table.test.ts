import {
  acts,
  asks,
  ends,
  failing,
  GREEN,
  HEAD,
  job,
  KEY,
  leaves,
  MADE,
  MINUTE,
  money,
  NO_CONFIG,
  SECOND,
  table,
  times,
  triaged,
  validation,
  waits,
} from "../../../test/support/decide.ts";

table("whose it is", [
  ["nothing wrong", {}, GREEN],
  ["merged", { ...failing("real"), pull: { state: "merged" } }, { state: "merged" }],
  ["closed", { ...failing("real"), pull: { state: "closed" } }, { state: "closed" }],
  ["opted out, in any case", { ...failing("real"), pull: { labels: ["No-Drover"] } }, leaves('"No-Drover"')],
  ["someone else's", { ...failing("real"), own: false }, leaves("someone's")],
  ["someone else's, by consent", { ...failing("real"), own: false, policy: { repairOthers: true } }, acts("fix")],
  ["from a deleted fork", { pull: { head: { sha: HEAD, repo: null } } }, leaves("fork has been deleted")],
  ["stopped", failing("real", { type: "stopped" }), leaves("you dropped its task")],
  ["stopped and resumed", failing("real", { type: "stopped" }, { type: "resumed" }), acts("fix")],
]);

const STARTS = times(3, { type: "started", what: "validate", head: HEAD });
const REVIEWS = { policy: { reviews: true } };

table("checks and reviews on this machine", [
  ["not run", { validation: null }, acts("validate", { sha: HEAD })],
  ["running", { validation: validation("running") }, waits("on this machine")],
  ["an error", { validation: validation("error") }, acts("validate")],
  ["a third error", { validation: validation("error"), history: STARTS }, asks("could not run here: no git")],
  ["a retry after it", { validation: validation("error"), history: [...STARTS, { type: "retry" }] }, acts("validate")],
  ["a status that the forge lacks", { statusOwed: true }, acts("publish", { sha: HEAD })],
  ["no checks anywhere", NO_CONFIG, { state: "untested" }],
  ["a review that is asked for", REVIEWS, acts("review", { sha: HEAD })],
  ["a review that the base requires", { rules: { requiredChecks: ["Review (local)"] } }, acts("review")],
  ["a review with no money left", { ...REVIEWS, money: money(20, 20) }, asks("pr_budget_usd")],
  ["a review that left text unread", { ...REVIEWS, review: { verdict: "incomplete" } }, asks("could not read all")],
  ["blockers", { ...REVIEWS, review: { verdict: "blocked", blockers: [{}] } }, acts("fix", { findings: [{}] })],
  ["blockers that nobody asked for", { review: { verdict: "blocked", blockers: [{}] } }, asks("has not passed")],
]);

const REQUIRES_TEST = { rules: { requiredChecks: ["test"] } };

table("hosted checks that have not ended", [
  ["running", { checks: [job("pending")], now: 359 * MINUTE }, waits("test")],
  ["running for six hours", { checks: [job("pending")], now: 360 * MINUTE }, asks("has not finished in six hours")],
  ["running, with --local", { checks: [job("pending")], policy: { local: true } }, GREEN],
  ["cancelled", { checks: [job("cancelled")] }, asks("test was cancelled")],
  ["held for a maintainer", { checks: [job("awaiting-approval")] }, asks("has to approve the run")],
  ["required and missing", { ...REQUIRES_TEST, now: 29 * MINUTE }, waits("test, which main requires")],
  ["missing for half an hour", { ...REQUIRES_TEST, now: 30 * MINUTE }, asks("Nothing has reported test")],
  ["required by a pattern", { rules: { requiredChecks: ["CI*"] }, checks: [job("passed", { name: "ci / a" })] }, GREEN],
  ["workflows yet to start", { hasWorkflows: true, now: 119 * SECOND }, waits("workflows to start")],
  ["workflows where Actions are off", { hasWorkflows: true, actionsOff: true }, GREEN],
  ["those with no local checks", { ...NO_CONFIG, hasWorkflows: true, actionsOff: true }, asks("never started")],
  ["workflows that never start", { hasWorkflows: true, now: 2 * MINUTE }, GREEN],
  ["the same with no local checks", { ...NO_CONFIG, hasWorkflows: true, now: 2 * MINUTE }, asks("never started")],
  ["all skipped", { ...NO_CONFIG, checks: [job("passed", { skipped: true })] }, { state: "untested" }],
]);

const rerun = (id) => ({ type: "rerun", head: HEAD, checkIds: [id] });
const OLD_RERUNS = [rerun("5"), rerun("6")];

table("a hosted failure", [
  ["not yet read", { checks: [job("failed")] }, acts("triage", { failures: [{ name: "test" }] })],
  ["real", failing("real"), acts("fix", { failures: [{ name: "test" }] })],
  ["real, with only comments chosen", { ...failing("real"), policy: { arms: ["comments"] } }, GREEN],
  ["unpaid", failing("billing"), asks("spending limit")],
  ["on the base too", failing("base"), asks("fails on main too")],
  ["on a base that has moved since", { ...failing("base"), baseSha: "newer" }, acts("triage")],
  ["on a base that is mended", { ...failing("base", triaged("real")), behind: true }, acts("merge-base")],
  ["flaky", failing("suspect"), acts("rerun", { runs: ["9"] })],
  ["flaky, and just re-run", failing("suspect", rerun("7")), waits("the re-run to start")],
  ["flaky after two re-runs", failing("suspect", ...OLD_RERUNS), acts("fix")],
  ["flaky where nothing can be re-run", { ...failing("suspect"), canRerun: false }, asks("cannot be re-run")],
  [
    "flaky in a run that goes on",
    { ...failing("suspect"), checks: [job("failed", { job: { run: "9", runFinished: false } })] },
    waits("the run to finish"),
  ],
  ["a lost runner", failing("runner"), acts("rerun")],
  ["a lost runner after two re-runs", failing("runner", ...OLD_RERUNS), asks("lost its runner")],
  ["passed since", { ...failing("suspect"), checks: [job("passed", { id: "8" })] }, acts("record-flake")],
]);

const attempted = (key, problem = key) => ({
  type: "attempted",
  head: HEAD,
  origin: HEAD,
  keys: [key],
  problems: [problem],
});
const GAVE_UP = { type: "failed", head: HEAD, keys: [KEY], gaveUp: true, reason: "it is hard" };

table("limits on repairs", [
  ["two tries", failing("real", ...times(2, attempted(KEY))), acts("fix")],
  ["three tries", failing("real", ...times(3, attempted(KEY))), asks("not mended in 3 tries")],
  ["three tries and a retry", failing("real", ...times(3, attempted(KEY)), { type: "retry" }), acts("fix")],
  ["an agent that gave up", failing("real", GAVE_UP), asks("test: it is hard")],
  ["eleven rounds", failing("real", ...times(11, attempted("other"))), acts("fix")],
  ["twelve rounds", failing("real", ...times(12, attempted("other"))), asks("after 12 rounds")],
  ["no progress", failing("real", ...times(3, attempted("other", KEY))), asks("3 rounds with no progress")],
  ["its money spent", { ...failing("real"), money: money(20, 20) }, asks("pr_budget_usd")],
  ["the day's money spent", { ...failing("real"), money: money(0, 50) }, asks("day_budget_usd")],
  ["the day's money nearly spent", { ...failing("real"), money: money(5, 48) }, acts("fix")],
  ["the day's money reserved by others", { ...failing("real"), money: money(0, 10, 40) }, acts("fix")],
  [
    "nothing to test a repair",
    { ...NO_CONFIG, behind: true, conflicts: ["a.txt"] },
    asks("Nothing would test a repair"),
  ],
]);

table("the base", [
  ["ahead", { behind: true }, GREEN],
  ["ahead, and demanding", { behind: true, rules: { upToDate: true } }, acts("merge-base")],
  ["ahead, with a queue", { behind: true, rules: { upToDate: true, mergeQueue: true } }, GREEN],
  ["conflicting, before a failure", { ...failing("real"), behind: true, conflicts: ["a.txt"] }, acts("merge-base")],
  ["conflicting in a migration", { behind: true, conflicts: ["db/migrations/2_a.sql"] }, asks("left to you")],
  [
    "merged already",
    { stack: { below: [{ number: 4, state: "merged", into: "trunk" }], landedHeads: [] } },
    acts("retarget"),
  ],
]);

const remark = (fields) => ({
  id: "c",
  key: "c1",
  author: "alice",
  messages: [],
  thread: { path: "a.txt" },
  ...fields,
});
const answered = (decision, fields, ...later) => ({
  remarks: [remark(fields)],
  history: [{ type: "answered", answers: [{ key: "c1", decision, reply: "No" }] }, ...later],
});

table("a comment", [
  ["new", { remarks: [remark()] }, acts("address")],
  ["with drover's reply", { remarks: [remark({ hasReply: true })] }, GREEN],
  ["edited since its answer", answered("disagree", { key: "c2" }), acts("address")],
  ["a bot's, disagreed with", answered("disagree", { fromBot: true }), acts("reply", { text: "No", byUser: false })],
  ["a person's, disagreed with", answered("disagree"), asks("disagrees with alice's comment on a.txt")],
  ["a person's on a line, passed over", answered("noted"), asks("sees nothing to do")],
  ["a person's on no line, passed over", answered("noted", { thread: undefined }), GREEN],
  [
    "with the user's own words",
    answered("disagree", {}, { type: "released", key: "reply:c1", text: "Mine" }),
    acts("reply", { text: "Mine", byUser: true }),
  ],
  ["with its reply discarded", answered("disagree", {}, { type: "discarded", key: "reply:c1" }), GREEN],
]);

const candidate = { from: HEAD, to: MADE, answers: [], summary: "Mended" };
const PREPARED = { type: "prepared", candidate };
const PUSHED = { type: "pushed", to: MADE };
const HELD = { type: "held", candidate, objections: ["it deletes a test"], diff: "" };
const REFUSED = { type: "refused", to: MADE, message: "Frozen" };
const ON_MADE = { head: { sha: MADE, repo: {} } };

table("a repair", [
  ["past its gate", { history: [PREPARED] }, acts("push", { candidate })],
  ["overtaken by the user's push", { history: [PREPARED], pull: { head: { sha: "newer", repo: {} } } }, GREEN],
  ["refused", { history: [PREPARED, REFUSED] }, asks("was refused")],
  ["refused and retried", { history: [PREPARED, REFUSED, { type: "retry" }] }, acts("push")],
  ["pushed and not yet shown", { history: [PREPARED, PUSHED] }, waits("to show the new commit")],
  ["held", { history: [HELD] }, asks("A repair is held: it deletes a test")],
  ["held and accepted", { history: [HELD, { type: "accepted", to: MADE }] }, acts("gate", { candidate })],
  ["held and discarded", { history: [HELD, { type: "discarded", key: `change:${MADE}` }] }, GREEN],
  ["yet to be judged", { pull: ON_MADE, history: [triaged("real"), PREPARED, PUSHED] }, waits("test to judge")],
  [
    "never judged",
    { pull: ON_MADE, history: [triaged("real"), PREPARED, PUSHED], now: 30 * MINUTE },
    asks("Nothing has come from test"),
  ],
]);

const APPROVAL = { type: "approved", sha: HEAD, base: "main", removal: null };
const approved = (differences, ...later) => ({ ...differences, history: [APPROVAL, ...later] });
const verdict = (approves) => ({ verdicts: [{ login: "alice", approves, sha: HEAD }], rules: { approvals: 1 } });
const ACCEPTED = { type: "merge-answered", sha: HEAD, outcome: "accepted" };
const CLEAN_MERGE = { type: "prepared", candidate: { ...candidate, cleanMerge: true } };

table("an approval", [
  ["of a green head", approved({}), acts("merge", { into: "main", method: "merge", head: HEAD, untested: false })],
  ["of a head on which nothing ran", approved(NO_CONFIG), acts("merge", { untested: true })],
  ["withdrawn", approved({}, { type: "unapproved" }), GREEN],
  ["of another head", approved({ pull: ON_MADE }), ends("the head is now 2222222")],
  ["under a repair", approved({ pull: ON_MADE }, PREPARED, PUSHED), ends("the head is now")],
  ["under a clean merge of the base", approved({ pull: ON_MADE }, CLEAN_MERGE, PUSHED), acts("merge", { head: MADE })],
  ["for another base", approved({ pull: { base: { branch: "next" } } }), ends("the base is now next")],
  ["opted out since", approved({ pull: { labels: ["no-drover"] } }), ends("the label")],
  ["of a draft", approved({ pull: { draft: true } }), acts("mark-ready")],
  ["of a draft just marked ready", approved({ pull: { draft: true } }, { type: "readied" }), waits("mark it ready")],
  [
    "of a draft again",
    approved({ pull: { draft: true }, now: 30 * SECOND }, { type: "readied" }),
    ends("a draft again"),
  ],
  ["with a required check running", approved({ ...REQUIRES_TEST, checks: [job("pending")] }), waits("test")],
  [
    "with an optional check failed",
    approved({ ...REQUIRES_TEST, checks: [job("passed"), job("failed", { id: "8", name: "extra" })] }),
    acts("merge"),
  ],
  ["with a check failed and none required", approved({ checks: [job("failed")] }), acts("triage")],
  ["with a comment", approved({ remarks: [remark()] }), acts("merge")],
  [
    "with an open thread in the way",
    approved({ rules: { resolvedThreads: true }, openThreads: 1 }),
    asks("1 open thread"),
  ],
  ["short of reviewers", approved({ rules: { approvals: 2 } }), waits("2 more approvals")],
  ["with its reviewer's", approved(verdict(true)), acts("merge")],
  ["against its reviewer", approved(verdict(false)), asks("alice has requested changes")],
  ["short of a code owner", approved({ reviewOwed: true }), waits("a code owner's")],
  [
    "where only squashing is allowed",
    approved({ rules: { methods: ["squash"] } }),
    acts("merge", { method: "squash" }),
  ],
  ["by a method that is not allowed", approved({ policy: { mergeMethod: "rebase" } }), ends("not rebase")],
  [
    "that fails once merged with the base",
    approved({}, { type: "tried", head: HEAD, base: "base", failure: "Tests failed" }),
    ends("merged with main as it is now, Tests failed"),
  ],
  ["whose merge was just accepted", approved({}, ACCEPTED), waits("to show the merge")],
  ["after twenty calls", approved({}, ...times(20, { type: "merging" })), asks("keeps saying to try again")],
]);

const QUEUED = { queue: { sha: null }, rules: { mergeQueue: true } };
const ENQUEUED = { type: "merging", sha: HEAD, queue: true, removal: null };
const removed = (reason, ...later) => approved({ removal: { id: "r", reason }, rules: { mergeQueue: true } }, ...later);
const requeue = (removal) => ({ type: "requeue", removal });

table("the merge queue", [
  ["in it, with a comment", approved({ ...QUEUED, remarks: [remark()] }), waits("the merge queue")],
  ["in it, withdrawn", approved(QUEUED, ENQUEUED, { type: "unapproved" }), acts("dequeue")],
  ["in it by someone else's hand", approved(QUEUED, { type: "unapproved" }), waits("the merge queue")],
  ["in it, with a red review", approved({ ...QUEUED, review: { verdict: "blocked" } }), ends("has not passed")],
  [
    "in it, with a failed test command",
    approved({ ...QUEUED, gate: "command", validation: validation("failure") }),
    ends("the test command failed"),
  ],
  [
    "with a commit of its own to validate",
    approved({ ...QUEUED, rules: { requiredChecks: ["Validate (local)"] }, queueCommit: { sha: MADE } }),
    acts("validate", { sha: MADE }),
  ],
  ["taken out by a person", removed("manual"), ends("someone took it out")],
  ["out for an unknown reason", removed("other"), ends("does not know")],
  ["thrown out", removed("failed-checks"), acts("read-removal")],
  ["thrown out by a flake", removed("failed-checks", requeue("r")), { reason: "add it to the merge queue of main" }],
  ["thrown out a fourth time", removed("failed-checks", ...["a", "b", "c"].map(requeue)), ends("4 times")],
]);
