// Tables of decisions: each row says how it differs from a green pull request, and what is decided.
import { describe, expect, test } from "bun:test";
import { decide } from "../../src/pull/decide/decide.ts";
import { policyFor } from "../../src/pull/policy.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HEAD = "1".repeat(40);
export const MADE = "2".repeat(40);

/** The head was pushed, and every event happened, at time 0. */
export function factsOf({ pull, rules, history = [], policy, ...seen }) {
  return {
    seen: {
      pull: {
        ...{ number: 1, state: "open", labels: [], author: "someone", draft: false },
        ...{ head: { sha: HEAD, repo: {} }, base: { branch: "main" }, ...pull },
      },
      rules: { requiredChecks: [], approvals: 0, methods: ["merge", "squash"], ...rules },
      ...{ baseSha: "base", now: 0, headSince: 0, own: true, canRerun: true, behind: false, conflicts: [] },
      ...{ checks: [], workflows: [], remarks: [], verdicts: [], openThreads: 0, queue: null, removal: null },
      ...{ gate: "own", validation: validation("success"), review: null, money: money(0, 0) },
      ...seen,
    },
    history: history.map((event, index) => ({ ...event, id: index + 1, at: 0 })),
    policy: { ...policyFor("host/acme/app", undefined, {}, {}), ...policy },
  };
}

export const validation = (state) => ({
  runId: "run",
  state,
  context: "Validate (local)",
  description: "no git",
  failed: [],
});
export const job = (state, fields) => ({
  ...{ id: "7", name: "test", workflow: "CI", state, job: { run: "9", runFinished: true }, ...fields },
});
export const money = (pull, today, reservedUsd = 0) => [
  { name: "pull", limitUsd: 20, spentUsd: pull, reservedUsd: 0, calls: 0 },
  { name: "day", limitUsd: 50, spentUsd: today, reservedUsd, calls: Math.sign(reservedUsd) },
];
export const times = (count, event) => Array(count).fill(event);

export const acts = (type, fields) => ({ state: "working", action: { type, ...fields } });
export const waits = (what) => ({ state: "waiting", reason: expect.stringContaining(what) });
export const asks = (what) => ({ state: "needs-you", reason: expect.stringContaining(what) });
export const leaves = (why) => ({ state: "left-alone", reason: expect.stringContaining(why) });
export const ends = (why) => acts("end-approval", { reason: expect.stringContaining(why) });
export const GREEN = { state: "green" };

export function table(title, rows) {
  describe(title, () => {
    for (const [situation, differences, expected] of rows)
      test(situation, () => expect(decide(factsOf(differences))).toMatchObject(expected));
  });
}

export const NO_CONFIG = { gate: "none", validation: null };
export const KEY = "ci:CI/test";
export const triaged = (cause) => ({
  ...{ type: "triaged", head: HEAD, base: "base" },
  triage: { checkId: "7", key: KEY, name: "test", cause },
});
export const failing = (cause, ...later) => ({ checks: [job("failed")], history: [triaged(cause), ...later] });
