import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { addGitSettings, passes, runScript, scriptConfig, shell, snapshot } from "./support/checkouts.ts";
import { projectRoot, World, writeFiles } from "./support/world.ts";

const FILES = { ...scriptConfig(), "a.txt": "one\n", "src/b.txt": "two\n", "run.sh": "#!/bin/sh\n" };

test("uncommitted, staged and ignored files are not part of the checkout", async () => {
  using world = new World();
  const repo = await world.repo("app", { ...FILES, ".gitignore": "ignored\n" });
  const committed = snapshot(repo.dir);
  repo.write({ "a.txt": "staged\n" });
  await repo.git("add", "a.txt");
  repo.write({ "src/b.txt": null, untracked: "x", ignored: "x", "drover.config.ts": "broken(" });
  expect(snapshot(await passes(repo))).toEqual(committed);
});

test("the user's git settings, hooks and attributes do not shape the checkout", async () => {
  using world = new World();
  const repo = await world.repo("app", FILES);
  const committed = snapshot(repo.dir);
  const hook = '#!/bin/sh\ntouch "$HOME/hook-ran"\nexit 1\n';
  await repo.git("sparse-checkout", "set", "elsewhere");
  writeFiles(world.home, { "hooks/post-checkout": hook, ".config/git/attributes": "* filter=shout\n" });
  repo.write({ ".git/hooks/post-checkout": hook, ".git/info/attributes": "* text eol=crlf\n" });
  addGitSettings(world, `[core]\nautocrlf = true\nfileMode = false\nhooksPath = ${world.home}/hooks`);
  addGitSettings(world, '[filter "shout"]\nsmudge = tr a-z A-Z\nclean = tr a-z A-Z');
  const env = { GIT_CONFIG_PARAMETERS: "'core.autocrlf=true'" };
  expect(snapshot(await passes(repo, "touch a.txt; git diff --exit-code", { env }))).toEqual(committed);
  expect(existsSync(join(world.home, "hook-ran"))).toBe(false);
});

test("a replace ref cannot stand in for a failing commit", async () => {
  using world = new World();
  const repo = await world.repo("app", FILES);
  const good = await repo.git("rev-parse", "HEAD");
  const bad = await repo.commit({ "a.txt": "bad\n" });
  await repo.git("replace", bad, good);
  await repo.git("replace", `${bad}:src/b.txt`, `${good}:a.txt`);
  const run = await runScript(repo, "grep one a.txt src/b.txt");
  expect(run.json).toMatchObject({ sha: bad, state: "failure" });
});

test("the user's ignored .env and bunfig.toml reach neither the config nor the checks", async () => {
  using world = new World();
  const repo = await world.repo("app", {
    ".gitignore": ".env*\nbunfig.toml\npreload.ts\n",
    "drover.config.ts": `export default {
      context: process.env.LEAK ?? "clean",
      checks: [{ name: "Env", run: ["sh", "-c", 'test -z "$LEAK"'] }],
    };`,
  });
  repo.write({
    ".env": "LEAK=env\n",
    ".env.local": "LEAK=local\n",
    "bunfig.toml": 'preload = ["./preload.ts"]\n',
    "preload.ts": 'process.env.LEAK = "preload";',
  });
  expect((await repo.drover(["check", "--json"])).json).toMatchObject({ state: "success", context: "clean" });
});

test.each([[[]], [["helper.ts"]]])(
  "a config cannot import a file that an earlier run left (keep: %j)",
  async (keep) => {
    using world = new World();
    const repo = await world.repo("app", scriptConfig({ worktree: { keep } }));
    await passes(repo, `echo 'export const run = ["true"]' > helper.ts`);
    await repo.commit({
      "drover.config.ts": 'import { run } from "./helper.ts"; export default { checks: [{ name: "A", run }] };',
    });
    const run = await runScript(repo);
    expect(run.code).toBe(1);
    expect(run.json.problem).toContain("helper.ts");
  },
);

test.each([
  ["edits", "echo eno > a.txt", "a.txt"],
  ["deletes", "rm src/b.txt", "src/b.txt"],
  ["changes the mode of", "chmod -x run.sh", "run.sh"],
  ["edits and backdates", "cp -p a.txt old; echo eno > a.txt; touch -r old a.txt", "a.txt"],
  ["edits and commits", "echo more >> a.txt; git commit -qam hidden", "a.txt"],
  ["edits and hides", "git update-index --skip-worktree a.txt; echo more >> a.txt", "a.txt"],
  ["puts a link in the path of", "mv src moved; ln -s moved src", "src/b.txt"],
  ["changes the line endings of", "printf 'one\\r\\n' > a.txt; echo '* text' > .gitattributes", "a.txt"],
])("a check that %s a tracked file fails, and the next run is whole", async (_what, script, path) => {
  using world = new World();
  const repo = await world.repo("app", FILES);
  const run = await runScript(repo, script);
  expect(run.code, run.output).toBe(1);
  expect(run.json.checks[0].reason).toBe(`it changed tracked files: ${path}`);
  expect(snapshot(await passes(repo))).toEqual(snapshot(repo.dir));
});

test("no later check runs on edited content, even with --keep-going", async () => {
  using world = new World();
  const checks = [
    { name: "Format", run: ["sh", "-c", "echo fixed > a.txt"] },
    { name: "Lint", run: ["grep", "fixed", "a.txt"] },
  ];
  const repo = await world.repo("app", { ...FILES, ...scriptConfig({ checks }) });
  const run = await runScript(repo, "", { args: ["--keep-going"] });
  expect(run.json.checks.map(({ outcome }) => outcome)).toEqual(["failed", "cancelled"]);
});

test("a check may rewrite files unchanged, also one committed against its attributes", async () => {
  using world = new World();
  const repo = await world.repo("app", { ...FILES, "dos file.txt": "a\r\n" });
  repo.write({ ".gitattributes": "*.txt text\n*.sh eol=crlf\n" });
  await repo.git("add", ".gitattributes");
  await repo.git("commit", "-qm", "Add attributes");
  await passes(repo, 'for f in *.txt run.sh; do cp "$f" copy; mv copy "$f"; done');
});

test("a check's git sees the history, tags and remote branches, but no password", async () => {
  using world = new World();
  const origin = await world.repo("origin", FILES);
  await origin.git("tag", "-am", "First", "v1");
  const repo = await world.clone(origin.dir, "app");
  await repo.git("remote", "add", "mirror", "http://me:s3cret@127.0.0.1:1/acme/app.git");
  const sha = await repo.commit({ "a.txt": "new\n" });
  await passes(
    repo,
    `test "$(git rev-parse HEAD)" = ${sha}
     git describe --dirty | grep -x 'v1-1-g[0-9a-f]*'
     test "$(git diff --name-only origin/main)" = a.txt
     test -z "$(git status --porcelain)"
     if grep -r s3cret .git; then exit 1; fi`,
  );
});

const MEDDLE = `git tag made; git branch made; git config user.name Other; git commit -q --allow-empty -m More
  git gc -q --prune=now; git init -q "$HOME/other"; git -C "$HOME/other" commit -q --allow-empty -m Other`;

test("from a linked worktree and a subfolder, one checkout is shared and the user's repository is unchanged", async () => {
  using world = new World();
  const repo = await world.repo("app", FILES);
  await repo.git("worktree", "add", "-q", world.path("linked"));
  await repo.git("worktree", "add", "-q", world.path("unplugged"));
  writeFiles(world.root, { unplugged: null });
  const before = snapshot(repo.dir, []);
  const first = await passes(repo, MEDDLE, { cwd: join(repo.dir, "src") });
  expect(await passes(repo, MEDDLE, { cwd: world.path("linked/src") })).toBe(first);
  expect(snapshot(repo.dir, [])).toEqual(before);
});

test.each(["app", "linked"])("inside a git hook of %s, the user's repository is unchanged", async (folder) => {
  using world = new World();
  const repo = await world.repo("app", FILES);
  await repo.git("worktree", "add", "-q", world.path("linked"));
  repo.write({
    ".git/hooks/pre-commit": `#!/bin/sh
      cp -R "${repo.dir}" "$HOME/before"
      "${projectRoot}/bin/drover" check || exit
      cp -R "${repo.dir}" "$HOME/after"`,
  });
  writeFiles(world.path(folder), { "a.txt": "uncommitted\n" });
  const env = { SCRIPT: `grep one a.txt; ${MEDDLE}` };
  const commit = await world.run(["git", "commit", "-am", "Edit"], { cwd: world.path(folder), env });
  expect(commit.code, commit.output).toBe(0);
  expect(snapshot(join(world.home, "after"), [])).toEqual(snapshot(join(world.home, "before"), []));
});

test("spaces, accents and glob characters work in every path, and LOCAL_CHECK_CACHE_DIR moves the checkout", async () => {
  using world = new World();
  const repo = await world.repo("mon dépôt: [1]", { ...FILES, "é è/[a]*.txt": "x", ":(top)/-n": "y", 'q"\n/z': "z" });
  const env = { LOCAL_CHECK_CACHE_DIR: world.path("mes caches é"), XDG_STATE_HOME: world.path("état x") };
  await passes(repo, `touch 'é è/a b' ':(top)/*' ./-rf ; cd q*; touch stray`, { env });
  const worktree = await passes(repo, "git log", { env });
  expect(worktree).toStartWith(`${env.LOCAL_CHECK_CACHE_DIR}/`);
  expect(snapshot(worktree)).toEqual(snapshot(repo.dir));
  expect(existsSync(join(world.env.XDG_CACHE_HOME, "drover"))).toBe(false);
});

test("a passing and a failing commit at the same moment never see each other's files", async () => {
  using world = new World();
  const repo = await world.repo("app", { ...FILES, name: "good" });
  await repo.commit({ name: "bad" });
  const script = `touch "$HOME/$ME" "made-by-$ME"
    until [ -e "$HOME/good" ] && [ -e "$HOME/bad" ]; do sleep 0.02; done
    echo $(cat name) made-by-* > "$HOME/$ME"; grep good name`;
  const [good, bad] = await Promise.all([
    runScript(repo, script, { args: ["HEAD~1"], env: { ME: "good" } }),
    runScript(repo, script, { env: { ME: "bad" } }),
  ]);
  expect([good.json.state, bad.json.state]).toEqual(["success", "failure"]);
  for (const me of ["good", "bad"]) expect(readFileSync(join(world.home, me), "utf8")).toBe(`${me} made-by-${me}\n`);
});

test("worktree.keep holds for as long as the config lists it, and --clean overrides it", async () => {
  using world = new World();
  const keeping = scriptConfig({ worktree: { keep: ["build", "/out/*.o", "!/out/no.o"] } });
  const litter = "mkdir -p build src/build out; touch build/x src/build/x out/a.o out/no.o out/a.c stray";
  const untracked = (worktree) => Object.keys(snapshot(worktree)).filter((path) => !(path in snapshot(repo.dir)));
  const repo = await world.repo("app", FILES);
  await passes(repo, litter);
  await repo.commit(keeping);
  await passes(repo, litter);
  expect(untracked(await passes(repo)).sort()).toEqual([
    "build",
    "build/x",
    "out",
    "out/a.o",
    "src/build",
    "src/build/x",
  ]);
  expect(untracked(await passes(repo, "", { args: ["--clean"] }))).toEqual([]);
  await passes(repo, litter);
  await repo.commit(scriptConfig());
  expect(untracked(await passes(repo))).toEqual([]);
});

test("kept files outlive a last commit that was amended and pruned", async () => {
  using world = new World();
  const repo = await world.repo("app", { ...FILES, ...scriptConfig({ worktree: { keep: ["build"] } }) });
  await passes(repo, "touch build");
  await shell(world, repo.dir, "git commit -q --amend -m New; git reflog expire --expire=now --all; git prune");
  await passes(repo, "test -e build");
});

test("files are written again when .gitattributes comes, changes and goes", async () => {
  using world = new World();
  const repo = await world.repo("app", FILES);
  for (const [attributes, text] of [
    [null, "two\n"],
    ["*.txt eol=crlf\n", "two\r\n"],
    ["*.txt eol=lf\n", "two\n"],
    ["*.txt eol=crlf\n", "two\r\n"],
    [null, "two\n"],
  ]) {
    await repo.commit({ "src/.gitattributes": attributes });
    expect(readFileSync(join(await passes(repo), "src/b.txt"), "utf8")).toBe(text);
  }
});
