// A user's machine and a forge for one run, copied from repositories that are prepared once.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { appendSettings } from "../support/agents.ts";
import { configOf, sh } from "../support/checks.ts";
import { hostRepo } from "../support/forges.ts";
import { Repo, World } from "../support/world.ts";

// It fails on a bug, and on two files that pass apart.
const BASE = {
  "app.txt": "fine\n",
  ...configOf([{ name: "Tests", run: sh("grep -qv bug app.txt && ! test -e one -a -e two") }]),
};
const BRANCHES = {
  good: { one: "one\ntwo\n" },
  buggy: { "app.txt": "bug\n" },
  harmless: { three: "three\n" },
  clashing: { two: "two\n" },
};

// It asks the harness for its answer, which may never come.
const AGENT = `#!/bin/sh
cat >/dev/null
case $DROVER_ROLE in
  fix) echo mended >app.txt ;;
  comments) echo addressed >>app.txt ;;
  implement) echo feature >feature.txt ;;
esac || exit 1
curl -sf --noproxy '*' --data-binary "@$DROVER_INPUT" "$1/agent/$DROVER_ROLE"
`;

export function agentAnswer(role, { threads = [] }) {
  if (role === "plan") return { plan: "# Plan", tokens: 5000 };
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
    await repo.git("checkout", "-qb", branch, "main");
    shas[branch] = await repo.commit(files, `Add ${branch}`);
  }
  await repo.git("checkout", "-q", "main");
  await repo.git("clone", "-q", "--bare", "--template=", ".", world.path("bare"));
  await repo.git("-C", world.path("bare"), "config", "core.logAllRefUpdates", "true");
  return { world, shas, [Symbol.dispose]: () => world[Symbol.dispose]() };
}

/** Use with `using`. */
export async function stageFrom(prepared) {
  const world = new World();
  const repo = new Repo(world, world.path("app"));
  cpSync(prepared.world.path("app"), repo.dir, { recursive: true });
  const hosted = await hostRepo("github", world, repo);
  const { server, stored } = hosted;
  cpSync(prepared.world.path("bare"), stored.dir, { recursive: true });
  world.program("agent", AGENT);

  function configure(more = "") {
    const command = JSON.stringify([world.path("bin/agent"), server.state.origin]);
    world.settings(hosted.settings);
    appendSettings(world, `[agent]\nkind = "command"\ncommand = ${command}\nsandbox = false\n${more}`);
  }
  configure();

  return {
    ...{ world, repo, hosted, server, stored, configure, shas: prepared.shas },
    /** How often the forge has seen the branch move. */
    moves(branch) {
      const log = `${stored.dir}/logs/refs/heads/${branch}`;
      return existsSync(log) ? readFileSync(log, "utf8").trim().split("\n").length : 0;
    },
    /** Whether the commit deserves to pass, found out with none of drover's code. */
    async isSound(sha) {
      const names = await stored.namesAt(sha);
      const clash = names.includes("one") && names.includes("two");
      return !clash && !(await stored.git("show", `${sha}:app.txt`)).includes("bug");
    },
    verdictOn: (sha) => stored.statuses.findLast((status) => status.sha === sha)?.state,
    [Symbol.dispose]() {
      hosted[Symbol.dispose]();
      world[Symbol.dispose]();
    },
  };
}
