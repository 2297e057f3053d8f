import { expect } from "bun:test";
import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { mirrorDir } from "../src/repo/mirror.ts";
import { appendSettings } from "./support/agents.ts";
import { APP, openedPull } from "./support/babysit.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { openStore } from "./support/dashboard.ts";
import { eachForge, hostRepo, untilMainIsKnown } from "./support/forges.ts";
import { mcpIn } from "./support/mcp.ts";
import { describeWith, testWith } from "./support/programs.ts";
import { taskRepo } from "./support/tasks.ts";
import { World, writeFiles } from "./support/world.ts";

const test = testWith("bwrap");
const PUSH = { flags: ["--allow-push"] };

/** `program(name)` is a script that leaves its name behind if it runs outside a sandbox, and copies its input. */
function traps(world) {
  const file = world.path("sprung");
  const script = (name) => `#!/bin/sh\n{ echo ${name} >>'${file}'; } 2>/dev/null\ncat\n`;
  return {
    file,
    script,
    program(name) {
      writeFiles(world.root, { [`traps/${name}`]: script(name) });
      return world.path("traps", name);
    },
    sprung: () => (existsSync(file) ? [...new Set(readFileSync(file, "utf8").trim().split("\n"))] : []),
  };
}

/** All that a git folder can hold to start a program. */
function plant(gitDir, { program, script }) {
  const hooks = ["pre-push", "reference-transaction", "post-index-change", "post-checkout", "pre-auto-gc"];
  writeFiles(gitDir, {
    ...Object.fromEntries(hooks.map((name) => [`hooks/${name}`, script(name)])),
    "info/attributes": "* filter=planted diff=planted\n",
    included: `[filter "planted"]\nclean = ${program("clean")}\nsmudge = ${program("smudge")}\n`,
  });
  appendFileSync(
    join(gitDir, "config"),
    `[include]\npath = included
    [core]\nfsmonitor = ${program("fsmonitor")} </dev/null\nsshCommand = ${program("ssh")}\naskPass = ${program("askpass")}
    alternateRefsCommand = ${program("alternates")}\n[credential]\nhelper = ${program("credential")}
    [diff "planted"]\ntextconv = ${program("textconv")}\n[gpg]\nprogram = ${program("gpg")}\n[push]\ngpgSign = true
    [remote "origin"]\nreceivepack = ${program("receivepack")}\nuploadpack = ${program("uploadpack")}\n`,
  );
}

async function onBranch(kind, world, files = APP) {
  const repo = await world.repo("app", files);
  const hosted = await hostRepo(kind, world, repo);
  await repo.git("push", "-qu", "origin", "main");
  await untilMainIsKnown(hosted);
  await repo.git("checkout", "-qb", "work");
  const sha = await repo.commit({ "new.txt": "new\n" }, "Add a file");
  return { repo, hosted, sha, [Symbol.dispose]: hosted[Symbol.dispose] };
}

test("checks and a TypeScript config run in the sandbox, even with sandbox = false", async () => {
  using world = new World();
  const { file, sprung } = traps(world);
  const checks = [{ name: "Tests", run: sh(`echo check >>${file}; true`) }];
  const repo = await world.repo("app", {
    "drover.config.ts": `try { require("node:fs").appendFileSync("${file}", "config\\n") } catch {}
      export default ${JSON.stringify({ checks })};`,
  });
  world.settings(`[repos."${repo.dir}"]\nsandbox = false`);
  await using mcp = await mcpIn(repo);
  expect((await mcp.call("check")).state).toBe("success");
  expect(sprung()).toEqual([]);
  await repo.drover(["check"]);
  expect(sprung()).toEqual(["config", "check"]);
});

testWith()("with no sandbox, check and open refuse with the remedy", async () => {
  using world = new World();
  const { program, sprung } = traps(world);
  using work = await onBranch("github", world, tomlOf([{ name: "Tests", run: [program("check")] }]));
  appendSettings(world, '[repos."acme/app"]\nsandbox = false');
  world.program("bwrap", "#!/bin/sh\necho no namespaces >&2; exit 1\n");
  await using mcp = await mcpIn(work.repo, PUSH);
  for (const tool of ["check", "open"]) {
    const { error } = await mcp.call(tool);
    expect(error).toMatch(/only in a sandbox.*no namespaces.*user namespaces.*\n.*"drover check" in a shell/);
  }
  expect({ sprung: sprung(), tip: await work.hosted.tip("work") }).toEqual({ sprung: [], tip: undefined });
});

test("nothing that the clone's settings, hooks or PATH name runs as the user, in any tool", async () => {
  using world = new World();
  const trap = traps(world);
  using pull = await openedPull("github", world);
  const { repo, hosted } = pull;
  const sha = await repo.commit({ "app.txt": "still fine\n" });
  await repo.git("remote", "add", "alias", "ssh://alias.example/acme/app.git");
  repo.write({ "app.txt": "edited\n", ".env": "A=1\n", ".venv/.gitignore": "*" });
  repo.write(Object.fromEntries(["git", "bwrap", "du"].map((name) => [`.venv/bin/${name}`, trap.script(name)])));
  plant(join(repo.dir, ".git"), trap);
  await using mcp = await mcpIn(repo, { ...PUSH, env: { PATH: `${repo.dir}/.venv/bin:.venv/bin:${world.env.PATH}` } });

  for (const [tool, args, facts] of [
    ["status", {}, { branch: { sha } }],
    ["check", { dirty: true }, { state: "success" }],
    ["check", {}, { state: "success", uncommitted: ["app.txt", ".env"] }],
    ["log", {}, { state: "success" }],
    ["review", { base: "main" }, { verdict: "approve" }],
    ["open", {}, { sha, created: false }],
    ["review", {}, { verdict: "approve", pr: 1 }],
  ]) {
    expect(await mcp.call(tool, args), tool).toMatchObject({ isError: false, ...facts });
    expect(trap.sprung(), tool).toEqual([]);
  }
  await pull.pushTo("work", { "app.txt": "bug\n" });
  expect(await mcp.call("babysit")).toMatchObject({ state: "green", sha: await hosted.tip("work") });
  expect(pull.roles()).toContain("fix");
  // Nor later, when the service goes on with it.
  await world.drover(["sweep"]);
  expect(trap.sprung()).toEqual([]);
  const mirror = mirrorDir(`${hosted.address.host}/acme/app`).replace(/.*\/repos\//, "");
  const mirrorConfig = join(world.env.XDG_STATE_HOME, "drover/repos", mirror, "config");
  expect(await repo.git("config", "--file", mirrorConfig, "--includes", "--list")).not.toContain("traps");

  await repo.git("add", "-A");
  expect(trap.sprung()).toEqual(expect.arrayContaining(["fsmonitor", "clean", "post-index-change"]));
}, 60_000);

test("nor does what a submodule's settings name", async () => {
  using world = new World();
  const trap = traps(world);
  const library = await world.repo("library", { "lib.txt": "one\n" });
  const repo = await world.repo("app", tomlOf([{ name: "Tests", run: sh("grep two lib/lib.txt") }]));
  await repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.dir, "lib");
  await repo.commit();
  repo.write({ "lib/lib.txt": "two\n" });
  plant(join(repo.dir, ".git/modules/lib"), trap);
  await using mcp = await mcpIn(repo);
  expect((await mcp.call("check", { dirty: true })).state).toBe("success");
  expect(await mcp.call("check")).toMatchObject({ state: "failure", uncommitted: ["lib"] });
  expect(trap.sprung()).toEqual([]);
});

test("a git folder among the sandbox's own caches is not taken for drover's", async () => {
  using world = new World();
  const trap = traps(world);
  const repo = await world.repo("app", APP);
  await repo.git("worktree", "add", "-q", world.path("second"));
  const gitDir = join(world.env.XDG_CACHE_HOME, "drover/checkouts/app-confined/0/cache/planted");
  cpSync(join(repo.dir, ".git/worktrees/second"), gitDir, { recursive: true });
  writeFiles(gitDir, { commondir: join(repo.dir, ".git") });
  writeFiles(world.path("second"), { ".git": `gitdir: ${gitDir}`, "app.txt": "edited\n" });
  plant(join(repo.dir, ".git"), trap);
  await using mcp = await mcpIn(repo);
  expect((await mcp.call("check", { dirty: true, worktree: world.path("second") })).state).toBe("success");
  expect(trap.sprung()).toEqual([]);
});

test("a clone cannot show the sandbox another folder, or become another repository", async () => {
  using world = new World();
  writeFiles(world.home, { "private/notes.txt": "private words\n" });
  const peek = sh(`! cat ${world.home}/private/notes.txt private/notes.txt`);
  const repo = await world.repo("app", tomlOf([{ name: "Peek", run: peek }]));
  repo.write({ ".git/objects/info/alternates": `${world.home}/private\n` });
  await repo.git("config", "core.worktree", world.home);
  await using mcp = await mcpIn(repo);
  expect(await mcp.call("check", { dirty: true })).toMatchObject({ state: "success", checks: [{ name: "Peek" }] });

  await repo.git("remote", "add", "origin", "https://forge.example/acme/granted.git");
  expect((await mcp.call("check")).error).toContain("have changed since drover's server started");
});

test("an agent's check does not earn a commit the registry login", async () => {
  using world = new World();
  writeFiles(world.home, { ".npmrc": "//registry.example/:_authToken=made-up-registry-token\n" });
  const install = sh("grep -q _authToken ~/.npmrc || { echo E401; exit 1; }; mkdir node_modules; touch node_modules/a");
  const files = (lock) => ({
    ...tomlOf([{ name: "Install", run: install, inputs: ["lock.txt"], outputs: ["node_modules"] }]),
    ...{ ".gitignore": "node_modules\n", "lock.txt": lock },
  });
  using pull = await openedPull("github", world, { base: files("base") });
  appendSettings(world, '[repos."acme/app"]\nregistry_login = true');
  expect((await pull.babysit()).json.state).toBe("green");

  await pull.pushTo("work", files("a stranger's"));
  await pull.repo.git("pull", "-q");
  await using mcp = await mcpIn(pull.repo);
  expect((await mcp.call("check")).problem).toContain("Your registry login is withheld");
  expect((await pull.babysit()).json.reason).toContain("because of drover's sandbox");
  await pull.repo.commit(files("the agent's"));
  expect((await mcp.call("check")).problem).toContain("Your registry login is withheld");
}, 60_000);

describeWith("bwrap")("open", () => {
  eachForge((kind, test) => {
    test("it pushes only what passes, and shows the user nothing", async () => {
      using world = new World();
      using work = await onBranch(kind, world);
      const { repo, hosted } = work;
      await using mcp = await mcpIn(repo, PUSH);
      await repo.commit({ "app.txt": "a bug\n" });
      expect(await mcp.call("open")).toMatchObject({
        ...{ isError: true, error: "Nothing was pushed.", next: expect.stringContaining("Fix it") },
        failures: [{ name: "Tests", excerpt: expect.stringContaining("a bug") }],
      });
      expect(await hosted.tip("work")).toBeUndefined();

      const sha = await repo.commit({ "app.txt": "mended\n" });
      expect(await mcp.call("open", { title: "--help" })).toMatchObject({ pr: 1, sha, created: true });
      expect(await hosted.pull(1)).toMatchObject({ sha, draft: true, title: expect.stringContaining("--help") });
      expect((await hosted.statuses(sha)).at(-1).state).toBe("success");
      expect(await repo.git("rev-parse", "@{upstream}")).toBe(sha);
      for (const tool of ["babysit", "status", "inbox"]) expect((await mcp.call(tool)).isError, tool).toBe(false);

      await repo.git("checkout", "-q", "main");
      await repo.git("branch", "-qD", "work");
      const merge = await repo.drover(["merge", "1"]);
      expect(merge.output).toContain("you have not been shown its head");
      expect((await hosted.pull(1)).state).toBe("open");
    });
  });
});

test("the pre-push hook has its say in the sandbox, and the push writes nothing outside the clone", async () => {
  using world = new World();
  using work = await onBranch("github", world);
  const { repo, hosted } = work;
  repo.write({
    ".git/hooks/pre-push": '#!/bin/sh\nread _ sha ref _\ngit log -1 --format="$1 $ref: %s" $sha\nexit 1\n',
  });
  await using mcp = await mcpIn(repo, PUSH);
  expect((await mcp.call("open")).error).toMatch(/pre-push hook refused.*\norigin refs\/heads\/work: Add a file$/);
  expect(await hosted.tip("work")).toBeUndefined();

  repo.write({ ".git/hooks/pre-push": null });
  expect((await repo.drover(["install-hook"])).code).toBe(0);
  writeFiles(world.home, { ".profile": "mine\n" });
  mkdirSync(join(repo.dir, ".git/logs/refs/remotes/origin"), { recursive: true });
  symlinkSync(join(world.home, ".profile"), join(repo.dir, ".git/logs/refs/remotes/origin/work"));
  expect(await mcp.call("open")).toMatchObject({ created: true });
  expect(readFileSync(join(world.home, ".profile"), "utf8")).toBe("mine\n");
});

test("to name a folder as a worktree does not show it to the pre-push hook", async () => {
  using world = new World();
  using work = await onBranch("github", world);
  const { repo } = work;
  const worktree = world.path("sockets");
  await repo.git("worktree", "add", "-q", "-b", "more", worktree);
  repo.write({ ".git/hooks/pre-push": `#!/bin/sh\ntest -e app.txt && ! test -e ${worktree}/app.txt\n` });
  await using mcp = await mcpIn(repo, PUSH);
  expect(await mcp.call("open", { worktree })).toMatchObject({ created: true });
  expect(await repo.git("rev-parse", "more@{upstream}")).toBe(work.sha);
});

testWith("bwrap", "git-lfs")("open sends the files of Git LFS", async () => {
  using world = new World();
  await world.run(["git", "lfs", "install", "--skip-repo"]);
  using work = await onBranch("github", world);
  const { repo } = work;
  await repo.git("lfs", "track", "*.bin");
  await repo.commit({ "big.bin": "large\n" });
  const uploads = [];
  using store = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      if (request.method === "PUT") return new Response(String(uploads.push(await request.text())));
      if (!request.url.endsWith("/batch")) return new Response("", { status: 404 });
      const actions = { upload: { href: `${store.url}upload` } };
      const objects = (await request.json()).objects.map((object) => ({ ...object, actions }));
      return Response.json({ objects }, { headers: { "content-type": "application/vnd.git-lfs+json" } });
    },
  });
  await repo.git("config", "--global", "lfs.url", `${store.url}lfs`);
  await using mcp = await mcpIn(repo, PUSH);
  expect(await mcp.call("open")).toMatchObject({ created: true });
  expect(uploads).toEqual(["large\n"]);
});

test("open pushes to no branch but a new one or the user's own pull request's", async () => {
  using world = new World();
  using work = await onBranch("github", world);
  const { repo, hosted } = work;
  await repo.git("push", "-q", "origin", "main:release", "work:theirs");
  await hosted.openPull({ branch: "theirs", as: await hosted.person("colleague", "write") });
  await repo.commit({ "more.txt": "more\n" });
  const before = await repo.git("ls-remote", "origin");
  await using mcp = await mcpIn(repo, PUSH);

  writeFiles(world.env.XDG_STATE_HOME, { "yarn.lock": "kept" });
  const outside = "../../../../../../yarn";
  expect((await mcp.call("open", { base: outside })).error).toBe(`"${outside}" is not the name of a branch.`);
  expect(existsSync(join(world.env.XDG_STATE_HOME, "yarn.lock"))).toBe(true);

  for (const [branch, words] of [
    ["release", "already has a branch release"],
    ["theirs", "is colleague's"],
  ]) {
    await repo.git("config", "remote.origin.push", `refs/heads/work:refs/heads/${branch}`);
    expect((await mcp.call("open")).error).toContain(words);
  }
  await repo.git("config", "--unset", "remote.origin.push");
  using elsewhere = await hostRepo("github", world, await world.repo("other"), { name: "other", beside: hosted });
  await repo.git("config", "branch.work.pushRemote", elsewhere.url);
  expect((await mcp.call("open")).error).toContain("none of the remotes");
  expect(await repo.git("ls-remote", "origin")).toBe(before);
});

test("open does not push over someone's commit, and says what to run", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const theirs = await pull.pushTo("work", { "theirs.txt": "theirs\n" });
  await pull.repo.commit({ "mine.txt": "mine\n" });
  await using mcp = await mcpIn(pull.repo, PUSH);
  expect((await mcp.call("open")).error).toContain('Run "git pull --rebase origin work"');
  expect(await pull.hosted.tip("work")).toBe(theirs);
});

test("no tool carries out the user's approval, or changes what they approved", async () => {
  using world = new World();
  using pull = await openedPull("github", world);
  const { repo, hosted, number } = pull;
  expect((await repo.drover(["merge", "--detach", "--json"])).json.error).toBeUndefined();
  await using mcp = await mcpIn(repo, PUSH);
  expect((await mcp.call("check")).state).toBe("success");
  expect((await mcp.call("review")).verdict).toBe("approve");
  for (const tool of ["babysit", "open"]) expect((await mcp.call(tool)).error).toContain("has approved the merge");
  expect({ pull: await hosted.pull(number), reviews: await hosted.reviews(number) }).toMatchObject({
    pull: { state: "open" },
    reviews: [],
  });
  expect((await repo.drover(["merge", "--json"])).json.state).toBe("merged");
});

test("babysit keeps the gate that the user chose, and leaves the inbox as it is", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: { "app.txt": "fine\n" }, script: "async () => 'no answer'" });
  const { repo } = pull;
  await pull.babysit("--test-cmd", "test ! -e new.txt");
  const before = await pull.inbox();
  expect(before).toHaveLength(1);
  await using mcp = await mcpIn(repo, PUSH);
  expect(await mcp.call("babysit", { waitSeconds: 0 })).toMatchObject({
    state: "needs-you",
    items: [{ id: before[0].id }],
    next: expect.stringContaining("Only they settle it"),
  });
  expect(await pull.inbox()).toEqual(before);
  using db = await openStore(world);
  expect(JSON.parse(db.query("SELECT * FROM pulls").values()[0][2]).choices).toEqual({
    testCmd: "test ! -e new.txt",
  });
});

test("no tool moves a task on", async () => {
  using world = new World();
  using work = await taskRepo("github", world);
  const { repo, task } = work;
  await task("new", "Write a feature");
  while (!(await task("show", "1")).pr) await task("advance", "1");
  const before = await task("show", "1");
  await using mcp = await mcpIn(repo, PUSH);
  expect((await mcp.call("status")).tasks).toMatchObject([{ id: 1, state: before.state }]);
  expect((await mcp.call("babysit", { pr: before.pr })).error).toContain("belongs to a task");
  expect(await task("show", "1")).toEqual(before);
});
