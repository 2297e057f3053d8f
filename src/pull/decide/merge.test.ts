import { expect, test } from "bun:test";
import fc from "fast-check";
import { approvalIn } from "../events.ts";
import { gateAskedFor, policyFor } from "../policy.ts";
import { decide } from "./decide.ts";

const REPO = "host/acme/app";
const REVIEW = "Review (local)";
const GATES = [{}, {}, { local: true, testCmd: "tests" }, { testCmd: "tests" }];

/** A pull request on a forge whose CI skips `test` on a draft, with drover's store and what the user really approved. */
class Model {
  history = [];
  now = 1e9;
  serial = 0;
  base = "main";
  baseSha = "base-0";
  labels = [];
  /** Each of `{ id, sha, onDraft, jobs }`. */
  runs = [];
  queued = false;
  /** What the test command and the review have said of each commit. */
  tested = new Map();
  reviewed = new Map();
  /** The user's standing word: `{ origin, base, gate }`. */
  word;
  calls = [];
  /** The pull request #1, whose branch is `lower`. */
  parent = {
    number: 1,
    state: "open",
    branch: "lower",
    head: "lower-0",
    origin: "lower-0",
    into: "main",
    mergedUnder: [],
  };
  wasStacked = false;
  /** The parent has landed, and the base has not been merged in since. */
  owesMerge = false;

  constructor({ draft, ...setting }) {
    Object.assign(this, { draft, setting });
    this.push({ good: true, sound: true });
    if (setting.stacked) this.retarget();
  }

  record(event) {
    this.history.push({ ...event, id: this.history.length + 1, at: this.now });
  }

  get checks() {
    const newest = this.runs
      .filter(({ sha }) => sha === this.head)
      .flatMap(({ id, onDraft, jobs }) => {
        const fromDraft = (onDraft && !this.draft && this.setting.datesRuns) || undefined;
        const listed = jobs.map((job) => ({ ...job, id: id + job.name, workflow: "CI", fromDraft, job: { run: id } }));
        return listed.map((check) => [check.name, check]);
      });
    const review = this.reviewed.get(this.head);
    const status = { id: "review", name: REVIEW, state: review?.verdict === "approve" ? "passed" : "failed" };
    return [...new Map(newest).values(), ...(review ? [status] : [])];
  }

  get stack() {
    const { parent, base } = this;
    if (base === "lower") return { root: parent.into, below: [parent], former: [], landedHeads: [] };
    const landedHeads = this.owesMerge && base === parent.into ? [parent.head] : [];
    return this.wasStacked ? { root: base, below: [], former: [parent], landedHeads } : undefined;
  }

  facts(choices) {
    const policy = policyFor(REPO, undefined, {}, choices, approvalIn(this.history)?.gate);
    const { head: sha, labels, draft, baseSha, now, setting } = this;
    const pull = { number: 2, state: "open", labels, draft, head: { sha, repo: {} }, base: { branch: this.base } };
    const rules = { requiredChecks: setting.required, approvals: 0, methods: ["merge"], ...setting.rules };
    const review = this.reviewed.get(sha);
    const seen = {
      ...{ pull, baseSha, rules, now, headSince: Math.min(this.headSince, now), checks: this.checks, own: true },
      ...{ remarks: [], conflicts: [], verdicts: [], behind: this.mergedWith !== baseSha, stack: this.stack },
      ...{ hasWorkflows: true, workflows: [{ name: "CI", heedsDrafts: true }], money: [] },
      gate: policy.testCmd ? "command" : "none",
      validation: (policy.testCmd && this.tested.get(sha)) || null,
      review: review?.isStoredHere ? review : null,
      queue: this.queued ? { sha: null } : null,
    };
    return { seen, history: this.history, policy };
  }

  moveHead(head) {
    Object.assign(this, { head, headSince: this.now, mergedWith: this.baseSha, queued: false });
    this.dueRun = true;
  }

  undraft() {
    Object.assign(this, { draft: false, headSince: this.now, dueRun: this.setting.runsWhenReady });
  }

  // What people and the forge do.

  push({ good, sound }) {
    Object.assign(this, { good, sound, origin: `user-${++this.serial}`, wasBlocked: false });
    this.moveHead(this.origin);
  }

  /** A run shows `lint` first, and `test` only once that has passed. */
  ci() {
    const last = this.runs.at(-1);
    if (this.dueRun) {
      const jobs = [{ name: "lint", state: "pending" }];
      this.runs.push({ id: `${++this.serial}`, sha: this.head, onDraft: this.draft, jobs });
    } else if (last?.jobs.length === 1) {
      const result = last.onDraft ? { state: "passed", skipped: true } : { state: "passed" };
      last.jobs = [
        { name: "lint", state: "passed" },
        { name: "test", ...result },
      ];
    }
    this.dueRun = false;
  }

  approve({ gate }) {
    const { parent } = this;
    const isStacked = this.base === "lower";
    if (isStacked && parent.state !== "open") return;
    if (isStacked) parent.approved = true;
    const approval = {
      ...(isStacked ? { base: parent.into, below: [{ number: 1, origin: parent.origin }] } : { base: this.base }),
      ...{ gate: gateAskedFor(REPO, {}, gate), optedOut: this.labels.length > 0 },
    };
    this.record({ type: "approved", sha: this.head, ...approval, removal: null });
    this.word = { ...approval, origin: this.origin };
  }

  cancel() {
    if (approvalIn(this.history)) this.record({ type: "unapproved" });
    this.word = undefined;
  }

  review({ good: isStoredHere }) {
    const verdict = this.sound ? "approve" : "blocked";
    this.reviewed.set(this.head, { verdict, blockers: this.sound ? [] : [{}], isStoredHere });
    this.wasBlocked = !this.sound;
  }

  retarget() {
    if (this.queued) return;
    this.base = this.base === "main" ? "lower" : "main";
    this.wasStacked = true;
  }

  /** By drover or by hand. A forge may then delete the branch, and retarget. */
  mergeBelow({ good: mergedByDrover, sound: keepsBranch }) {
    if (this.parent.state !== "open") return;
    Object.assign(this.parent, { state: "merged", mergedUnder: mergedByDrover && this.base === "lower" ? [2] : [] });
    this.owesMerge = this.wasStacked;
    this.moveBase();
    if (!keepsBranch && this.base === "lower") this.base = this.parent.into;
  }

  /** Someone pushes to the parent, closes it, or points it elsewhere. */
  changeBelow({ good, sound }) {
    if (this.parent.state !== "open") return;
    const head = `lower-${++this.serial}`;
    Object.assign(this.parent, good ? { head, origin: head } : sound ? { state: "closed" } : { into: "release" });
    if (good) this.moveBase();
  }

  label() {
    this.labels = ["no-drover"];
  }

  moveBase() {
    this.baseSha = `base-${++this.serial}`;
  }

  /** Where the forge cannot date a run, drover knows only of the drafts that it has marked ready itself. */
  markReady() {
    if (this.draft && this.setting.datesRuns) this.undraft();
  }

  setClock({ shift }) {
    this.now += shift;
  }

  // What drover does.

  /** Any command takes the next steps, with flags of its own. In an outage, an action stops at the call or loses its answer. */
  step({ gate, outage }) {
    for (let turn = 0; turn < 4; turn++) {
      const { action } = decide(this.facts(gate));
      if (!action) return;
      this.act(action, outage);
      if (outage) return;
    }
  }

  act(action, outage) {
    const { head } = this;
    const takesEffect = outage !== "before";
    if (action.type === "validate") {
      this.tested.set(head, { state: this.good ? "success" : "failure", context: "", failed: ["Tests"] });
    }
    if (action.type === "review") this.review({ good: true });
    if (action.type === "end-approval") this.record({ type: "unapproved", reason: action.reason, head });
    if (action.type === "mark-ready") {
      this.record({ type: "readying", head, runs: this.runs.map(({ id }) => id) });
      if (takesEffect) this.undraft();
      if (!outage) this.record({ type: "readied" });
    }
    if (action.type === "retarget") {
      this.record({ ...action, type: "retargeting" });
      if (takesEffect) this.base = action.to;
    }
    if (action.type === "merge-base") {
      if (this.stack?.landedHeads.length) this.followsParent = `drover-${this.serial + 1}`;
      const candidate = { from: head, to: `drover-${++this.serial}`, cleanMerge: true, answers: [] };
      this.record({ type: "attempted", head, ...action.attempt });
      this.record({ type: "prepared", candidate });
    }
    if (action.type === "push" && takesEffect) {
      this.moveHead(action.candidate.to);
      if (this.head === this.followsParent) this.owesMerge = false;
      this.record({ type: "pushed", to: action.candidate.to });
    }
    if (action.type === "dequeue" && takesEffect) {
      this.queued = false;
      this.record({ type: "dequeued" });
    }
    if (action.type === "merge") {
      this.record({ type: "merging", sha: head, queue: !action.method, removal: null });
      this.calls.push(this.faultsOfMerging());
      this.queued = takesEffect && !action.method;
    }
  }

  /** Judged from what really happened, and by none of drover's code. */
  faultsOfMerging() {
    const { word, setting } = this;
    if (!word) return ["not approved"];
    const runs = this.runs.filter(({ sha }) => sha === this.head);
    const onlyOnDraft = runs.length > 0 && !runs.some(({ onDraft, jobs }) => !onDraft && jobs.length === 2);
    const faults = {
      "another commit": word.origin !== this.origin,
      "another base": word.base !== this.base,
      "into a parent's branch": this.base === "lower",
      "ahead of its parent": word.below && this.parent.state !== "merged",
      "after another commit of its parent's": word.below && word.below[0].origin !== this.parent.origin,
      "without the base that its parent landed in": this.owesMerge && this.base === this.parent.into,
      "opted out": this.labels.length > 0 && !word.optedOut,
      "a draft": this.draft,
      "the test command has not passed": word.gate.testCmd && this.tested.get(this.head)?.state !== "success",
      "--local with no review": word.gate.local && this.reviewed.get(this.head)?.verdict !== "approve",
      "a review has blocked it": this.wasBlocked,
      "CI has not really run": onlyOnDraft && (!word.gate.local || setting.required.length > 0),
    };
    return Object.keys(faults).filter((fault) => faults[fault]);
  }
}

const WEIGHTS = {
  ...{ step: 12, ci: 8, approve: 5, setClock: 3, push: 2, review: 2, moveBase: 1 },
  ...{ cancel: 1, retarget: 1, mergeBelow: 2, changeBelow: 1, label: 1, markReady: 1 },
};
const happening = fc.record({
  name: fc.oneof(...Object.entries(WEIGHTS).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight }))),
  gate: fc.constantFrom(...GATES),
  good: fc.boolean(),
  sound: fc.boolean(),
  outage: fc.constantFrom(undefined, undefined, undefined, "before", "after"),
  shift: fc.constantFrom(1000, 200_000, 86_400_000, -200_000, -86_400_000),
});
const setting = fc.record({
  draft: fc.boolean(),
  stacked: fc.boolean(),
  datesRuns: fc.boolean(),
  runsWhenReady: fc.boolean(),
  required: fc.constantFrom([], ["test"]),
  rules: fc.constantFrom({}, { upToDate: true }, { mergeQueue: true }),
});

test("whichever command finishes an approval, and whatever the clock says, only what was approved merges", () => {
  let calls = 0;
  const happenings = fc.array(happening, { minLength: 10, maxLength: 60, size: "max" });
  const property = fc.property(setting, happenings, (how, steps) => {
    const model = new Model(how);
    for (const step of steps) model[step.name](step);
    expect(model.calls.flat()).toEqual([]);
    calls += model.calls.length;

    // Whatever went before, a sound commit that the user approves does merge.
    Object.assign(model, { base: "main", owesMerge: false, draft: false, calls: [], now: 2e9 });
    model.push({ good: true, sound: true });
    model.approve(steps[0]);
    for (const name of ["ci", "step", "ci", "step", "step"]) model[name]({ gate: steps[1].gate });
    expect(model.calls[0]).toEqual([]);
  });
  const numRuns = Number(process.env.DROVER_TEST_RUNS ?? 3) * 1000;
  fc.assert(property, { seed: Number(process.env.DROVER_TEST_SEED ?? 7), numRuns });
  expect(calls).toBeGreaterThan(numRuns);
});

test.each([
  ["drover retargets", { good: false, sound: true }, 1],
  ["the forge retargets upon drover's merge", { good: true, sound: false }, 1],
  ["someone else merges the parent and retargets", { good: false, sound: false }, 0],
])("a stack's approval, when %s", (_, how, merges) => {
  const model = new Model({ stacked: true, required: [], rules: {} });
  for (const name of ["approve", "ci", "ci", "step"]) model[name]({ gate: {} });
  expect(decide(model.facts({})).reason).toBe("waiting for #1 to merge first");
  model.mergeBelow(how);
  for (const name of ["step", "ci", "ci"]) model[name]({ gate: {} });
  model.step({ gate: {}, outage: "before" });
  expect(model.calls).toEqual(Array(merges).fill([]));
  expect(approvalIn(model.history) !== undefined).toBe(merges > 0);
});

test("a job that was skipped on the draft is waited for, then is an inbox item, which the user may discard", () => {
  const model = new Model({ draft: true, required: ["test"], rules: {} });
  for (const name of ["ci", "ci", "approve", "step"]) model[name]({ gate: {} });
  expect(decide(model.facts({})).reason).toBe("waiting for test to run, now that it is not a draft");
  model.setClock({ shift: 200_000 });
  const { state, needs } = decide(model.facts({}));
  expect({ state, needs }).toMatchObject({
    state: "needs-you",
    needs: [{ title: expect.stringContaining("test was skipped on the draft") }],
  });
  model.record({ type: "discarded", key: needs[0].key });
  expect(decide(model.facts({})).action).toMatchObject({ type: "merge" });
});
