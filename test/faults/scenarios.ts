// Each scenario has:
//   size     how often each clock ticks with no fault, as `--measure` prints it
//   arrange  sets the scene
//   play     does what a user would, from wherever the last go ended, and gives the exit code
//   code     that code once the work is done; 0 by default
//   outcome  facts about the forge, which then have to equal `expected`
const CONTEXT = "Validate (local)";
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

function checking(branch, code, status) {
  return {
    size: { git: 6, request: 2, write: 2, ms: 250 },
    play: exitOf("check", branch),
    code,
    outcome: ({ verdictOn, shas }) => ({ status: verdictOn(shas[branch]) }),
    expected: { status },
  };
}

function merging({ size, arrange, code, merges }) {
  return {
    size,
    async arrange(stage) {
      await stage.hosted.openPull({ branch: "good", draft: true });
      await arrange(stage);
    },
    play: exitOf("merge", "1", ...WAIT),
    code,
    outcome: ({ stored, moves, shas }) => ({
      merges: stored.merges.map(({ by, head }) => (head === shas.good ? by : "another commit")),
      pushes: moves("good"),
      queued: stored.queue.length,
    }),
    expected: { merges, pushes: 0, queued: 0 },
  };
}

const baseMovesTo =
  (branch) =>
  ({ stored, shas }) =>
    stored.git("update-ref", "refs/heads/main", shas[branch]);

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

export const SCENARIOS = {
  "check-passing": checking("good", 0, "success"),
  "check-failing": checking("buggy", 1, "failure"),

  "babysit-ci": {
    size: { git: 61, request: 47, write: 4, push: 1, agent: 1, ms: 1500 },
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
    size: { git: 56, request: 50, write: 7, push: 1, agent: 1, ms: 1500 },
    async arrange({ hosted }) {
      await hosted.openPull({ branch: "good" });
      await hosted.inlineComment(1, { path: "one", line: 1, body: "Rename it", as: hosted.bot("coderabbitai") });
      await hosted.comment(1, "Explain it", { as: await hosted.person("colleague", "write") });
    },
    play: exitOf("babysit", "1", ...WAIT),
    async outcome(stage) {
      const [{ threads, comments }] = stage.stored.pulls;
      const replies = { inThread: threads[0].comments.length - 1, below: comments.length - 1 };
      return { ...(await repaired(stage, "good")), ...replies, resolved: threads[0].resolved };
    },
    expected: { ...REPAIRED, app: "fine\naddressed", inThread: 1, below: 1, resolved: true },
  },

  sweep: {
    size: { git: 99, request: 65, write: 6, push: 1, agent: 1, ms: 2000 },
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
    size: { git: 44, request: 40, write: 4, ms: 1000 },
    arrange: baseMovesTo("harmless"),
    merges: ["api"],
  }),
  "merge-clashing": merging({
    size: { git: 44, request: 39, write: 3, ms: 1000 },
    arrange: baseMovesTo("clashing"),
    code: 3,
    merges: [],
  }),
  "merge-queue": merging({
    size: { git: 41, request: 49, write: 6, ms: 1000 },
    arrange: ({ hosted }) => hosted.requireQueue([CONTEXT]),
    merges: ["queue"],
  }),

  task: {
    size: { git: 114, request: 59, write: 5, push: 1, agent: 2, ms: 2200 },
    arrange: (_stage, drover) => drover("task", "enable"),
    play: carryTask,
    outcome: async ({ stored, moves }) => ({
      pushes: stored.pulls.map(({ branch }) => moves(branch)),
      merges: stored.merges.length,
      files: await stored.namesAt(await stored.tip("main")),
      feature: await stored.git("show", "main:feature.txt"),
    }),
    expected: { pushes: [1], merges: 1, files: ["app.txt", "drover.config.ts", "feature.txt"], feature: "feature" },
  },
};
