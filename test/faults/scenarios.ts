// Each scenario has:
//   arrange  sets the scene
//   play     does what a user would, from wherever the last go ended, and gives the exit code
//   code     that code once the work is done; 0 by default
//   outcome  facts about the forge, which then have to equal `expected`
// and may have `approvals`, as `mergesPastGate` takes them, and the stage's `forge`, `sandbox`, `pool` and `settings`.
import { REVIEW, VALIDATE } from "./stage.ts";

const WAIT = ["--timeout", "30s"];

const exitOf =
  (...args) =>
  async (drover) =>
    (await drover(...args)).code;

async function repaired({ stored, moves, verdictOn }, branch) {
  const tip = await stored.tip(branch);
  const commits = Number(await stored.git("rev-list", "--count", `main..${tip}`));
  return { pushes: moves(branch), commits, app: await stored.git("show", `${tip}:app.txt`), status: verdictOn(tip) };
}
const REPAIRED = { pushes: 1, commits: 2, app: "mended", status: "success" };

function checking(branch, code, status, ...flags) {
  return {
    play: exitOf("check", branch, ...flags),
    code,
    outcome: ({ verdictOn, shas }) => ({ status: verdictOn(shas[branch]) }),
    expected: { status },
  };
}

function merging({ arrange, code, merges }) {
  return {
    approvals: { 1: {} },
    async arrange(stage) {
      await stage.hosted.openPull({ branch: "good", draft: true });
      await arrange(stage);
    },
    play: exitOf("merge", "1", ...WAIT),
    code,
    outcome: ({ stored, landed, moves, shas }) => ({
      // Gitea has only its API to merge with.
      merges: landed.map(({ head }, at) => (head === shas.good ? (stored.merges[at]?.by ?? "api") : "another commit")),
      pushes: moves("good"),
      queued: stored.queue.length,
    }),
    expected: { merges, pushes: 0, queued: 0 },
  };
}

const baseMovesTo =
  (branch) =>
  ({ moveMain, shas }) =>
    moveMain(shas[branch]);

async function carryTask(drover) {
  const listed = await drover("task", "list", "--json");
  if (listed.code !== 0) return listed.code;
  let run = await (listed.stdout.includes('"id"')
    ? drover("task", "resume", "1", "--json", ...WAIT)
    : drover("task", "new", "Add a feature", "--json", ...WAIT));
  for (let turn = 0; turn < 2 && run.code === 0 && run.json.state !== "COMPLETE"; turn++)
    run = await drover("task", "advance", "1", "--json", ...WAIT);
  return run.code;
}

/** Goes on from whatever approval a `merge` that was cut short has left, as the service would, before the user does. */
const mergingAndSweeping =
  (...args) =>
  async (drover) => {
    const first = await drover("merge", ...args, "--detach");
    await drover("sweep");
    return first.code || (await drover("merge", ...args, ...WAIT)).code;
  };

/** The service runs until `outcome` is as expected, so that may not call the forge. */
function serving({ settings = () => "", ...scenario }) {
  const isDone = async (stage) => Bun.deepEquals(await scenario.outcome(stage), scenario.expected);
  return {
    ...scenario,
    settings: (address) => `[service]\ninterval = "1s"\n${settings(address)}`,
    play: (_drover, { stage, serve }) => serve(() => isDone(stage)),
  };
}

async function openConflict({ hosted, moveMain, shas }) {
  await moveMain(shas.theirs);
  await hosted.openPull({ branch: "ours" });
}

async function resolved({ stored, moves, landed, shas, verdictOn }) {
  const tip = await stored.tip("ours");
  const isMerge = (await stored.git("rev-parse", `${tip}^@`)) === `${shas.ours}\n${shas.theirs}`;
  const list = await stored.git("show", `${tip}:list.txt`);
  return { pushes: moves("ours"), isMerge, list, status: verdictOn(tip), merges: landed.length };
}
const RESOLVED = { pushes: 1, isMerge: true, list: "a\nours\ntheirs", status: "success", merges: 0 };

async function openStack({ hosted }) {
  await hosted.openPull({ branch: "lower" });
  await hosted.openPull({ branch: "upper", base: "lower" });
}

function reviewing(branch, code, expected, ...flags) {
  return {
    arrange: async ({ hosted }) => hosted.openPull({ branch, as: await hosted.person("colleague", "write") }),
    play: exitOf("review", "--pr", "1", ...flags),
    code,
    outcome: async ({ hosted, verdictOn, shas }) => ({
      status: verdictOn(shas[branch], REVIEW),
      inline: (await hosted.inlineComments(1)).length,
      audits: (await hosted.comments(1)).length,
      approvals: (await hosted.reviews(1)).filter(({ state }) => state === "approved").length,
    }),
    expected: { audits: 1, ...expected },
  };
}

const PLAIN = {
  "check-passing": checking("good", 0, "success"),
  "check-failing": checking("buggy", 1, "failure"),

  "babysit-ci": {
    async arrange({ hosted, isSound }) {
      await hosted.openPull({ branch: "buggy" });
      const failure = { conclusion: "failure", log: "AssertionError: expected 4 to be 5" };
      hosted.ci(async (sha) => [(await isSound(sha)) ? {} : failure]);
    },
    play: exitOf("babysit", "1", ...WAIT),
    outcome: (stage) => repaired(stage, "buggy"),
    expected: REPAIRED,
  },

  "babysit-comments": {
    async arrange({ hosted }) {
      await hosted.openPull({ branch: "good" });
      const bot = hosted.bot?.("coderabbitai") ?? (await hosted.person("coderabbitai", "write"));
      await hosted.inlineComment(1, { path: "one", line: 1, body: "Rename it", as: bot });
      await hosted.comment(1, "Explain it", { as: await hosted.person("colleague", "write") });
    },
    play: exitOf("babysit", "1", ...WAIT),
    async outcome(stage) {
      const [threads, comments] = [await stage.hosted.threads(1), await stage.hosted.comments(1)];
      const replies = { inThread: threads[0].comments.length - 1, below: comments.length - 1 };
      // After a try that was cut short, the person's comment goes ahead of the bot's, in a commit of its own.
      const { pushes, commits, app, status } = await repaired(stage, "good");
      const isPushedOnce = pushes === commits - 1 && pushes <= 2;
      return { isPushedOnce, app, status, ...replies, resolved: threads[0].resolved };
    },
    expected: {
      isPushedOnce: true,
      app: "fine\nExplain it\nRename it",
      status: "success",
      inThread: 1,
      below: 1,
      resolved: true,
    },
  },

  sweep: {
    async arrange({ hosted }) {
      for (const branch of ["buggy", "good"]) await hosted.openPull({ branch });
    },
    async play(drover) {
      const { code, stdout } = await drover("sweep", "--json");
      // A sweep waits for nothing, so what a killed one's guard still holds is left to the next.
      if (code !== 0 || JSON.parse(stdout).pulls.every(({ state }) => state === "green")) return code;
      return (await drover("sweep", "--json")).code;
    },
    outcome: async (stage) => ({ ...(await repaired(stage, "buggy")), other: stage.verdictOn(stage.shas.good) }),
    expected: { ...REPAIRED, other: "success" },
  },

  merge: merging({
    arrange: baseMovesTo("harmless"),
    merges: ["api"],
  }),
  "merge-clashing": merging({
    arrange: baseMovesTo("clashing"),
    code: 3,
    merges: [],
  }),
  "merge-queue": merging({
    arrange: ({ hosted }) => hosted.requireQueue([VALIDATE]),
    merges: ["queue"],
  }),

  task: {
    arrange: (_stage, drover) => drover("task", "enable"),
    approvals: { 1: {} },
    play: carryTask,
    outcome: async ({ stored, landed, pulls, moves }) => ({
      pushes: (await pulls()).map(({ branch }) => moves(branch)),
      merges: landed.length,
      files: await stored.namesAt(await stored.tip("main")),
      feature: await stored.git("show", "main:feature.txt"),
    }),
    expected: {
      pushes: [1],
      merges: 1,
      files: ["app.txt", "drover.config.ts", "feature.txt", "list.txt"],
      feature: "feature",
    },
  },

  "review-blocking": reviewing("risky", 1, { status: "failure", inline: 1, approvals: 0 }),
  "review-approving": reviewing("good", 0, { status: "success", inline: 0, approvals: 1 }, "--auto-approve"),

  "merge-reviewed": {
    async arrange({ hosted }) {
      await hosted.require([VALIDATE, REVIEW]);
      await hosted.openPull({ branch: "good" });
    },
    approvals: { 1: { contexts: [VALIDATE, REVIEW] } },
    play: mergingAndSweeping("1"),
    outcome: ({ landed }) => ({ merges: landed.length }),
    expected: { merges: 1 },
  },

  // In the next three, the forge would allow the merge. Only drover holds it.
  "merge-blocked": {
    arrange: ({ hosted }) => hosted.openPull({ branch: "risky" }),
    approvals: { 1: { contexts: [VALIDATE, REVIEW] } },
    play: mergingAndSweeping("1", "--local"),
    code: 3,
    outcome: ({ landed, verdictOn, shas }) => ({ merges: landed.length, review: verdictOn(shas.risky, REVIEW) }),
    expected: { merges: 0, review: "failure" },
  },
  "merge-test-cmd": {
    arrange: ({ hosted }) => hosted.openPull({ branch: "unfit", base: "develop" }),
    approvals: {
      1: {
        into: "develop",
        contexts: [],
        passes: async (sha, { stored }) => !(await stored.namesAt(sha)).includes("unfit"),
      },
    },
    play: mergingAndSweeping("1", "--test-cmd", "test ! -e unfit"),
    code: 3,
    outcome: ({ landed, moves }) => ({ merges: landed.length, pushes: moves("unfit") }),
    expected: { merges: 0, pushes: 0 },
  },
  "merge-conflicting": {
    arrange: openConflict,
    approvals: { 1: {} },
    async play(drover, { stage }) {
      // Once the agent's merge is pushed, `merge` would show it and then count it as seen. So the user names the commit.
      const { code } = await drover("merge", "1", "--sha", stage.shas.ours, ...WAIT);
      await drover("sweep");
      return code;
    },
    code: 3,
    outcome: resolved,
    expected: RESOLVED,
  },

  conflict: { arrange: openConflict, play: exitOf("babysit", "1", ...WAIT), outcome: resolved, expected: RESOLVED },

  stack: {
    arrange: openStack,
    approvals: { 1: {}, 2: {} },
    play: exitOf("merge", "2", "--stack", "--method", "squash", ...WAIT),
    outcome: async ({ stored, landed, moves }) => ({
      merges: landed.map(({ number }) => number),
      pushes: [moves("lower"), moves("upper")],
      files: await stored.namesAt(await stored.tip("main")),
      app: await stored.git("show", "main:app.txt"),
    }),
    expected: {
      merges: [1, 2],
      pushes: [0, 1],
      files: ["app.txt", "drover.config.ts", "list.txt", "lower"],
      app: "upper",
    },
  },

  // It repairs one pull request, and lands another that was approved before it started.
  service: serving({
    async arrange({ hosted }, drover) {
      for (const branch of ["buggy", "good"]) await hosted.openPull({ branch });
      await drover("merge", "2", "--detach");
    },
    approvals: { 2: {} },
    outcome: async (stage) => ({ ...(await repaired(stage, "buggy")), merges: stage.landed.length }),
    expected: { ...REPAIRED, merges: 1 },
  }),

  "service-validate": serving({
    settings: ({ owner, name }) => `validate = ["${owner}/${name}"]`,
    async arrange({ hosted }) {
      const as = await hosted.person("colleague", "write");
      for (const branch of ["buggy", "good"]) await hosted.openPull({ branch, as });
    },
    outcome: ({ verdictOn, moves, shas }) => ["buggy", "good"].map((name) => [verdictOn(shas[name]), moves(name)]),
    expected: [
      ["failure", 0],
      ["success", 0],
    ],
  }),
};

function variants(prefix, options, names) {
  return Object.fromEntries(names.map((name) => [`${prefix}-${name}`, { ...PLAIN[name], ...options }]));
}

export const SCENARIOS = {
  ...PLAIN,
  ...variants("sandboxed", { sandbox: true }, ["babysit-ci", "conflict", "review-blocking", "task"]),
  ...variants("gitea", { forge: "gitea" }, [
    ...["check-failing", "sweep", "merge", "merge-clashing", "task"],
    ...["review-blocking", "conflict", "stack", "service-validate"],
  ]),
  // Gitea has no call that resolves a thread.
  "gitea-babysit-comments": {
    ...PLAIN["babysit-comments"],
    forge: "gitea",
    expected: { ...PLAIN["babysit-comments"].expected, resolved: false },
  },
  "pool-check-passing": { ...checking("shared", 0, "success", "--pool"), pool: true },
  "pool-check-failing": { ...checking("shared-buggy", 1, "failure", "--pool"), pool: true },
  ...variants("pool", { pool: true }, ["service", "service-validate"]),
};
