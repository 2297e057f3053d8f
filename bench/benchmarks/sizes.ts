// Each command and tool on a small input and on a large one. The small one is the baseline.
import assert from "node:assert/strict";
import { commandAgent, passingTo } from "../../test/support/agents.ts";
import { MENDS } from "../../test/support/babysit.ts";
import { openStore, storeView } from "../../test/support/dashboard.ts";
import { mcpIn } from "../../test/support/mcp.ts";
import { World } from "../../test/support/world.ts";
import { contentOf, manyFiles, pathOf } from "../fixtures/many-files.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { DROVER, initConfigFile, underDrover } from "../harness/drover.ts";
import { interleave, timed, timing } from "../harness/measure.ts";

const SMALL = { files: 200, pulls: 1, lines: 100 };
const LARGE = { files: 100_000, pulls: 500, lines: 500_000 };
const CHANGED = pathOf(123);

/** A branch with a green pull request, and an MCP server in its clone. */
async function project({ files, pulls, lines }: typeof SMALL) {
  const held = new AsyncDisposableStack();
  const world = held.use(new World());
  const repo = await manyFiles(world, files);
  const checks = [
    { name: "Read", run: ["cat", CHANGED], needs: [] },
    { name: "Print", run: ["seq", `${lines}`], needs: [] },
  ];
  await repo.commit({ ...initConfigFile(checks), "package.json": '{ "scripts": { "test": "true" } }' });
  const { hosted } = held.use(await underDrover(repo, true));
  commandAgent(world, MENDS, { settings: passingTo(MENDS) });
  await repo.git("switch", "-qc", "work");
  const edit = () => repo.commit({ [CHANGED]: contentOf(crypto.randomUUID()) });
  await edit();
  await timed(repo, [DROVER, "open"]);
  using db = await openStore(world);
  for (let number = 2; number <= pulls; number++)
    storeView(db, { number, state: "needs-you", needs: [{ key: "k", kind: "notice", title: "A notice" }] });
  const server = held.use(await mcpIn(repo, { flags: ["--allow-push"] }));
  return { repo, hosted, server, edit, lines, [Symbol.asyncDispose]: () => held.disposeAsync() };
}

type Project = Awaited<ReturnType<typeof project>>;

const command =
  (line: string, shows: RegExp) =>
  async ({ repo }: Project) => {
    const { ms, output } = await timed(repo, [DROVER, ...line.split(" ").filter(Boolean)]);
    assert.match(output, shows);
    return ms;
  };

const tool =
  (name: string, args: object, shows: RegExp) =>
  ({ server }: Project) =>
    timing(async () => {
      const { isError, words } = await server.call(name, args, { timeout: 600_000 });
      assert.equal(isError, false, words);
      assert.match(words, shows);
    })();

const afterEdit = (work: (at: Project) => Promise<number>) => (at: Project) => at.edit().then(() => work(at));

const WORK = {
  "`drover`": command("", /PR +#1/),
  "`init --dry-run`": command("init --dry-run", /./),
  "`doctor`": command("doctor", /drover\.toml/),
  "`install-hook`": command("install-hook", /pre-push/),
  "`check --only`, a new commit": afterEdit(command("check --only Read", /Read passed/)),
  "`open`, a new commit": afterEdit(command("open", /pull\/1/)),
  "`log --follow`, a run that has ended": command("log --follow", /\n100\n/),
  "MCP `check`, a new commit": afterEdit(tool("check", {}, /2 passed/)),
  "MCP `check` with `dirty`, reused": tool("check", { dirty: true }, /2 reused/),
  "MCP `log`": tool("log", { check: "Print" }, /00\b/),
  "MCP `open`, a new commit": afterEdit(tool("open", {}, /pull\/1/)),
  "MCP `review`, a new commit": afterEdit(tool("review", { base: "main" }, /approve/i)),
  "MCP `open`, nothing new": tool("open", {}, /pull\/1/),
  "MCP `babysit`, already green": tool("babysit", {}, /green/),
  "MCP `status`": tool("status", { all: true }, /#1\b/),
  "MCP `inbox`": tool("inbox", { all: true }, /./),
};

export const sizes: Benchmark = {
  about: "commands and MCP tools with 100,000 files, 500 pull requests and a long log, against a small project",
  async *run() {
    await using small = await project(SMALL);
    await using large = await project(LARGE);
    for (const [work, time] of Object.entries(WORK)) {
      const samples = await interleave({ small: () => time(small), large: () => time(large) }, { rounds: 5 });
      yield {
        work,
        unit: "ms",
        drover: samples.large,
        baseline: { name: "the small project", samples: samples.small },
      };
    }
  },
};
