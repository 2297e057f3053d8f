import { expect, test } from "bun:test";
import { World } from "../../../test/support/world.ts";
import { Git } from "../../git/git.ts";
import { lostInMerge } from "./losses.ts";

/** Each argument but the first holds the files that differ from the ancestor's. */
async function lost(ancestor, ours, theirs, merged, options) {
  using world = new World();
  const repo = await world.repo("app", { "keep.txt": "keep\n", ...ancestor });
  const shas = {};
  for (const [side, files] of Object.entries({ ours, theirs, merged })) {
    await repo.git("checkout", "-qb", side, "main");
    shas[side] = await repo.commit({ ...files, ...(side !== "ours" && { "base.txt": "base\n" }) });
  }
  const clone = { git: new Git(repo.dir, world.env), commonDir: `${repo.dir}/.git` };
  return (await lostInMerge(clone, shas, options)).map(({ reason }) => reason);
}

const inFile = (...texts) => lost(...texts.map((text) => ({ "a.js": `first\n${text}\nlast\n` })));

test.each([
  ["both sides' lines", "a", "a\nwork", "a\nmain", "a\nmain\nwork"],
  ["one line from both", "use(a)", "use(a, b)", "use(a, c)", "use(a, b, c)"],
  ["a removal and an addition in one line", "use(a, b)", "use(a)", "use(a, b, c)", "use(a, c)"],
  ["a line that the base has too", "a", "a\nwork", "a\nwork\nmain", "a\nwork\nmain"],
  ["a word that the base has too", "use(a)", "use(a, b)", "use(a, b, c)", "use(a, b, c)"],
  ["a third value for one that both set", "count = 5", "count = 6", "count = 7", "count = 8"],
  ["the same, alone on its line", "5", "6", "7", "8"],
  ["the base's new name", "old(1)", "old(1)\nold(2)", "fresh(1)", "fresh(1)\nfresh(2)"],
  ["the base's formatting", "f('a')", "f('a', 'b')", 'f(\n  "a",\n);', 'f(\n  "a",\n  "b",\n);'],
  ["the base's line endings", "a", "a\nwork", "a\r\nmain\r", "a\r\nwork\r\nmain\r"],
])("a merge may have %s", async (_, ...texts) => {
  expect(await inFile(...texts)).toEqual([]);
});

test.each([
  ["the base's side", "a", "a\nwork", "a\nmain", "a\nmain"],
  ["the base's side and a word", "a", "a\nwork", "a\nmain", "a\nmain\nother"],
  ["a word for both sides' lines", "a", "a\nwork(1)", "a\nmain(2)", "a\nother"],
  ["some of the lines", "a", "a\none\ntwo", "a\nmain", "a\none\nmain"],
  ["some of the words", "use(a)", "use(a, b, d)", "use(a, c)", "use(a, b, c)"],
  ["a deleted line", "a\ncheck(user)", "a", "a\ncheck(user, 2)", "a\ncheck(user, 2)"],
  ["the old operator", "a < b", "a <= b", "a < c", "a < c"],
  ["the old order", "f(a, b)", "f(b, a)", "g(a, b)", "g(a, b)"],
  ["the old indentation", "go(1)", "  go(1)", "go(2)", "go(2)"],
  ["the value in another line", "tries = 1", "tries = 3", "tries = 2\njobs = 3", "tries = 2\njobs = 3"],
  ["the words in other lines", "a", "a\nlet(me, in)", "a\nlet(me, out)\nlet(you, in)", "a\nlet(me, out)\nlet(you, in)"],
])("a merge may not have %s", async (_, ...texts) => {
  expect(await inFile(...texts)).toEqual([expect.stringMatching(/change to a\.js at line \d/)]);
});

test("a repair may rewrite the pull request's line, but not take it out", async () => {
  const repaired = (text) => lost({ a: "a\n" }, { a: "a\nbug\n" }, {}, { a: text }, { mayRewrite: true });
  expect(await repaired("a\nmended\n")).toEqual([]);
  expect(await repaired("a\n")).toEqual([expect.stringContaining("at line 2")]);
});

const LONG = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\n";

test("follows a file that the base has moved", async () => {
  const sides = [{ "a.txt": LONG }, { "a.txt": `${LONG}work\n` }, { "a.txt": null, "b.txt": LONG }];
  expect(await lost(...sides, { "a.txt": null, "b.txt": `${LONG}work\n` })).toEqual([]);
  expect(await lost(...sides, sides[2])).toEqual([expect.stringContaining("a.txt at line 9")]);
});

test.each([
  ["a new file", { "b.txt": "new\n" }, "drops b.txt"],
  ["a deletion", { "a.txt": null }, "brings back a.txt"],
  ["a move", { "a.txt": null, "b.txt": LONG }, "undoes the move to b.txt"],
  ["a binary file", { "a.txt": "\0new" }, "change to a.txt"],
])("tells when %s is undone, unless the base has it too", async (_, change, reason) => {
  expect(await lost({ "a.txt": LONG }, change, {}, {})).toEqual([expect.stringContaining(reason)]);
  expect(await lost({ "a.txt": LONG }, change, change, change)).toEqual([]);
});

/** "a@1.0.0>b" is a package that needs b, and "a@1.0.0#sum" has a checksum. */
function cargo(packages) {
  const entries = packages.split(" ").map((text) => {
    const [, name, version, sum = "old", needs = ""] = /^(\w+)@([\d.]+)(?:#(\w+))?(?:>(\w+))?$/.exec(text);
    return `[[package]]\nname = "${name}"\nversion = "${version}"\nchecksum = "${sum}"\ndependencies = ["${needs}"]\n`;
  });
  return entries.join("\n");
}

test.each([
  ["both bumps", "a@1.0 b@1.0", "a@1.1 b@1.0", "a@1.0 b@1.1", "a@1.1 b@1.1", undefined],
  ["a later version from the base", "a@1.0", "a@1.9", "a@1.10", "a@1.10", undefined],
  ["a bump of what the base removes", "a@1.0 b@1.0", "a@1.1 b@1.0", "b@1.0", "b@1.0", undefined],
  ["a removal that the base now needs", "a@1.0 b@1.0", "b@1.0", "a@1.0 b@1.1>a", "a@1.0 b@1.1>a", undefined],
  ["a lost bump", "a@1.0", "a@1.1", "a@1.0 b@1.0", "a@1.0 b@1.0", "request's change to Cargo.lock: a 1.1"],
  ["the base's lost bump", "a@1.0", "a@1.0 b@1.0", "a@1.1", "a@1.0 b@1.0", "base's change to Cargo.lock: a 1.1"],
  ["an earlier version from the base", "a@1.0", "a@1.2", "a@1.1", "a@1.1", "a 1.2"],
  ["a downgrade against an upgrade", "a@1.1", "a@1.0", "a@1.2", "a@1.2", "a 1.0"],
  ["a lost removal", "a@1.0 b@1.0", "b@1.0", "a@1.0 b@1.1", "a@1.0 b@1.1", "a 1.0's removal"],
  ["a lost checksum", "a@1.0", "a@1.0#new", "a@1.0 b@1.0", "a@1.0 b@1.0", "a 1.0's new source or checksum"],
  ["a bystander's bump", "a@1.0", "a@1.0 b@1.0", "a@1.0 c@1.0", "a@1.1 b@1.0 c@1.0", "a to 1.1"],
])("in a lockfile: %s", async (_, ancestor, ours, theirs, merged, reason) => {
  const [one, two, three, four] = [ancestor, ours, theirs, merged].map((text) => ({ "Cargo.lock": cargo(text) }));
  const work = { "work.txt": "work\n" };
  expect(await lost(one, { ...two, ...work }, three, { ...four, ...work })).toEqual(
    reason ? [expect.stringContaining(reason)] : [],
  );
});

test("a bump does not give way when that would leave the pull request empty", async () => {
  const sides = ["a@1.0", "a@1.1", "a@1.2", "a@1.2"].map((text) => ({ "Cargo.lock": cargo(text) }));
  expect(await lost(...sides)).toEqual([expect.stringContaining("a 1.1")]);
});
