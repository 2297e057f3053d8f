import { expect, test } from "bun:test";
import { policyFor } from "../policy.ts";
import { decide } from "./decide.ts";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HEAD = "1".repeat(40);

/** A green pull request that was approved at time 0. */
function factsOf({ rules, ...seen }, events) {
  const history = [{ type: "approved", sha: HEAD, base: "main", at: 0 }, ...events];
  return {
    seen: {
      pull: { number: 1, state: "open", labels: [], head: { sha: HEAD, repo: {} }, base: { branch: "main" } },
      rules: { requiredChecks: ["Validate (local)"], approvals: 0, methods: ["merge"], ...rules },
      ...{ baseSha: "base", now: 0, headSince: 0, own: true, conflicts: [], money: [], review: null },
      ...{ checks: [], workflows: [], remarks: [], verdicts: [], openThreads: 0, queue: null, removal: null },
      ...{ gate: "own", validation: { state: "success", context: "Validate (local)", failed: [] }, ...seen },
    },
    history: history.map((event, index) => ({ ...event, id: index + 1 })),
    policy: policyFor("host/acme/app", undefined, {}, {}),
  };
}

/** Gives every call this answer, and sleeps as told, until `isOver` holds of a decision or nothing is to come. */
function answering(outcome, seen, isOver = () => false) {
  const events = [];
  for (let now = 0; ; ) {
    const decision = decide(factsOf({ ...seen, now }, events));
    const { action, wakeAt } = decision;
    if (isOver(decision) || (!action && !wakeAt)) return { decision, now, events, calls: events.length / 2 };
    if (!action) now = wakeAt;
    else {
      const answer = { type: "merge-answered", outcome, reason: "Not yet", conditions: action.conditions };
      events.push(...[{ type: "merging" }, answer].map((event) => ({ ...event, sha: HEAD, at: now })));
    }
  }
}

const needsYou = ({ state }) => state === "needs-you";
const RUNNING = { checks: [{ id: "7", name: "Analyze", state: "pending" }] };

test.each([
  ["with no slow rule", {}, 2],
  ["at the door of a queue", { rules: { mergeQueue: true } }, 2],
  ["under a slow rule", { rules: { slow: true } }, 30],
  ["while a check runs", RUNNING, 360],
])("a blocked merge is waited for %s", (_, seen, minutes) => {
  const { decision, now } = answering("blocked", seen, needsYou);
  expect(now).toBeGreaterThanOrEqual(minutes * MINUTE);
  expect(now).toBeLessThan(1.2 * minutes * MINUTE);
  expect(decision).toMatchObject({ reason: "The forge will not merge it: Not yet", wakeAt: expect.any(Number) });
});

test.each([
  ["blocked", 200],
  ["try-again", 20],
  ["refused", 1],
])("the answer %s is taken %d times", (outcome, calls) => {
  expect(answering(outcome, {})).toMatchObject({ calls, decision: { state: "needs-you" } });
});

test("a retry keeps the inbox item, and needs all that the first call did", () => {
  const { decision, events } = answering("blocked", {}, needsYou);
  const due = (seen, ...later) => decide(factsOf({ now: decision.wakeAt, ...seen }, [...events, ...later]));
  expect(due({})).toMatchObject({ action: { type: "merge" }, needs: decision.needs });
  expect(due({}, { type: "unapproved" }).action).toBeUndefined();
  expect(due({ reviewOwed: true }).action).toBeUndefined();
  const { pull } = factsOf({}, []).seen;
  expect(due({ pull: { ...pull, head: { sha: "2".repeat(40) } } }).action.type).toBe("end-approval");
});

test("a check that ends brings the next call forward", () => {
  const { events, now } = answering("blocked", RUNNING, ({ wakeAt }) => wakeAt > 10 * MINUTE);
  const checks = [{ ...RUNNING.checks[0], state: "passed" }];
  expect(decide(factsOf({ checks, now }, events)).action.type).toBe("merge");
});

test("apps' approvals make up the number, and no more", () => {
  const withApps = (appApprovals) => decide(factsOf({ rules: { approvals: 2 }, appApprovals }, []));
  expect(withApps(1).reason).toBe("waiting for 1 more approval from a reviewer");
  expect(withApps(2).action.type).toBe("merge");
});
