// Whatever happens to a pull request on the stand-in, one look later its summary is true.
import { expect } from "bun:test";
import fc from "fast-check";
import { appendSettings } from "./support/agents.ts";
import { startDashboard, untilRefreshed } from "./support/dashboard.ts";
import { jobsOn } from "./support/github/actions.ts";
import { MergeModel } from "./support/merge-model.ts";
import { testWith } from "./support/programs.ts";
import { World } from "./support/world.ts";

const RUNS = Number(process.env.DROVER_TEST_RUNS ?? 3);
const SEED = Number(process.env.DROVER_TEST_SEED ?? 1);
const OPT_OUT = "no-drover";

/** What others do to it. Each gets the model, and all but `reopen` only while it is open. */
const HAPPENINGS = {
  close: (model) => model.close(),
  reopen: ({ hosted, pull }) => pull.state === "closed" && hosted.api("PATCH", "/pulls/1", { state: "open" }),
  retitle: ({ hosted, pull }) => hosted.api("PATCH", "/pulls/1", { title: `${pull.title}!` }),
  label: ({ hosted, pull }) =>
    pull.labels.includes(OPT_OUT) ? hosted.api("DELETE", `/issues/1/labels/${OPT_OUT}`) : hosted.label(1, OPT_OUT),
  draft({ hosted, pull }) {
    if (pull.draft) return hosted.markReady(1);
    pull.draft = true;
    pull.record("ConvertToDraftEvent");
  },
  approve: (model) => review(model, "approve"),
  object: (model) => review(model, "request_changes"),
  push: (model) => model.push(),
  pass: ({ hosted, pull }) => hosted.job(pull.sha),
  fail: (model) => model.fail(),
  moveBase: (model) => model.moveBase(),
  retarget: (model) => model.retarget(),
  mergeByHand: (model) => model.mergeByHand(),
};
const WEIGHTS = { reopen: 4, pass: 4, approve: 3, push: 2, close: 2, draft: 2, label: 2 };

async function review(model, event) {
  // With no words in it, there is nothing for an agent to answer.
  await model.hosted.review(1, { event, body: " ", as: await model.hosted.person("ann", "write") });
  model.verdict = event;
}

const happening = fc.oneof(
  ...Object.keys(HAPPENINGS).map((name) => ({ arbitrary: fc.constant(name), weight: WEIGHTS[name] ?? 1 })),
);
/** A look follows each round. */
const rounds = fc.array(fc.array(happening, { minLength: 1, maxLength: 3 }), { minLength: 2, maxLength: 4 });
const setting = fc.record({
  rules: fc.constantFrom("plain", "upToDate", "queue", "reviewed"),
  repo: fc.constantFrom("named", "named", "configured", "babysat", "listed"),
  looker: fc.constantFrom("sweep", "sweep", "dashboard"),
});

function expectTrue(summary, { pull, hosted, verdict }, { repo, looker }) {
  expect(summary.fault).toBeUndefined();
  expect(summary).toMatchObject({
    state: pull.state === "open" ? summary.state : pull.state,
    sha: pull.sha,
    title: pull.title,
  });
  expect(summary.stage === "done").toBe(pull.state !== "open");
  const job = jobsOn(hosted.stored, pull.sha).at(-1)?.conclusion;
  expect(summary.checks === "failed", "a red badge").toBe(job === "failure");
  if (pull.state !== "open") return void expect(summary).toMatchObject({ needs: [], conflicting: false });
  expect(summary.draft).toBe(pull.draft);
  if (summary.branch === undefined)
    return void expect([summary.stage, repo]).toEqual(["left-alone", expect.stringMatching(/listed|babysat/)]);
  expect(summary.base).toBe(pull.base);
  if (looker === "sweep" && repo !== "babysat") expect(summary.stage, "work is left").not.toBe("stopped");
  const isOptedOut = pull.labels.includes(OPT_OUT);
  expect(summary.stage === "left-alone", "opted out").toBe(isOptedOut);
  if (pull.draft || job !== "success" || verdict === "request_changes") expect(summary.stage).not.toBe("ready");
}

/** The user approves what the summary names, and nothing but the queue's own checks is waited for. */
async function expectToMerge(model, { sha, base }) {
  const { output } = await model.app.repo.drover(["merge", "1", "--sha", sha, "--base", base, "--timeout", "1ms"]);
  if (model.hosted.queue().length > 0) await model.pass();
  expect(model.hosted.merges, `It was ready.\n${output}`).toMatchObject([{ head: sha }]);
}

async function follow(world, model, how, history) {
  await using dashboard = how.looker === "dashboard" ? await startDashboard(world) : undefined;
  let summary;
  const look = async () => {
    await (dashboard ? untilRefreshed(dashboard) : world.drover(["sweep"]));
    const wasClosed = summary?.state === "closed";
    [summary] = (await world.drover(["status", "--json"])).json.pulls;
    // No listing shows one that was open only between two looks.
    if (model.isOpen || !wasClosed) expectTrue(summary, model, how);
  };
  const play = async (round) => {
    for (const name of round) if (model.isOpen || name === "reopen") await HAPPENINGS[name](model);
    await look();
  };
  for (const round of [[], ...history]) await play(round);
  // Or few histories would end ready.
  const { pull } = model;
  const mends = [
    !model.isOpen && "reopen",
    pull.labels.includes(OPT_OUT) && "label",
    pull.draft && "draft",
    "pass",
    "approve",
  ];
  for (const name of mends) if (name && summary.stage !== "ready" && pull.state !== "merged") await play([name]);
  if (summary.stage !== "ready") return summary.stage;
  await expectToMerge(model, summary);
  await look();
  return "ready";
}

testWith("bwrap")(
  "after any history and a look, a summary agrees with the forge, and one that is ready merges",
  async () => {
    const ends = {};
    const property = fc.asyncProperty(setting, rounds, async (how, history) => {
      using world = new World();
      using model = await MergeModel.start(world, { rules: how.rules, hasConfig: how.repo === "configured" });
      if (how.rules === "reviewed") await model.hosted.require(["test"], { approvals: 1 });
      appendSettings(world, `[service]\ninterval = "1s"\n${how.repo === "named" ? '[repos."acme/app"]' : ""}`);
      if (how.repo === "babysat") await model.show();
      const end = await follow(world, model, how, history);
      ends[end] = (ends[end] ?? 0) + 1;
    });
    // With any seed, one history ends ready.
    const examples = [
      [{ rules: "queue", repo: "named", looker: "sweep" }, [["close"], ["reopen", "push"], ["object"]]],
    ];
    await fc.assert(property, { examples, seed: SEED, numRuns: RUNS, endOnFailure: true, unbiased: true });
    console.log("How the runs ended:", JSON.stringify(ends));
    expect(Object.keys(ends)).toContain("ready");
  },
  60_000 + RUNS * 30_000,
);
