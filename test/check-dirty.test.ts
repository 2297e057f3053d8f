import { expect, test } from "bun:test";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { shell, snapshot } from "./support/checkouts.ts";
import { outcomes, sh, tomlOf, tracing } from "./support/checks.ts";
import { hostRepo } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { Repo, World } from "./support/world.ts";

const TELLS_TREE = tomlOf([{ name: "Tree", run: sh('git rev-parse "HEAD^{tree}" >>"$TRACE"') }]);
const FILES = { ...TELLS_TREE, a: "a\n", b: "b\n", "dir/c": "c\n", "other/d": "d\n", ".gitignore": "ignored\n" };
const valueCheck = (more = {}) => ({ name: "Value", run: ["grep", "-qx", "good", "value"], ...more });

const CONFLICT = `git checkout -qb side; echo side >a; echo new >from-side; git rm -q b; git add -A; git commit -qm side
  git checkout -q main; echo main >a; echo main >b; git commit -qam main`;

const STATES = {
  "nothing uncommitted": "touch a; echo x >ignored",
  "staged, unstaged, deleted, renamed and untracked files": `echo 1 >a; git add a; echo 2 >a; echo 3 >staged; git add staged
    git mv b renamed; rm dir/c; mkdir -p new/deep; echo 4 >new/deep/e; echo x >ignored; git rm -q --cached other/d`,
  "a staged edit that was undone, and a staged file that was deleted":
    "echo 1 >a; echo 2 >e; git add a e; echo a >a; rm e; echo x >ignored; git add -f ignored",
  "modes, links, and files that became folders":
    "chmod +x a; ln -s nowhere link; rm b; mkdir b; echo 1 >b/e; rm -r dir other; ln -s b dir; echo 2 >other",
  "modes that git is told to overlook": "git config core.fileMode false; chmod +x a; echo 1 >a",
  "odd names": `for name in 'sp ace' '"quoted"' 'é' '-dash' ':(top)x' '*' "$(printf 'new\\nline')" "$(printf 'latin\\351')" 'end '
    do echo 1 >"./$name"; done; git add 'sp ace' é; echo 2 >'sp ace'`,
  "intent to add": "echo 1 >e; echo 2 >f; git add -N e f; rm f",
  "assume-unchanged and skip-worktree":
    "git update-index --assume-unchanged a; git update-index --skip-worktree b; echo 1 >a; rm b; echo 2 >dir/c",
  "a sparse checkout": "git sparse-checkout set --cone --sparse-index dir; echo 1 >dir/c; echo 2 >dir/e",
  "a split index": "git config core.splitIndex true; git update-index --split-index; echo 1 >a; echo 2 >e",
  "a racily clean file": `git config core.trustctime false; touch -t 202001010000 a; git update-index --refresh
    echo z >a; touch -t 202001010000 a .git/index`,
  "a merge with conflicts": `${CONFLICT}; ! git merge side`,
  "a rebase with conflicts, one resolved": `${CONFLICT}; ! git rebase side; echo resolved >a; rm b`,
  "an unborn branch": "git checkout -q --orphan fresh; git rm -q --cached a",
  "a nested repository": "git init -q nested; cd nested; echo 1 >e; git add e; git commit -qm e; echo 2 >e",
  "a filter": `git config filter.upper.clean 'tr a-z A-Z'; echo 'a filter=upper' >.gitattributes; echo word >a`,
  "CRLF settings": `printf 'old\\r\\n' >b; git commit -qam crlf; git config core.autocrlf true; git config core.safecrlf warn
    printf 'one\\r\\n' >a; printf 'old\\r\\nmore\\r\\n' >b; printf 'two\\r\\n' >e`,
  "global and local ignore files": `mkdir -p ~/.config/git .git/info; echo global >~/.config/git/ignore
    echo local >.git/info/exclude; git config status.showUntrackedFiles no; touch global local e`,
  "a file that is too large to hold": "head -c 40000000 /dev/zero >large",
};

test.each(Object.entries(STATES))("%s: it checks what git would commit, and changes nothing", async (_, script) => {
  using world = new World();
  const trace = tracing(world);
  const repo = await world.repo("app", FILES);
  await shell(world, repo.dir, script);
  const before = snapshot(repo.dir, ["large"]);
  const run = await repo.drover(["check", "--dirty", "--json"]);
  expect(run.json).toMatchObject({ state: "success", dirty: true, posted: false });
  expect(snapshot(repo.dir, ["large"])).toEqual(before);
  await repo.git("add", "--all");
  expect(trace.take()).toEqual([await repo.git("write-tree")]);
});

test("committing the same work reuses its passes, and other work does not", async () => {
  using world = new World();
  const repo = await world.repo("app", { value: "bad\n", "src/a": "" });
  // The config is uncommitted too.
  const checks = [valueCheck({ inputs: ["value"] }), { name: "Auto", run: ["true"], inputs: "auto" }];
  repo.write({ ...tomlOf([...checks, { name: "Always", run: ["true"], needs: [] }]), value: "good\n" });
  const run = await repo.drover(["check", "--dirty"], { cwd: join(repo.dir, "src") });
  expect(run.output).toContain("Validating the working tree: 3 checks");
  expect(run.output).toMatch(
    /^The working tree: success · 3 passed.*\nNothing was posted, because only a commit gets a status\.\n$/m,
  );
  await repo.commit();
  expect(outcomes(await repo.drover(["check", "--json"]))).toEqual({
    Value: "reused",
    Auto: "reused",
    Always: "passed",
  });
  await repo.commit({ value: "worse\n" });
  repo.write({ value: "good\n" });
  expect((await repo.drover(["check", "--dirty"])).code).toBe(0);
  expect((await repo.drover(["check"])).code).toBe(1);
});

test("the checkout moves between uncommitted work and commits by their difference", async () => {
  using world = new World();
  const trace = tracing(world);
  const repo = await world.repo("app", {
    ...tomlOf([{ name: "Time", run: sh('stat -c %y a >>"$TRACE" || stat -f %Fm a >>"$TRACE"') }]),
    a: "",
  });
  for (const flags of [["--dirty"], [], ["--dirty"]]) {
    repo.write({ b: `${Math.random()}` });
    expect((await repo.drover(["check", ...flags])).code).toBe(0);
  }
  expect(new Set(trace.take()).size).toBe(1);
});

test.each([
  ["--dirty", { value: "good\n" }],
  ["--dirty", {}],
  ["--only=Other", {}],
])("%s gives no commit a result, now or later (%j)", async (flag, edits) => {
  using world = new World();
  const repo = await world.repo("app", { ...tomlOf([{ name: "Other", run: ["true"] }, valueCheck()]), value: "bad\n" });
  using hosted = await hostRepo("github", world, repo);
  const sha = await repo.git("rev-parse", "HEAD");
  await repo.git("push", "-q", "origin", "main");
  repo.write(edits);
  const { json } = await repo.drover(["check", flag, "--json"]);
  expect(json).toMatchObject({ posted: false, state: json.sha === sha && json.dirty ? "failure" : "success" });
  expect((await repo.drover(["post", sha, "--wait", "0"])).stderr).toContain("has no result to post");
  expect((await repo.drover(["--json"])).json.check).toBeNull();
  const stdin = `refs/heads/main ${sha} refs/heads/other ${"0".repeat(40)}\n`;
  expect(
    (await repo.drover(["hook", "pre-push", "origin", await repo.git("remote", "get-url", "origin")], { stdin }))
      .output,
  ).toContain("drover check");
  await repo.commit({ value: "good\n" });
  await repo.git("push", "-q", "origin", "main");
  expect((await repo.drover(["check", "--json"])).json.posted).toBe(true);
  expect(await hosted.statuses(sha)).toEqual([]);
  if (json.sha !== sha) expect((await repo.drover(["check", json.sha])).stderr).toContain("is not a commit");
});

test("it sets off no hook, and works while git holds the index", async () => {
  using world = new World();
  const trace = tracing(world);
  const repo = await world.repo("app", { ...tomlOf([valueCheck()]), value: "bad\n" });
  const hooks = ["post-index-change", "reference-transaction", "pre-auto-gc", "post-commit", "monitor"];
  repo.write(Object.fromEntries(hooks.map((name) => [`.git/hooks/${name}`, `#!/bin/sh\necho ${name} >>"$TRACE"\n`])));
  await repo.git("config", "core.fsmonitor", ".git/hooks/monitor");
  repo.write({ value: "good\n", ".git/index.lock": "" });
  const env = { GIT_DIR: ".git", GIT_INDEX_FILE: ".git/index.lock" };
  expect((await repo.drover(["check", "--dirty"], { env })).code).toBe(0);
  expect(trace.take()).toEqual([]);
});

test("linked worktrees are checked at once, each as it is", async () => {
  using world = new World();
  const repo = await world.repo("app", { ...tomlOf([valueCheck()]), value: "old\n" });
  const linked = new Repo(world, world.path("linked"));
  await repo.git("worktree", "add", "-q", linked.dir);
  repo.write({ value: "bad\n" });
  linked.write({ value: "good\n" });
  const runs = await Promise.all([repo, linked].map((each) => each.drover(["check", "--dirty"])));
  expect(runs.map(({ code }) => code)).toEqual([1, 0]);
});

test("a submodule is checked with its own uncommitted work, and a repository with no commit is left out", async () => {
  using world = new World();
  const library = await world.repo("library", { value: "old\n" });
  const script = 'test "$(cat lib/value lib/new)" = "$(printf "good\\nnew")" && test ! -e empty';
  const repo = await world.repo("app", tomlOf([{ name: "Library", run: sh(script) }]));
  await repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.dir, "lib");
  await repo.commit();
  await repo.git("init", "-q", "empty");
  repo.write({ "lib/value": "good\n", "lib/new": "new\n", "empty/a": "" });
  const before = snapshot(repo.dir, []);
  expect((await repo.drover(["check", "--dirty", "--json"])).json).toMatchObject({ state: "success" });
  expect(snapshot(repo.dir, [])).toEqual(before);
  expect((await repo.drover(["check", "--json"])).json).toMatchObject({ state: "failure" });
});

testWith("git-lfs")("LFS files have their content, and the user's store gets none", async () => {
  using world = new World();
  const script = 'test "$(cat same.bin edited.bin new.bin | tr -d "\\n")" = 123';
  const repo = await world.repo("app");
  await repo.git("lfs", "install", "--skip-repo");
  const config = tomlOf([{ name: "Art", run: sh(script), inputs: ["*.bin"] }]);
  await repo.commit({
    ...config,
    ".gitattributes": "*.bin filter=lfs -text\n",
    "same.bin": "1\n",
    "edited.bin": "0\n",
  });
  repo.write({ "edited.bin": "2\n", "new.bin": "3\n", ".git/hooks": null });
  const before = snapshot(repo.dir, []);
  expect(outcomes(await repo.drover(["check", "--dirty", "--json"]))).toEqual({ Art: "passed" });
  expect(outcomes(await repo.drover(["check", "--json"]))).toEqual({ Art: "failed" });
  expect(snapshot(repo.dir, [])).toEqual(before);
  await repo.commit();
  expect(outcomes(await repo.drover(["check", "--json"]))).toEqual({ Art: "reused" });
});

test("a merge in a sparse, partial clone has the files that were never fetched", async () => {
  using world = new World();
  const origin = await world.repo("origin", {
    ...tomlOf([{ name: "Far", run: sh("grep -q new far/a") }]),
    "far/a": "old",
  });
  await shell(
    world,
    origin.dir,
    "git config uploadpack.allowFilter true; git checkout -qb side; echo new >far/a; git commit -qam new",
  );
  const repo = await world.clone(`file://${origin.dir}`, "clone", "--filter=blob:none", "--sparse", "-b", "main");
  await repo.git("merge", "-q", "--no-stat", "--no-ff", "--no-commit", "origin/side");
  expect((await repo.drover(["check", "--dirty", "--json"])).json).toMatchObject({ state: "success" });
});

test("a new SHA-256 repository is checked before its first commit, and again after the cache is deleted", async () => {
  using world = new World();
  const repo = new Repo(world, world.path("app"));
  await world.run(["git", "init", "-q", "--object-format=sha256", repo.dir]);
  repo.write({ ...tomlOf([valueCheck()]), value: "good\n" });
  expect((await repo.drover(["check", "--dirty"])).code).toBe(0);
  const checkouts = join(world.env.XDG_CACHE_HOME, "drover/checkouts");
  rmSync(
    join(
      checkouts,
      readdirSync(checkouts).find((name) => name.endsWith("-dirty")),
    ),
    { recursive: true },
  );
  await repo.commit({ more: "" });
  expect((await repo.drover(["check"])).code).toBe(0);
});

test("it takes no commit and needs a working tree, and a dry run reads the uncommitted config", async () => {
  using world = new World();
  const repo = await world.repo("app", { value: "good\n" });
  repo.write(tomlOf([valueCheck()]));
  expect(await repo.drover(["check", "--dirty", "main"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("takes no commit"),
  });
  const bare = await world.clone(repo.dir, "bare", "--bare");
  expect(await bare.drover(["check", "--dirty"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no working tree"),
  });
  const { output } = await repo.drover(["check", "--dirty", "--dry-run"]);
  expect(output).toBe("Would validate the working tree with:\n  Value\nWould post nothing.\n");
});

test("--clean also empties what is kept of uncommitted work", async () => {
  using world = new World();
  const repo = await world.repo("app", { ...tomlOf([valueCheck()]), value: "bad\n" });
  repo.write({ value: "good\n" });
  await repo.drover(["check", "--dirty"]);
  const damage = "for file in */0/records/objects/??/*; do rm -f $file; echo torn >$file; done";
  await shell(world, join(world.env.XDG_CACHE_HOME, "drover/checkouts"), damage);
  expect((await repo.drover(["check", "--dirty", "--clean"])).code).toBe(0);
});
