import { expect, test } from "bun:test";
import fc from "fast-check";
import { policyFor } from "../policy.ts";
import { decide } from "./decide.ts";

const policy = { ...policyFor("host/acme/app", undefined, {}, {}), rounds: 7 };
const BUDGET_USD = 14;
const AGENT_ACTIONS = ["fix", "address", "merge-base"];

/** A pull request, its forge and drover's store, in memory. `act` records what the real actions would. */
class Model {
  history = [];
  now = 0;
  serial = 0;
  head = "user-0";
  origin = "user-0";
  checks = [];
  remarks = [];
  conflicts = [];
  queued = false;
  spent = 0;
  /** Every action so far, with the user's push that it followed. */
  taken = [];

  record(event) {
    this.history.push({ ...event, id: this.history.length + 1, at: this.now });
  }

  get seen() {
    const pull = {
      state: "open",
      labels: [],
      author: "me",
      head: { sha: this.head, repo: {} },
      base: { branch: "main" },
    };
    return {
      ...{ pull, baseSha: "base", checks: this.checks, remarks: this.remarks, conflicts: this.conflicts },
      ...{ rules: { requiredChecks: [] }, queue: this.queued ? { sha: null } : null, now: this.now, headSince: 0 },
      ...{ own: true, canRerun: true, behind: this.conflicts.length > 0, gate: "own", review: null, workflows: [] },
      validation: { state: "success", context: "Validate (local)", failed: [] },
      money: [{ name: "pull", limitUsd: BUDGET_USD, spentUsd: this.spent, reservedUsd: 0, calls: 0 }],
    };
  }

  happen({ type, name, flag }) {
    const id = `${++this.serial}`;
    if (type === "check") {
      const check = { id, name, state: flag ? "failed" : "passed", job: { run: "1", runFinished: true } };
      this.checks = [...this.checks.filter((other) => other.name !== name), check];
    }
    if (type === "comment")
      this.remarks = [...this.remarks, { id, key: id, fromBot: flag, messages: [{ author: name }] }];
    if (type === "conflict") this.conflicts = [name];
    if (type === "queue") this.queued = flag;
    if (type === "wait") this.now += 200_000;
    if (type === "push") [this.head, this.origin, this.checks] = [`user-${id}`, `user-${id}`, []];
  }

  repair({ attempt, remarks = [] }, luck) {
    const { head } = this;
    this.record({ type: "attempted", head, ...attempt });
    this.spent += 1;
    const answers = remarks.map(({ key }) => ({ key, decision: luck === "disagree" ? "disagree" : "fixed" }));
    const candidate = { from: head, to: `drover-${++this.serial}`, keys: attempt.keys, arm: attempt.arm, answers };
    if (luck === "failed") this.record({ type: "failed", head, keys: attempt.keys });
    else if (luck === "held") this.record({ type: "held", candidate, objections: [] });
    else if (luck === "disagree" && answers.length > 0) this.record({ type: "answered", answers });
    else if (luck !== "killed") this.record({ type: "prepared", candidate });
  }

  act(action, luck) {
    const { head } = this;
    this.taken.push({ ...action, head, origin: this.origin, spent: this.spent, queued: this.queued });
    if (AGENT_ACTIONS.includes(action.type)) this.repair(action, luck);
    if (action.type === "rerun") this.record({ type: "rerun", head, checkIds: action.checkIds });
    if (action.type === "record-flake") this.record({ type: "flaked", checkId: action.triage.checkId });
    if (action.type === "reply") this.record({ type: "replied", key: action.remark.key });
    for (const { id, key, name } of action.type === "triage" ? action.failures : []) {
      this.record({
        type: "triaged",
        head,
        base: "base",
        triage: { checkId: id, key, name, cause: name === "a" ? "suspect" : "real" },
      });
    }
    if (action.type === "push") {
      this.record({ type: luck === "held" ? "refused" : "pushed", to: action.candidate.to });
      if (luck === "held") return;
      this.head = action.candidate.to;
      this.checks = this.checks.map((check) => ({ ...check, id: `${++this.serial}` }));
      if (action.candidate.arm === "conflicts") this.conflicts = [];
    }
  }
}

const step = fc.record({
  type: fc.constantFrom("check", "check", "check", "comment", "comment", "conflict", "queue", "wait", "wait", "push"),
  name: fc.constantFrom("a", "b", "c"),
  flag: fc.boolean(),
  lucks: fc.array(fc.constantFrom("good", "good", "good", "failed", "killed", "disagree", "held"), { maxLength: 8 }),
});

function mostOf(items) {
  return Math.max(0, ...[...Map.groupBy(items, (item) => item).values()].map((group) => group.length));
}

test("no sequence of snapshots makes decide pass a cap, act twice on one fact or push to a queued pull request", () => {
  const reached = new Set();
  const property = fc.property(fc.array(step, { minLength: 10, maxLength: 50, size: "max" }), (steps) => {
    const model = new Model();
    for (const happening of steps) {
      model.happen(happening);
      for (const luck of happening.lucks) {
        const { action, needs } = decide({ seen: model.seen, history: model.history, policy });
        for (const name of [action?.type, ...needs.map(({ key }) => key)]) reached.add(name);
        if (action) model.act(action, luck);
      }
    }
    const of = (...types) => model.taken.filter(({ type }) => types.includes(type));
    const repairs = of(...AGENT_ACTIONS);
    expect(model.taken.filter(({ queued }) => queued)).toEqual([]);
    expect(
      mostOf(repairs.flatMap(({ origin, attempt }) => attempt.keys.map((key) => origin + key))),
    ).toBeLessThanOrEqual(3);
    expect(mostOf(repairs.map(({ origin }) => origin))).toBeLessThanOrEqual(policy.rounds);
    expect(repairs.every(({ spent }) => spent < BUDGET_USD)).toBe(true);
    expect(mostOf(of("rerun").map(({ head }) => head))).toBeLessThanOrEqual(2);
    expect(of("push").every(({ head, candidate }) => candidate.from === head)).toBe(true);
    expect(of("reply").every(({ remark, commit }) => remark.fromBot || commit)).toBe(true);
    const facts = [
      ...of("push").map(({ candidate }) => candidate.to),
      ...of("reply").map(({ remark }) => `reply ${remark.key}`),
      ...of("triage").flatMap(({ failures }) => failures.map(({ id }) => `triage ${id}`)),
      ...of("record-flake").map(({ triage }) => `flake ${triage.checkId}`),
    ];
    expect(mostOf(facts)).toBeLessThanOrEqual(1);
  });
  fc.assert(property, { seed: 4, numRuns: 600 });
  for (const name of [
    ...AGENT_ACTIONS,
    "rerun",
    "record-flake",
    "push",
    "reply",
    "cap:rounds",
    "cap:progress",
    "cap:pull-money",
    "cap:ci:/b",
  ]) {
    expect(reached).toContain(name);
  }
});

test("workflows that never start are not green unless local checks have passed", () => {
  const seen = { ...new Model().seen, hasWorkflows: true, now: 600_000 };
  const stateOf = (facts) => decide({ seen: { ...seen, ...facts }, history: [], policy }).state;
  expect([stateOf({}), stateOf({ gate: "none", validation: null })]).toEqual(["green", "needs-you"]);
});
