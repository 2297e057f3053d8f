// A git command that fails has given no answer.
import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { describeSubmodules } from "../src/git/checkout/submodules.ts";
import { openClone } from "../src/git/clone.ts";
import { isAncestor } from "../src/git/history.ts";
import { withEnv } from "./support/connected.ts";
import { World } from "./support/world.ts";

const cloneOf = ({ world, dir }) => withEnv(world.env, () => openClone(dir));

test("history that cannot be read is an error, and a commit that is not there is no ancestor", async () => {
  using world = new World();
  const repo = await world.repo();
  const [first, second, third] = [await repo.commit(), await repo.commit(), await repo.commit()];
  const clone = await cloneOf(repo);
  const absent = "1".repeat(40);
  expect([
    await isAncestor(clone, first, third),
    await isAncestor(clone, third, first),
    await isAncestor(clone, absent, third),
  ]).toEqual([true, false, false]);
  await expect(isAncestor(clone, first, absent)).rejects.toThrow("merge-base failed");
  rmSync(`${repo.dir}/.git/objects/${second.slice(0, 2)}/${second.slice(2)}`);
  await expect(isAncestor(await cloneOf(repo), first, third)).rejects.toThrow("merge-base failed");
});

test("a .gitmodules that cannot be read is an error, not a commit without submodules", async () => {
  using world = new World();
  const repo = await world.repo();
  const [without, torn] = [await repo.commit(), await repo.commit({ ".gitmodules": '[submodule "lib\n' })];
  const { git } = await cloneOf(repo);
  const gitlinks = [{ mode: "160000", oid: without, path: "lib" }];
  expect(await describeSubmodules(git, without, gitlinks)).toEqual([]);
  await expect(describeSubmodules(git, torn, gitlinks)).rejects.toThrow("Could not read .gitmodules");
});

test("outside a repository, git is quoted only when it has more to say", async () => {
  using world = new World();
  expect((await world.drover(["merge", "2"])).stderr).toBe("drover: Run this inside a git repository.\n");
  const repo = await world.repo();
  const { code, stderr } = await repo.drover(["merge", "2"], { env: { GIT_TEST_ASSUME_DIFFERENT_OWNER: "1" } });
  expect(code).toBe(2);
  expect(stderr).toMatch(/^drover: git cannot open a repository here\. .*dubious ownership.*safe\.directory/s);
});
