// A user's machine, a forge and perhaps a pool for one run, copied from repositories that are prepared once.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { appendSettings } from "../support/agents.ts";
import { configOf, sh } from "../support/checks.ts";
import { Repo, World } from "../support/world.ts";
import { FORGES } from "./forges.ts";
import { Workers } from "./workers.ts";

export const VALIDATE = "Validate (local)";
export const REVIEW = "Review (local)";

// It fails on a bug, and on two files that pass apart.
const TESTS = "grep -qv bug app.txt && ! test -e one -a -e two";
const BASE = { "app.txt": "fine\n", "list.txt": "a\n", ...configOf([{ name: "Tests", run: sh(TESTS) }]) };
// Its pass is shared, and it lasts long enough for a worker to die under it.
const SHARED = configOf([{ name: "Tests", run: sh(`sleep 0.2; ${TESTS}`), inputs: ["app.txt"] }]);

// Each is one commit on main, or on the branch that PARENTS names.
const BRANCHES = {
  good: { one: "one\ntwo\n" },
  buggy: { "app.txt": "bug\n", four: "four\n" },
  harmless: { three: "three\n" },
  clashing: { two: "two\n" },
  risky: { risky: "risky\n" },
  ours: { "list.txt": "a\nours\n" },
  theirs: { "list.txt": "a\ntheirs\n" },
  lower: { "app.txt": "lower\n", lower: "lower\n", scaffold: "for now\n" },
  upper: { "app.txt": "upper\n", scaffold: null },
  develop: { "drover.config.ts": null },
  unfit: { unfit: "unfit\n" },
  shared: SHARED,
  "shared-buggy": { "app.txt": "bug\n" },
};
const PARENTS = { upper: "lower", unfit: "develop", "shared-buggy": "shared" };

// It asks the harness for its answer, which may never come, and tells it what it can see.
const AGENT = `#!/bin/sh
cat >/dev/null
case $DROVER_ROLE in
  fix) echo mended >app.txt ;;
  comments) grep -oE '(Rename|Explain) it' "$DROVER_INPUT" | sort -u >>app.txt ;;
  conflicts) sed -i '/^[<|=>]\\{7\\}/d' list.txt ;;
  implement) echo feature >feature.txt ;;
esac || exit 1
test -e risky && sees="risky&"
test -e "$(dirname "$0")/../home/.gitconfig" && sees="\${sees}home"
curl -sf --noproxy '*' --data-binary "@$DROVER_INPUT" "$1/agent/$DROVER_ROLE?$sees"
`;

const FINDING = {
  path: "risky",
  line: 1,
  severity: "critical",
  title: "Risky",
  scenario: "It breaks.",
  fix: "Do not.",
};

export function agentAnswer(role, { threads = [] }, sees) {
  if (role === "plan") return { plan: "# Plan", tokens: 5000 };
  if (role === "verify") return { rejected: [] };
  if (["review", "security", "maintenance"].includes(role))
    return { summary: "Read", findings: role === "security" && sees.has("risky") ? [FINDING] : [] };
  if (role !== "comments") return { outcome: "done", summary: "Done" };
  return { summary: "Done", threads: threads.map(({ id }) => ({ id, decision: "fixed", reply: "Done" })) };
}

/** The repositories that every run starts from. Use with `using`. */
export async function prepare() {
  const world = new World();
  const repo = new Repo(world, world.path("app"));
  await world.run(["git", "init", "-q", "--template=", repo.dir]);
  const shas = { main: await repo.commit(BASE) };
  for (const [branch, files] of Object.entries(BRANCHES)) {
    await repo.git("checkout", "-qb", branch, PARENTS[branch] ?? "main");
    shas[branch] = await repo.commit(files, `Add ${branch}`);
  }
  await repo.git("checkout", "-q", "main");
  await repo.git("clone", "-q", "--bare", "--template=", ".", world.path("bare"));
  await repo.git("-C", world.path("bare"), "config", "core.logAllRefUpdates", "true");
  return { world, shas, [Symbol.dispose]: () => world[Symbol.dispose]() };
}

/** Takes a scenario's `forge`, `sandbox`, `pool` and `settings`. Use with `await using`. */
export async function stageFrom(prepared, { forge: kind = "github", sandbox = false, pool, settings } = {}) {
  await using held = new AsyncDisposableStack();
  const { shas } = prepared;
  const world = held.use(new World());
  const repo = new Repo(world, world.path("app"));
  cpSync(prepared.world.path("app"), repo.dir, { recursive: true });
  const { hosted, server, stored, landed, origin, moveMain } = held.use(await FORGES[kind](world, repo, prepared));
  // In a folder of its own, since a variable that names the world's would make the workers look like its strays.
  const gitSocket = held.use(new World()).path("git.sock");
  // Each git process reports to its trace socket as it starts, which makes a fine clock that load does not skew.
  const env = { GIT_TRACE2: `af_unix:stream:${gitSocket}` };
  const workers = pool ? held.use(await Workers.start(env)) : undefined;
  world.program("agent", AGENT);

  function configure(more = "") {
    const command = JSON.stringify([world.path("bin/agent"), origin]);
    const agent = `[agent]\nkind = "command"\ncommand = ${command}\nsandbox = ${sandbox}\n`;
    world.settings(hosted.settings);
    appendSettings(world, [agent, workers?.settings, settings?.(hosted.address), more].join("\n"));
  }
  configure();

  /** Each of the forge's records of the branch, as `[before, after]`. */
  function reflog(branch) {
    const log = `${stored.dir}/logs/refs/heads/${branch}`;
    const lines = existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : [];
    return lines.map((line) => line.split(" ", 2));
  }

  const kept = held.move();
  return {
    ...{ world, repo, hosted, server, stored, landed, workers, sandbox, env, gitSocket, configure, moveMain, shas },
    /** How often the forge has seen the branch move. */
    moves: (branch) => reflog(branch).filter(([, after]) => after !== shas[branch]).length,
    /** The first commit that the forge had for the branch. */
    openedAt: (branch) => shas[branch] ?? reflog(branch)[0][1],
    /** Every pull request, oldest first, as `hosted.pull` gives it. */
    async pulls() {
      const numbers = (await hosted.api("GET", "/pulls?state=all")).map(({ number }) => number);
      return Promise.all(numbers.sort().map(hosted.pull));
    },
    /** Whether the commit deserves to pass, found out with none of drover's code. */
    async isSound(sha, context = VALIDATE) {
      const names = await stored.namesAt(sha);
      if (context === REVIEW) return !names.includes("risky");
      const clash = names.includes("one") && names.includes("two");
      return !clash && !(await stored.git("show", `${sha}:app.txt`)).includes("bug");
    },
    verdictOn: (sha, context = VALIDATE) =>
      stored.statuses.findLast((status) => status.sha === sha && status.context === context)?.state,
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}
