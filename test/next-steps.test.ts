import { expect } from "bun:test";
import { openedPull } from "./support/babysit.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { testWith } from "./support/programs.ts";
import { World } from "./support/world.ts";

const test = testWith();

testWith("bwrap")("open says that drover has pushed a repair, and the command that it names works", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { change: { "app.txt": "bug\n" } });
  await pull.babysit();
  await pull.repo.commit({ "app.txt": "mended\n", "more.txt": "" });
  const { code, stderr } = await pull.repo.drover(["open"]);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("drover has pushed 1 commit to #1") });
  expect(stderr).not.toContain("hint:");
  await pull.repo.git(...stderr.match(/Run "git (.*?)"/)[1].split(" "));
  expect(await pull.repo.drover(["open"])).toMatchObject({ code: 0 });
});

test("open tells a rewritten commit from one that someone else has pushed", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  await pull.repo.git("commit", "-q", "--amend", "-m", "Reworded");
  expect((await pull.repo.drover(["open"])).stderr).toContain("git push --force-with-lease origin HEAD:work");
  await pull.pushTo("work", { "theirs.txt": "" });
  const { stderr } = await pull.repo.drover(["open"]);
  expect(stderr).toContain("someone has pushed 1 commit");
  expect(stderr).not.toContain("force");
});

test("log shows the output of the pass that was reused, and not of a later one", async () => {
  using world = new World();
  const repo = await world.repo("app", {
    word: "first",
    ...tomlOf([{ name: "A", run: sh("cat word"), inputs: ["word"] }]),
  });
  const first = await repo.git("rev-parse", "--short=7", "HEAD");
  await repo.drover(["check"]);
  for (const word of ["second", "first"]) {
    await repo.commit({ word });
    await repo.drover(["check"]);
  }
  const { stdout } = await repo.drover(["log", "--check", "A"]);
  expect(stdout).toContain(`A, reused from a run on ${first}`);
  expect(stdout).toMatch(/^first/m);
});

test("with an uncommitted config and no forge, neither init nor sweep is suggested", async () => {
  using world = new World();
  const repo = await world.repo("app", { file: "" });
  repo.write(tomlOf([{ name: "A", run: ["true"] }]));
  const { output } = await repo.drover(["check"]);
  expect(output).toContain("git add :/drover.toml");
  expect(output).not.toContain("drover init");
  expect((await repo.drover(["status"])).stdout).toContain("no remote on a known forge");
  expect((await world.drover(["status"])).stdout).toContain("drover sweep");
});
