import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startRegistry } from "../../test/support/registry.ts";
import { projectRoot, Repo, writeFiles } from "../../test/support/world.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { DROVER } from "../harness/drover.ts";
import { interleave, timed } from "../harness/measure.ts";

const COUNT = 5;
const { bun: _, ...dependencies } = JSON.parse(readFileSync(join(projectRoot, "package.json"), "utf8")).dependencies;

const FILES = {
  "package.json": JSON.stringify({
    name: "app",
    type: "module",
    scripts: { lint: "node --check source.js", test: "node --test" },
    dependencies,
  }),
  ".gitignore": "node_modules\n",
  "source.js": "",
  "source.test.js": `import assert from "node:assert";
    import test from "node:test";
    import * as v from "valibot";
    import "./source.js";
    test("parses", () => assert.equal(v.parse(v.string(), "text"), "text"));\n`,
};

export const worktrees: Benchmark = {
  about: "five worktrees with one lockfile that are checked at once, against five drovers that share nothing",
  async *run({ world }) {
    const registry = startRegistry(world.path("registry"));
    using _registry = { [Symbol.dispose]: () => registry.stop(true) };
    const npmrc = `registry=${registry.url}\nprefer-offline=true\naudit=false\nfund=false\nupdate-notifier=false\n`;
    writeFiles(world.home, { ".npmrc": npmrc });
    const repo = await world.repo("app", FILES);
    await timed(repo, ["npm", "install"]);
    await repo.commit();
    await timed(repo, [DROVER, "init", "--json"]);
    await repo.commit();
    const lock = readFileSync(join(repo.dir, "package-lock.json"), "utf8");
    const trees: Repo[] = [];
    for (let at = 0; at < COUNT; at++) {
      await repo.git("worktree", "add", "-q", world.path(`tree-${at}`));
      trees.push(new Repo(world, world.path(`tree-${at}`)));
    }

    const apart = (at: number) => ({
      XDG_STATE_HOME: world.path(`state-${at}`),
      LOCAL_CHECK_CACHE_DIR: world.path(`cache-${at}`),
    });
    const checkAll = (envOf: (at: number) => object, installs: number) => async () => {
      const startedAt = performance.now();
      const runs = await Promise.all(
        trees.map((tree, at) => timed(tree, [DROVER, "check", "--json"], { env: envOf(at) })),
      );
      const ms = performance.now() - startedAt;
      const outcomes = runs.map(({ json }) => json.checks.map(({ outcome }) => outcome));
      assert.equal(outcomes.filter(([install]) => install === "passed").length, installs);
      for (const [, ...others] of outcomes) assert.deepEqual(others, ["passed", "passed"]);
      return ms;
    };
    const before = async (round: number) => {
      const files = { "package-lock.json": lock.replace(/"license": "/, `$&${round} `) };
      for (const [at, tree] of trees.entries()) await tree.commit({ ...files, "source.js": `// ${round} ${at}\n` });
    };
    const samples = await interleave(
      { drover: checkAll(() => ({}), 1), apart: checkAll(apart, COUNT) },
      { rounds: 7, before },
    );
    const baseline = { name: "five that share nothing", samples: samples.apart };
    yield {
      work: "Five worktrees, one new lockfile",
      unit: "ms",
      drover: samples.drover,
      baseline,
      target: { atMost: 0.5 },
    };
  },
};
