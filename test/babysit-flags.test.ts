import { expect, test } from "bun:test";
import { openedPull, repairing } from "./support/babysit.ts";
import { testWith } from "./support/programs.ts";
import { World } from "./support/world.ts";

testWith("bwrap")("--pr names the pull request, and --local-test-cmd its gate", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: { "app.txt": "a\n" }, change: { "app.txt": "b\n" } });
  await pull.pushTo("main", { "app.txt": "c\n" });
  await pull.repo.git("checkout", "-q", "main");
  const { stderr } = await pull.babysit("--pr", "1", "--local-test-cmd", "false");
  expect([stderr, await pull.show("app.txt")]).toEqual([expect.stringContaining("sh -c false exited with 1"), "b"]);
});

test.each([
  [["1", "--pr", "2"], "not both 1 and --pr 2"],
  [["--test-cmd", "a", "--local-test-cmd", "b"], "cannot be used with"],
])("babysit %j is refused", async (flags, why) => {
  using world = new World();
  const { code, stderr } = await world.drover(["babysit", ...flags]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(why)]);
});

testWith("bwrap")("BABYSIT_DYNAMIC_SKIP=1, and no other value, asks which judges a later review can skip", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { script: repairing("") });
  for (const value of ["0", "0", "1"]) {
    await pull.repo.commit({ "new.ts": `export const id = "${crypto.randomUUID()}";\n` });
    await pull.repo.git("push", "-q");
    await pull.repo.drover(["babysit", "--local"], { env: { BABYSIT_DYNAMIC_SKIP: value } });
    expect(pull.roles().includes("skip")).toBe(value === "1");
  }
});
