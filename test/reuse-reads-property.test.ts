import { expect, test } from "bun:test";
import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { World } from "./support/world.ts";

const DOCS = ["a", "b"];

const MAPPED = (file) => `require("node:assert")(!Buffer.from(Bun.mmap("${file}")).includes("bad"))`;
const isGood = (command) => `test "$(${command})" != bad`;

/** Ways in which a check's verdict can hang on a document. Each fails on some edit below. */
const WAYS = {
  nothing: () => "true",
  read: (doc) => isGood(`cat docs/${doc}.md`),
  mmap: (doc) => `test ! -s docs/${doc}.md || "${process.execPath}" -e '${MAPPED(`docs/${doc}.md`)}'`,
  copy: (doc) => `cp docs/${doc}.md "\${{ temp }}/$$"; ${isGood('cat "${{ temp }}/$$"')}`,
  link: () => isGood("cat src/link"),
  "link through a link": (doc) => isGood(`cat src/far/../docs/${doc}.md`),
  listing: () => "test $(ls docs | wc -l) -le 2",
  "missing path": () => "test ! -e docs/extra.md",
  mode: (doc) => `test ! -x docs/${doc}.md`,
  "git show": (doc) => isGood(`git show HEAD:docs/${doc}.md`),
  emptied: (doc) => `test -s docs/${doc}.md`,
  size: (doc) => `test -z "$(find docs/${doc}.md -size +100k)"`,
  "warm cache": (doc, id) =>
    `[ cache${id} -nt docs/${doc}.md ] || { sleep 0.02; cat docs/${doc}.md > cache${id}; }; ${isGood(`cat cache${id}`)}`,
  "only when the source says": (doc) => `grep -qv bad src/code || ${isGood(`cat docs/${doc}.md`)}`,
  daemon: (doc) => `echo docs/${doc}.md > ask; ${isGood("cat answer")}`,
  setup: () => 'test "$FROM_SETUP" != bad',
  config: () => 'test "$FROM_CONFIG" != bad',
  tool: () => "tool",
};
// Written inputs are verified by what is opened, which these are not.
const LEAVES_NO_TRACE = ["listing", "missing path", "mode", "emptied", "size", "tool"];

// It reads a file only when asked to, long after the check that started it has ended.
const DAEMON = 'mkfifo ask answer; (while read -r file < ask; do cat "$file" > answer; done) >/dev/null 2>&1 &';

const write = (path, text) => (repo) => repo.write({ [path]: text });
const EDITS = {
  ...Object.fromEntries(
    DOCS.flatMap((doc) => [
      [`spoil ${doc}`, write(`docs/${doc}.md`, "bad\n")],
      [`reword ${doc}`, write(`docs/${doc}.md`, "fine\n")],
      [`empty ${doc}`, write(`docs/${doc}.md`, "")],
      [`grow ${doc}`, write(`docs/${doc}.md`, "x".repeat(120_000))],
      [`chmod ${doc}`, (repo) => chmodSync(join(repo.dir, `docs/${doc}.md`), 0o755)],
    ]),
  ),
  add: write("docs/extra.md", "extra\n"),
  code: write("src/code", "bad\n"),
  tool: ({ world }) => world.program("tool", "#!/bin/sh\nexit 1\n"),
  relink: (repo) => {
    rmSync(join(repo.dir, "hop"));
    symlinkSync("docs/b.md", join(repo.dir, "hop"));
  },
};
const BREAKS = {
  listing: "add",
  "missing path": "add",
  mode: "chmod a",
  emptied: "empty a",
  size: "grow a",
  tool: "tool",
};

function configFor(shapes) {
  const uses = (name) => shapes.some(({ way }) => way === name);
  const asker = shapes.findIndex(({ way }) => way === "daemon");
  const checks = shapes.map(({ way, doc, written }, index) => ({
    name: `${index} ${way}`,
    script: WAYS[way === "daemon" && index !== asker ? "read" : way](doc, index),
    inputs: written && !LEAVES_NO_TRACE.includes(way) ? ["src"] : "auto",
    needs: index === asker ? ["Daemon"] : [],
  }));
  if (asker >= 0) checks.unshift({ name: "Daemon", script: DAEMON, inputs: "auto", needs: [] });
  const setup = 'async (ctx) => { ctx.env.FROM_SETUP = (await ctx.capture(["head", "-c3", "docs/a.md"])).stdout; }';
  return `${uses("config") ? 'process.env.FROM_CONFIG = (await Bun.file("docs/a.md").text()).slice(0, 3);' : ""}
    export default { setup: [${uses("setup") ? setup : ""}], worktree: { keep: ["cache*"] }, checks: ${JSON.stringify(checks)} };`;
}

async function outcomesOf(repo, side, flags) {
  const env = { XDG_STATE_HOME: repo.world.path(side), XDG_CACHE_HOME: repo.world.path(`${side}-cache`) };
  const { json } = await repo.drover(["check", "--json", "--keep-going", "--jobs=4", ...flags], { env });
  return json.checks.map(({ name, outcome }) => [name, outcome]);
}

/** Checks each commit with reuse and with --force, and returns the outcomes that reuse gave. */
async function replay(shapes, edits) {
  using world = new World();
  world.program("tool", "#!/bin/sh\nexit 0\n");
  const files = { "docs/a.md": "good\n", "docs/b.md": "good\n", "src/code": "good\n", "other/x": "x" };
  const repo = await world.repo("app", { ...files, "drover.config.ts": configFor(shapes) });
  for (const [path, target] of [
    ["hop", "docs/a.md"],
    ["src/link", "../hop"],
    ["src/far", "../other"],
  ])
    symlinkSync(target, join(repo.dir, path));
  const history = [];
  for (const edit of [undefined, ...edits]) {
    EDITS[edit]?.(repo);
    await repo.commit();
    const [reusing, full] = await Promise.all([outcomesOf(repo, "reusing", []), outcomesOf(repo, "full", ["--force"])]);
    expect(reusing.map(([name, outcome]) => [name, outcome === "reused" ? "passed" : outcome])).toEqual(full);
    history.push(reusing.map(([, outcome]) => outcome));
  }
  return history;
}

const CASES = Object.keys(WAYS).filter((way) => !["nothing", "only when the source says"].includes(way));

test.concurrent.each(CASES)("a commit that breaks a check by way of %s is red", async (way) => {
  const shapes = [false, true].map((written) => ({ way, doc: "a", written }));
  const history = await replay(shapes, [BREAKS[way] ?? "spoil a"]);
  expect(history.map((outcomes) => outcomes.slice(-2))).toEqual([
    ["passed", "passed"],
    ["failed", "failed"],
  ]);
});

test("reuse agrees with --force, however checks come by a document", async () => {
  const shape = fc.record({
    way: fc.constantFrom(...Object.keys(WAYS)),
    doc: fc.constantFrom(...DOCS),
    written: fc.boolean(),
  });
  const likely = fc.constantFrom("spoil a", "spoil b", "reword a", "reword b", "code");
  const edit = fc.oneof({ arbitrary: likely, weight: 2 }, fc.constantFrom(...Object.keys(EDITS)));
  const all = [];
  const property = fc.asyncProperty(
    fc.array(shape, { minLength: 4, maxLength: 6 }),
    fc.array(edit, { minLength: 4, maxLength: 5 }),
    async (shapes, edits) => void all.push(...(await replay(shapes, edits)).flat()),
  );
  await fc.assert(property, { seed: 11, numRuns: Number(process.env.DROVER_TEST_RUNS ?? 6), endOnFailure: true });
  expect(new Set(all)).toEqual(new Set(["passed", "reused", "failed"]));
}, 900_000);
