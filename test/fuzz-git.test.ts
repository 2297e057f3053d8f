// What drover reads in git's output, against what was given to git.
import { expect, test } from "bun:test";
import fc from "fast-check";
import { weakenedTests } from "../src/change/guards/weakened-tests.ts";
import { scratchFolders } from "../src/check/machine/folders.ts";
import { copySettings } from "../src/check/machine/scratch-settings.ts";
import { openClone } from "../src/git/clone.ts";
import { hunksOf, patchText } from "../src/git/diff.ts";
import { listCommits, mergeTrees, withTrailers } from "../src/git/history.ts";
import { Tree } from "../src/git/tree.ts";
import { pathOf, readStatus } from "../src/git/uncommitted.ts";
import { editsOf } from "../src/repair/conflicts/lost-lines.ts";
import { hasMarkers } from "../src/repair/conflicts/structural.ts";
import { madeOf, oneOf, pieces, runs } from "./support/fuzz.ts";
import { World } from "./support/world.ts";

/** JavaScript ends a line at each of these, and git at none. */
const BREAKS = ["\r", "\u2028", "\u2029"];

test("a commit's author, signature and parents come from its header, whatever its names and message", async () => {
  using world = new World();
  const repo = await world.repo("app", { a: "" });
  const clone = await openClone(repo.dir);
  const name = madeOf([...BREAKS, ...pieces("a é · gpgsig parent· author· committer·")], 4).map((one) => `a${one}a`);
  const lines = pieces("a ¶ ···· gpgsig· parent·1 author·a·<b@b.test>·1 committer·a·<b@b.test>");
  const message = madeOf([...BREAKS, ...lines]).map((one) => `a${one}a`);
  const property = fc.asyncProperty(name, message, async (who, text) => {
    const person = `${who} <A@a.test> 77 +0000`;
    const stdin = `tree ${await repo.git("rev-parse", "HEAD^{tree}")}\nauthor ${person}\ncommitter ${person}\n\n${text}\n`;
    const sha = await clone.git.run(["hash-object", "-t", "commit", "-w", "--stdin"], { stdin });
    const [{ message: read, ...rest }] = await listCommits(clone, [sha]);
    const marks = { signed: false, byDrover: false, isMerge: false };
    expect(rest).toEqual({ sha, author: "a@a.test", committer: "a@a.test", authoredAt: "77", ...marks });
    expect(read.trim()).toBe(text.replace(/[ \r]+\n/g, "\n"));
  });
  await fc.assert(property, runs(30));
});

test("git takes drover's mark for a trailer after any message", async () => {
  using world = new World();
  const message = madeOf(pieces("a ¶ ¶¶ · Refs:·1 Made-by:·a #·a ··b")).map((one) => `Subject${one}`);
  const property = fc.asyncProperty(message, async (text) => {
    const marked = withTrailers(text, ["Signed-off-by: A <a@a.test>"]);
    const { stdout } = await world.run(["git", "interpret-trailers", "--parse"], { stdin: marked });
    expect(stdout.split("\n")).toEqual(expect.arrayContaining(["Made-by: drover", "Signed-off-by: A <a@a.test>"]));
    expect(withTrailers(marked)).toBe(marked);
  });
  await fc.assert(property, runs(60));
});

test("a file of any name is found in the status, the tree and a conflict", async () => {
  const name = madeOf([...BREAKS, ..."a \t\n\"\\'*?:#-\x07\x7fя😀", "\\303", " -> "], 5, 1);
  const property = fc.asyncProperty(fc.uniqueArray(name, { minLength: 4, maxLength: 12 }), async (names) => {
    using world = new World();
    const repo = await world.repo("app", {});
    const clone = await openClone(repo.dir);
    const each = (text) => Object.fromEntries(names.map((one) => [one, text]));
    const place = { dir: repo.dir, gitDir: clone.commonDir, lfsDir: world.path("lfs") };
    const expectAll = (paths) => expect(paths.toSorted()).toEqual(names.toSorted());
    const changed = async () => (await readStatus(place, "all")).changes.map(pathOf);

    repo.write(each("ours\n"));
    expectAll(await changed());
    const ours = await repo.commit();
    const tree = new Tree(clone.git, ours);
    expectAll((await tree.at(names)).map(({ path }) => path));
    expectAll((await tree.changesSince(`${ours}^`)).added.map(({ path }) => path));
    await repo.git("reset", "-q", "--soft", "HEAD^");
    expectAll(await changed());

    const merged = await mergeTrees(clone, ours, await repo.commit(each("theirs\r\n")));
    expectAll(merged.conflicts.map(({ path }) => path));
    const blobs = await tree.smallBlobs(await new Tree(clone.git, merged.tree).files(), 1000);
    expect(new Set([...blobs.values()].map((blob) => hasMarkers(String(blob))))).toEqual(new Set([true]));
  });
  await fc.assert(property, { ...runs(6), endOnFailure: true });
});

test("the edits in a patch turn the old file into the new one, and its hunks cover them", async () => {
  using world = new World();
  const repo = await world.repo("app", { a: "" });
  const clone = await openClone(repo.dir);
  const line = oneOf(...pieces("a b · @@·-1·+1·@@ --·a ++·b \\·No·newline"), "", "a\r", "a\r@@ -9 +9 @@", "a\u2028+b");
  let [from, before] = [await repo.git("rev-parse", "HEAD"), []];
  const property = fc.asyncProperty(fc.array(line, { maxLength: 20, size: "max" }), async (after) => {
    const to = await repo.commit({ a: after.map((one) => `${one}\n`).join("") });
    const patch = await patchText(clone, from, to, ["-U0"]);
    const edits = editsOf(patch);
    for (const { start, end, removed, added } of edits.toReversed())
      expect(before.splice(start - 1, end - start, ...added)).toEqual(removed);
    expect(before).toEqual(after);
    const shown = hunksOf(patch).map(({ first, last }) => after.slice(first - 1, Math.max(last, 0)));
    expect(shown).toEqual(edits.map(({ added }) => added));
    from = to;
  });
  await fc.assert(property, { ...runs(25), endOnFailure: true });
});

test("git reads in a check's copy of its settings what it reads in the user's", async () => {
  using world = new World();
  const signs = pieces(`a · . " \\ # ; = [ ] é`);
  const property = fc.asyncProperty(
    madeOf(signs, 5),
    madeOf([...signs, "\n", "\t", ...BREAKS], 6),
    async (url, value) => {
      await world.run(["git", "config", "--global", `url.${url}.insteadOf`, value]);
      copySettings(world.path("scratch"), world.env);
      const listed = async (HOME) =>
        (await world.run(["git", "config", "--global", "-z", "--get-regexp", "^url"], { env: { HOME } })).stdout;
      const own = await listed(world.home);
      expect(own).toContain(`url.${url}.insteadof\n`);
      expect(await listed(scratchFolders(world.path("scratch")).home)).toBe(own);
    },
  );
  await fc.assert(property, { ...runs(20), endOnFailure: true });
});

test("a dropped assertion is seen among any strings and comments, with either line ending", () => {
  const inside = madeOf(pieces("a · // /* # ` ( expect(a) \\\\"), 4);
  const line = fc
    .tuple(oneOf('a("%");', "a('%');", "a(); // %", "/* % */", ""), inside)
    .map(([form, text]) => ` ${form.replace("%", text)}`);
  const context = fc.array(line, { maxLength: 3 });
  const property = fc.property(context, context, oneOf("\n", "\r\n"), (before, after, ending) => {
    const judge = (...changed) => {
      const patch = `diff --git\n@@ -1 +1 @@\n${[...before, ...changed, ...after].join(ending)}`;
      const file = { path: "a.test.js", oldPath: "a.test.js", status: "modified", mode: "100644", oldMode: "100644" };
      return weakenedTests([{ ...file, patch, binary: false }]);
    };
    expect(judge("-expect(b).toBe(1);")).toHaveLength(1);
    expect(judge("-expect(b).toBe(1);", "+// expect(b).toBe(1);")).toHaveLength(1);
    expect(judge("+expect(b).toBe(1);")).toEqual([]);
  });
  fc.assert(property, runs(300));
});
