// How a commit that no forge has reaches a worker.
import { expect } from "bun:test";
import { randomBytes } from "node:crypto";
import { sh, tomlOf } from "./support/checks.ts";
import { Pool } from "./support/pool.ts";
import { testWith } from "./support/programs.ts";

const poolTest = testWith("nats-server", "bwrap", "git-lfs");
const showing = (script) => tomlOf([{ name: "Show", run: sh(script) }]);

async function shown(repo, ...flags) {
  const { code, output } = await repo.drover(["check", "--pool", ...flags]);
  expect(code, output).toBe(0);
  expect(output).toContain("on w");
  return (await repo.drover(["log"])).stdout;
}

poolTest("only what the worker lacks is sent, of a commit or of the working tree", async () => {
  await using pool = await Pool.start();
  await pool.worker("w");
  const wire = await pool.wire();
  const files = Object.fromEntries(
    Array.from({ length: 2000 }, (_, at) => [`f${at}`, randomBytes(50).toString("hex")]),
  );
  const repo = await pool.member(
    { ...files, ...showing("cat f1 new; git describe --tags; git branch -a") },
    { url: wire.url },
  );
  await repo.commit({ new: "" });
  await repo.git("tag", "v1");
  await repo.git("branch", "private-idea");
  expect(await shown(repo)).toMatch(/v1\n/);
  expect(wire.sent).toBeGreaterThan(100_000);

  wire.sent = 0;
  await repo.commit({ f1: "committed\n" });
  const log = await shown(repo);
  expect(log).toMatch(/committed\nv1-1-g/);
  expect(log).not.toContain("private-idea");
  expect(wire.sent).toBeLessThan(10_000);

  wire.sent = 0;
  repo.write({ f1: "edited\n", new: "uncommitted\n" });
  expect(await shown(repo, "--dirty")).toContain("edited\nuncommitted");
  expect(wire.sent).toBeLessThan(10_000);
});

poolTest("submodules and Git LFS files go along, also unpushed and uncommitted ones", async () => {
  await using pool = await Pool.start();
  await pool.worker("w");
  const repo = await pool.member(showing("cat a.bin lib/text lib/b.bin lib/inner/text"));
  const { world } = repo;
  await repo.git("lfs", "install", "--skip-repo");
  await repo.git("config", "--global", "protocol.file.allow", "always");
  const attributes = { ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n" };
  const inner = await world.repo("inner", { text: "inner\n" });
  const lib = await world.repo("lib", { ...attributes, text: "old\n", "b.bin": "large in lib\n" });
  await lib.git("submodule", "add", inner.dir, "inner");
  await lib.commit();
  await repo.git("submodule", "add", lib.dir, "lib");
  await repo.git("submodule", "update", "--init", "--recursive");
  repo.write({ "lib/text": "unpushed\n" });
  await repo.git("-C", "lib", "commit", "-qam", "Edit");
  await repo.commit({ ...attributes, "a.bin": "large\n" });
  expect(await shown(repo)).toContain("large\nunpushed\nlarge in lib\ninner\n");
  repo.write({ "a.bin": "larger\n", "lib/text": "dirty\n" });
  expect(await shown(repo, "--dirty")).toContain("larger\ndirty\n");
});

poolTest.each([
  ["shallow", "--depth=1", 1],
  ["blobless", "--filter=blob:none", 3],
  ["treeless", "--filter=tree:0", 3],
])("a %s clone sends what it has", async (_, flag, commits) => {
  await using pool = await Pool.start();
  await pool.worker("w");
  const origin = await pool.member({ ...showing("cat dir/text; git rev-list --count HEAD"), "dir/text": "first\n" });
  await origin.git("config", "uploadpack.allowFilter", "true");
  for (const text of ["second\n", "third\n"]) await origin.commit({ "dir/text": text });
  const repo = await pool.member(origin, { flags: [flag] });
  expect(await shown(repo)).toContain(`third\n${commits}\n`);
  await repo.commit({ other: "" });
  expect(await shown(repo)).toContain(`third\n${commits + 1}\n`);
  if (commits === 1) return;
  expect((await repo.drover(["check", "--pool", "HEAD~3"])).code).toBe(0);
  expect((await repo.drover(["log", "HEAD~3"])).stdout).toContain("first\n1\n");
});

poolTest("a tag on other unpushed work stays here, and the default branch has both its names", async () => {
  await using pool = await Pool.start();
  await pool.worker("w");
  const origin = await pool.member(showing("git tag; git rev-parse main origin/main"));
  await origin.git("tag", "-am", "Release", "v1");
  const repo = await pool.member(origin);
  const pushed = await repo.git("rev-parse", "HEAD");
  await repo.git("checkout", "-qb", "idea");
  await repo.commit({ idea: "" });
  await repo.git("tag", "-am", "Not yet", "wip");
  await repo.git("checkout", "-q", "main");
  await repo.commit({ work: "" });
  expect(await shown(repo)).toContain(`\nv1\n${pushed}\n${pushed}\n`);
  await repo.git("merge", "-q", "--no-edit", "idea");
  expect(await shown(repo)).toContain("\nv1\nwip\n");
});
