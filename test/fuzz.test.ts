import { expect, test } from "bun:test";
import fc from "fast-check";
import { marked } from "marked";
import { findObjects } from "../src/agent/answer.ts";
import { checkGuards } from "../src/change/guards/guards.ts";
import { inert } from "../src/forge/markdown.ts";
import { parseNetworkUrl, withoutCredentials } from "../src/forge/remote-url.ts";
import { openClone } from "../src/git/clone.ts";
import { linesOf, readDiff } from "../src/git/diff.ts";
import { excerptOf } from "../src/repair/failures/excerpt.ts";
import { signatureOf } from "../src/repair/failures/signature.ts";
import { splitIntoParts } from "../src/review/parts.ts";
import { testEvidence } from "../src/review/test-evidence.ts";
import { runs, soup } from "./support/fuzz.ts";
import { World } from "./support/world.ts";

test("inert text renders as no link, image, tag, mention or marker", () => {
  const text = soup(
    "`",
    "``",
    "```",
    "\\",
    "[",
    "]",
    "(",
    ")",
    "!",
    "<",
    ">",
    "<!-- drover:review -->",
    "<img src=x>",
    "@someone",
    "http://a.test",
    "www.a.test",
    "a@b.test",
    "&#64;",
    "    ",
    "- ",
  );
  const property = fc.property(text, (given) => {
    expect(marked.parse(inert(given))).not.toMatch(/<(a|img|!--)[ >]|@someone/);
    expect(inert(given)).not.toContain("<!--");
  });
  fc.assert(property, runs(3000));
});

test("no remote URL keeps its password, or makes the parser throw", () => {
  const rest = soup("host.test", ":", "/", "22", "acme", ".git", "@", "[::1]", "%", "?", "#");
  const property = fc.property(
    fc.constantFrom("https", "http", "ssh"),
    fc.stringMatching(/^[\w%:!@.-]{0,6}$/),
    rest,
    (scheme, tail, path) => {
      expect(withoutCredentials(`${scheme}://me:hunter2${tail}@host.test/${path}`)).not.toContain("hunter2");
      expect(parseNetworkUrl(path)?.segments ?? []).toBeArray();
    },
  );
  fc.assert(property, runs(2000));
});

test("an answer is found after any chatter that opens no object, and no output makes the search throw", () => {
  const property = fc.property(
    soup("{", "}", '"', "\\", ":", "[", '{"a":1}', "```json"),
    fc.jsonValue(),
    (noise, value) => {
      expect(findObjects(noise).objects).toBeArray();
      const answer = JSON.stringify({ value });
      expect(findObjects(`${noise.replaceAll("{", "")}\n${answer}\nDone.`).objects).toEqual([JSON.parse(answer)]);
    },
  );
  fc.assert(property, runs(1500));
});

test("any log gives a bounded excerpt and a signature, and a failing summary is never evidence", () => {
  const log = soup(
    "##[error]",
    "##[group]",
    "##[endgroup]",
    "2027-01-01T00:00:00.0000000Z ",
    "\x1b[31m",
    "FAIL",
    "Error: ",
    "3 passed",
    " in 1s",
    "ok ",
    "x".repeat(5000),
  );
  const property = fc.property(log, (text) => {
    expect(excerptOf(text).length).toBeLessThan(13_000);
    expect(signatureOf("test", excerptOf(text)).id).toMatch(/^\w+$/);
    expect(testEvidence(`1 failed, 2 passed in 1s\n${text}`).failed).toBeGreaterThan(0);
  });
  fc.assert(property, runs(500));
});

test("a diff is split into the right files whatever their names and content", async () => {
  using world = new World();
  const repo = await world.repo("app", { "keep.txt": "" });
  const clone = await openClone(repo.dir);
  const name = fc.constantFrom("a b", "-x", "é", 'q"uote', "new\nline", "t\tab", "diff --git a", "d/e.test.js");
  const content = soup(
    "diff --git a/x b/x",
    "@@ -1 +1 @@",
    "+++ b/x",
    "--- a/x",
    "\\ No newline",
    "Binary files a and b differ",
    "<<<<<<< ",
    "test(",
  ).map((text) => text.replaceAll("\0", ""));
  const property = fc.asyncProperty(
    fc.dictionary(name, fc.option(content, { nil: null }), { minKeys: 1 }),
    async (files) => {
      const from = await repo.git("rev-parse", "HEAD");
      const diff = await readDiff(clone, from, await repo.commit(files));
      for (const { path, status, patch } of diff) {
        expect(status === "deleted").toBe(files[path] === null);
        if (status === "added") expect(linesOf(patch, "+").join("\n")).toBe(files[path].replace(/\n$/, ""));
      }
      expect(splitIntoParts(diff).flatMap(({ paths }) => paths)).toEqual(diff.map(({ path }) => path));
      expect(
        await checkGuards(diff, { protectedPaths: [], configFiles: [], secrets: [], mostLines: 1000, mostFiles: 100 }),
      ).toBeArray();
    },
  );
  await fc.assert(property, { ...runs(60), endOnFailure: true });
});
