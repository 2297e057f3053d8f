import { expect, test } from "bun:test";
import fc from "fast-check";
import { passes, scriptConfig, settle, shell, snapshot } from "./support/checkouts.ts";
import { World } from "./support/world.ts";

const FILES = {
  ...scriptConfig(),
  ".gitignore": "*.log\n",
  "top.txt": "top\n",
  "run.sh": "#!/bin/sh\n",
  "a/deep/one.txt": "one\n",
  "b/deep/two.txt": "two\n",
};

/** What may happen to a cached checkout between two runs. */
const LITTER = {
  "untracked and ignored files": "touch a/deep/new a/deep/new.log; mkdir -p b/deep/empty/folder",
  "hundreds of untracked files": "cd a/deep; touch $(seq 300)",
  "edits hidden from git": `git update-index --skip-worktree top.txt; git update-index --assume-unchanged run.sh
    echo pot > top.txt; echo >> run.sh`,
  "a backdated edit": "cp -p top.txt old; echo pot > top.txt; touch -r old top.txt; rm old",
  "changed modes": "chmod +x top.txt; chmod -x run.sh",
  "files and folders in each other's place": "rm -r top.txt a/deep; mkdir top.txt; touch top.txt/x a/deep",
  "folders that traded names": "mv a c; mv b a; mv c b",
  "a folder moved away and linked to": 'mv a "$HOME/moved-$$"; ln -s "$HOME/moved-$$" a',
  "a folder moved aside and linked to": "mv a/deep a/moved; ln -s moved a/deep",
  "nested repositories": "git init -q a/deep; git init -q b/deep/inner",
  "read-only folders": "mkdir -p a/go/mod; touch a/go/mod/x b/deep/x; chmod -R a-w a/go; chmod a-w b/deep",
  "a named pipe": "mkfifo a/deep/pipe",
  "untracked attributes": "echo '* eol=crlf' > a/.gitattributes; rm a/deep/one.txt",
  "stale locks": "touch .git/index.lock ../records/repo/.git/index.lock ../records/repo/.git/HEAD.lock",
  "a torn index": "echo torn > ../records/repo/.git/index",
  "untracked attributes after an interrupted run": "echo '* eol=crlf' > .gitattributes; rm ../records/layout.json",
  "a missing .git": "rm -rf .git",
  "a missing checkout": 'rm -rf "$PWD"',
};

// Folders that have been still for two seconds take a shortcut, so each kind of litter is tried both ways.
test.concurrent.each(Object.entries(LITTER))("the next run undoes %s", async (_what, script) => {
  using world = new World();
  const repo = await world.repo("app", FILES);
  const committed = snapshot(repo.dir);
  await shell(world, await passes(repo), script);
  expect(snapshot(await passes(repo))).toEqual(committed);
  await shell(world, await settle(repo), script);
  await Bun.sleep(2100);
  expect(snapshot(await passes(repo))).toEqual(committed);
});

test.concurrent("a file that the commit drops goes from a folder that has been still", async () => {
  using world = new World();
  const repo = await world.repo("app", { ...FILES, "a/deep/gone.txt": "x" });
  await passes(repo);
  await settle(repo);
  await repo.commit({ "a/deep/gone.txt": null, b: null });
  expect(snapshot(await passes(repo))).toEqual(snapshot(repo.dir));
});

// The file systems of macOS refuse such names.
test.skipIf(process.platform !== "linux")("names that are not UTF-8 are checked out and cleaned", async () => {
  using world = new World();
  const repo = await world.repo("app", FILES);
  await shell(world, repo.dir, String.raw`d=$(printf 'd\351'); mkdir $d; touch $d/x $(printf 'a/f\351')`);
  await repo.commit();
  for (const litter of [String.raw`b/\377`, String.raw`d\351/stray`, String.raw`a/f\350`]) {
    await passes(repo, `touch $(printf '${litter}')`);
    expect(snapshot(await passes(repo))).toEqual(snapshot(repo.dir));
  }
});

test("after any commits and litter, the checkout equals the commit", async () => {
  const path = fc.array(fc.constantFrom("a", "b", "c d"), { minLength: 1, maxLength: 3 });
  const edit = fc
    .tuple(path, fc.constantFrom("echo 1 >", "echo 2 >", "ln -s ../a", "ln -s b", "cp /dev/null", "true"))
    .map(([parts, make]) => {
      const folders = parts.slice(0, -1).map((_, at) => `"${parts.slice(0, at + 1).join("/")}"`);
      const lead = folders.map((dir) => `if [ -L ${dir} ] || [ ! -d ${dir} ]; then rm -f ${dir}; mkdir ${dir}; fi`);
      return [...lead, `rm -rf "${parts.join("/")}"`, `${make} "${parts.join("/")}"`].join("\n");
    });
  const edits = fc.array(edit, { maxLength: 6, size: "max" }).map((lines) => lines.join("\n"));

  using world = new World();
  const repo = await world.repo("app", FILES);
  let worktree = await passes(repo);
  // One checkout lives through every round, so the rounds form one long sequence, which cannot be shrunk.
  const round = fc.asyncProperty(edits, edits, async (litter, change) => {
    await shell(world, worktree, litter);
    await shell(world, repo.dir, `${change}\ngit add -A; git commit -q --allow-empty -m Change; git clean -qfd`);
    worktree = await passes(repo);
    expect(snapshot(worktree)).toEqual(snapshot(repo.dir));
  });
  await fc.assert(round, { seed: 20240607, numRuns: 25, endOnFailure: true });
});
