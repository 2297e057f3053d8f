import {
  acts,
  asks,
  failing,
  GREEN,
  HEAD,
  job,
  MINUTE,
  NO_CONFIG,
  table,
  triaged,
  waits,
} from "../../../test/support/decide.ts";

const UNFINISHED = { job: { run: "9", runFinished: false } };
const ELSEWHERE = { job: { run: "10", runFinished: true } };
const summary = (fields) => job("failed", { id: "8", name: "all-green", ...fields });
const SUMS_UP = { ...triaged(), triage: { checkId: "8", key: "ci:CI/all-green", name: "all-green", cause: "summary" } };
const after = (cause, fields) => ({ checks: [job("failed", fields), summary()], history: [triaged(cause), SUMS_UP] });
const APPROVED = { type: "approved", sha: HEAD, base: "main", removal: null };
const onlySummaryRequired = (...history) => ({
  checks: [job("failed"), summary()],
  rules: { requiredChecks: ["all-green"] },
  history: [APPROVED, SUMS_UP, ...history],
});

table("a job that sums up others", [
  ["after a flake", after("suspect"), acts("rerun", { runs: ["9"] })],
  ["after a real failure", after("real"), acts("fix", { failures: [{ name: "test" }] })],
  ["after the base's failure", after("base"), { state: "needs-you", needs: [{ key: `base:${HEAD}` }] }],
  ["after a failure in another run", after("suspect", ELSEWHERE), { needs: [{ key: `summary:${HEAD}` }] }],
  ["after a cancelled job", { checks: [job("cancelled"), summary()], history: [SUMS_UP] }, asks("only sums up")],
  ["alone", { checks: [job("passed"), summary()], history: [SUMS_UP] }, asks("only sums up")],
  ["during a re-run", { checks: [job("passed"), summary(UNFINISHED)], history: [SUMS_UP] }, waits("all-green")],
  ["required alone", onlySummaryRequired(), acts("triage", { failures: [{ name: "test" }] })],
  ["required alone, after a flake", onlySummaryRequired(triaged("suspect")), acts("rerun")],
]);

table("what no commit can mend", [
  ["is for the user", failing("setup"), asks("test failed for want of a permission")],
  [
    "is not green once discarded",
    failing("setup", { type: "discarded", key: `setup:${HEAD}:ci:CI/test` }),
    asks("no commit can mend"),
  ],
]);

const QUEUED = job("pending", { queued: true });
const LATE = { checks: [QUEUED], now: 10 * MINUTE };
const PROTECTED = {
  checks: [QUEUED, { id: "7", name: "Validate (local)", state: "passed", description: "" }],
  rules: { requiredChecks: ["Validate (local)"] },
};
const AS_USUAL = { state: "waiting", reason: "waiting for test" };

table("jobs that no runner takes", [
  ["at first", { checks: [QUEUED], now: 9 * MINUTE }, { ...waits("ten minutes at most"), wakeAt: 10 * MINUTE }],
  ["after ten minutes", LATE, asks("With --local")],
  ["where only drover's status is required", { ...LATE, ...PROTECTED }, asks('"drover merge" does not wait')],
  ["with --local", { ...LATE, policy: { local: true } }, GREEN],
  ["that are required", { ...LATE, rules: { requiredChecks: ["test"] } }, AS_USUAL],
  ["while a required check is missing", { ...LATE, rules: { requiredChecks: ["lint"] } }, AS_USUAL],
  ["with no checks on this machine", { ...LATE, ...NO_CONFIG }, AS_USUAL],
  ["late in their run", { ...LATE, checks: [QUEUED, job("passed", { id: "6", name: "build" })] }, AS_USUAL],
  ["on a second try", { ...LATE, history: [triaged("suspect")] }, AS_USUAL],
]);
