import { expect } from "bun:test";
import { dirname, join } from "node:path";
import { appendSettings } from "./support/agents.ts";
import { MENDS, openedPull, repairing } from "./support/babysit.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { findProgram, testWith } from "./support/programs.ts";
import { startReleases } from "./support/registry.ts";
import { World, writeFiles } from "./support/world.ts";

const test = testWith("bwrap");
const TOKEN = "madeup-registry-0123456789";
const NO_BUG = "! grep bug app.txt";

const grant = (world, line) => appendSettings(world, `[repos."acme/app"]\n${line}\n`);
const lastStatus = async ({ hosted }, sha) => (await hosted.statuses(sha)).at(-1);

/** A pull request whose base the user has checked, unless `checked` is false. */
async function pullWith(world, checks, { checked = true, files = {}, rest, ...options } = {}) {
  const base = { "app.txt": "fine\n", ...tomlOf(checks, rest), ...files };
  const pull = await openedPull("github", world, { base, ...options });
  if (checked) expect((await pull.repo.drover(["check", "main", "--json"])).json.state).toBe("success");
  return pull;
}

async function expectBlamedOnSandbox(pull, setting, sha = pull.sha) {
  const run = await pull.babysit();
  expect(run.code, run.output).toBe(3);
  expect((await lastStatus(pull, sha)).state).toBe("error");
  expect(pull.roles()).toEqual([]);
  const items = await pull.inbox();
  expect(items.map(({ detail }) => detail)).toEqual([expect.stringContaining(setting)]);
  return items[0];
}

async function expectGreen(pull) {
  const run = await pull.babysit();
  expect(run.json.state, run.output).toBe("green");
}

test("a missing variable is an error that names its grant, which mends it", async () => {
  using world = new World();
  world.env.SHOP_REGION = "north";
  using pull = await pullWith(world, [{ name: "Tests", run: ["sh", "test.sh"] }], {
    files: { "test.sh": 'test -n "$SHOP_REGION"\n' },
  });
  const item = await expectBlamedOnSandbox(
    pull,
    `grant_env = ["SHOP_REGION"] under [repos."${pull.hosted.address.host}/acme/app"]`,
  );
  expect(item.title).toBe("Tests failed because of drover's sandbox");

  grant(world, 'grant_env = ["SHOP_REGION"]');
  await expectGreen(pull);
  expect(await pull.inbox()).toEqual([]);
});

test.each([false, true])("a hidden file likewise, with no pass on record (scratch: %p)", async (scratch) => {
  using world = new World();
  writeFiles(world.home, { ".gemrc": "x\n", ".shop/licence": "valid\n", ".shop/other": "private\n" });
  const path = scratch ? `${world.home}/.shop/licence` : "$HOME/.shop/licence";
  const run = sh(`grep valid ${path} && grep valid ~/.shop/licence && ! cat ${world.home}/.shop/other`);
  using pull = await pullWith(world, [{ name: "Tests", run }], { checked: false, rest: { scratch } });
  await expectBlamedOnSandbox(pull, 'grant_files = ["~/.shop/licence"');
  grant(world, 'grant_files = ["~/.shop/licence"]');
  await expectGreen(pull);
});

test("a commit's own fault is red and repaired, and the agent has no grant", async () => {
  using world = new World();
  world.env.SHOP_REGION = "north";
  const checks = [{ name: "Tests", run: sh(`test -n "$SHOP_REGION" && ${NO_BUG}`) }];
  using pull = await pullWith(world, checks, { change: { "app.txt": "bug\n" } });
  grant(world, 'grant_env = ["SHOP_REGION"]');
  await expectGreen(pull);
  expect((await lastStatus(pull, pull.sha)).state).toBe("failure");
  expect(pull.agent.calls().map(({ role, env }) => [role, env.SHOP_REGION])).toEqual([["fix", undefined]]);
});

test("a repair that only the sandbox fails is kept, and goes through once that is mended", async () => {
  using world = new World();
  world.env.SHOP_REGION = "north";
  const checks = [{ name: "Tests", run: sh(`test -n "$SHOP_REGION" && ${NO_BUG}`) }];
  using pull = await pullWith(world, checks, { change: { "app.txt": "bug\n" } });
  expect((await pull.repo.drover(["check"])).code).toBe(1);
  expect((await pull.babysit()).code).toBe(3);
  const [item, ...others] = await pull.inbox();
  expect([item.title, ...others]).toEqual([expect.stringContaining('grant_env = ["SHOP_REGION"]')]);
  expect((await pull.repo.drover(["inbox", "accept", item.id])).code).toBe(3);

  grant(world, 'grant_env = ["SHOP_REGION"]');
  expect((await pull.repo.drover(["inbox", "accept", item.id])).code).toBe(0);
  expect(await pull.show("app.txt")).toBe("mended");
  expect(pull.roles()).toEqual(["fix"]);
});

test("a failure that the base has too, for no known reason, is no red", async () => {
  using world = new World();
  using pull = await pullWith(world, [{ name: "Tests", run: ["false"] }], { checked: false });
  expect((await pull.babysit()).code).toBe(3);
  expect(await lastStatus(pull, pull.sha)).toMatchObject({
    state: "error",
    description: "Tests failed, and so does the base",
  });
  expect(pull.roles()).toEqual([]);
});

test("a config that needs a variable to load is no red either", async () => {
  using world = new World();
  world.env.SHOP_REGION = "north";
  const setup = '[() => { if (!process.env.SHOP_REGION) throw new Error("SHOP_REGION is not set"); }]';
  const base = {
    "drover.config.ts": `export default { setup: ${setup}, checks: [{ name: "Tests", run: ["true"] }] };`,
  };
  using pull = await openedPull("github", world, { base });
  await expectBlamedOnSandbox(pull, 'grant_env = ["SHOP_REGION"]');
});

test("a forge token cannot be granted", async () => {
  using world = new World();
  using pull = await pullWith(world, [{ name: "Tests", run: ["true"] }], { checked: false });
  grant(world, 'grant_env = ["GH_ENTERPRISE_TOKEN"]');
  const run = await pull.babysit();
  expect(run.stderr).toContain("GH_ENTERPRISE_TOKEN is drover's own token");
  expect(run.code).toBe(2);
});

/** A project whose package comes from a registry that asks for the login in ~/.npmrc. */
async function withPrivatePackage(
  world,
  registry,
  { tests = "true", script = MENDS, keyed = true, scripts, ...options } = {},
) {
  const host = registry.url.replace("http:", "");
  const npmrc = `registry=${registry.url}\n${host}:_authToken=${TOKEN}\naudit=false\nfund=false\nupdate-notifier=false\n`;
  writeFiles(world.home, { ".npmrc": npmrc });
  const manifests = (...names) => {
    const dependencies = Object.fromEntries(names.map((name) => [name, "1.0.0"]));
    const locked = names.map((name) => [
      `node_modules/${name}`,
      { version: "1.0.0", resolved: `${registry.url}${name}/-/${name}-1.0.0.tgz` },
    ]);
    const packages = { "": { dependencies }, ...Object.fromEntries(locked) };
    return {
      "package.json": JSON.stringify({ dependencies, scripts }),
      "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages }),
    };
  };
  const noLogin = `! grep -rs ${TOKEN} . ~ ${world.home} && ! env | grep ${TOKEN}`;
  const checks = [
    { name: "Install", run: ["npm", "ci"], ...(keyed && { inputs: "install" }) },
    // The user's own run has their home.
    {
      name: "Tests",
      run: sh(`ls node_modules/inhouse && ${NO_BUG} && ${tests} && { test -n "$OWN" || sh -c "$(cat no-login)"; }`),
    },
  ];
  world.env.OWN = "1";
  const files = {
    ...manifests("inhouse"),
    ".gitignore": "node_modules\n",
    "no-login": noLogin.replaceAll("madeup", "made[u]p"),
  };
  return Object.assign(await pullWith(world, checks, { files, script, ...options }), { manifests });
}

test("a repair uses the user's install, with no login and no second install", async () => {
  using world = new World();
  using registry = startReleases({}, TOKEN);
  // As an install script may: it leaves the login, and a launcher that names its own folder.
  const postinstall = `cp ~/.npmrc node_modules/copy && echo "cat $PWD/app.txt" >node_modules/launch`;
  const script = repairing('fs.readdirSync("node_modules/inhouse"); fs.writeFileSync("app.txt", "mended\\n")');
  const tests =
    'sh node_modules/launch | grep -x "$(cat app.txt)" && grep _authToken node_modules/copy && touch node_modules/inhouse/by-$OWN';
  using pull = await withPrivatePackage(world, registry, {
    scripts: { postinstall },
    script,
    tests,
    change: { "app.txt": "bug\n" },
  });
  await expectGreen(pull);
  expect(await pull.show("app.txt")).toBe("mended");
  expect(pull.roles()).toEqual(["fix"]);
  expect(registry.downloads).toEqual(["inhouse"]);

  const own = await pull.repo.drover(["check", "origin/work", "--json"]);
  expect(own.json.checks.map(({ outcome }) => outcome)).toEqual(["reused", "passed"]);
  const left = new Bun.Glob("*/0/worktree/node_modules/inhouse/by-*").scanSync(
    join(world.env.XDG_CACHE_HOME, "drover/checkouts"),
  );
  expect([...left].filter((path) => !/-(confined|agent)\//.test(path)).map((path) => path.split("/").at(-1))).toEqual([
    "by-1",
  ]);
});

test("an install that a later check has edited does not flow", async () => {
  using world = new World();
  using registry = startReleases({}, TOKEN);
  using pull = await withPrivatePackage(world, registry, { tests: "echo >>node_modules/inhouse/package.json" });
  await expectBlamedOnSandbox(pull, "registry_login = true");
});

test("the registry login goes to the install of the base or the user, and to nobody else's", async () => {
  using world = new World();
  using registry = startReleases({}, TOKEN);
  using pull = await withPrivatePackage(world, registry, { checked: false });
  await expectBlamedOnSandbox(pull, "registry_login = true");
  const doctor = async () =>
    (await pull.repo.drover(["doctor", "--json"])).json.checks.find(({ name }) => name === "install");
  expect(await doctor()).toMatchObject({ state: "broken", fix: expect.stringContaining("registry_login = true") });

  grant(world, "registry_login = true");
  await expectGreen(pull);
  expect(await doctor()).toMatchObject({ state: "working" });

  await pull.repo.commit(pull.manifests("inhouse", "mine"));
  await pull.repo.git("push", "-q");
  await expectGreen(pull);
  expect(registry.downloads).toContain("mine");

  // It carries the user's address, but was not made in their clone.
  const theirs = await pull.pushTo("work", pull.manifests("inhouse", "mine", "theirs"));
  await expectBlamedOnSandbox(pull, 'run "drover check" on it', theirs);
  expect(registry.downloads).not.toContain("theirs");
});

test("an agent's change to the lockfile gets no login", async () => {
  using world = new World();
  using registry = startReleases({}, TOKEN);
  using pull = await withPrivatePackage(world, registry, { change: { "app.txt": "bug\n" } });
  grant(world, "registry_login = true");
  const edits = { ...pull.manifests("inhouse", "agents"), "app.txt": "mended\n" };
  pull.agent.rewrite(
    repairing(`for (const [path, text] of Object.entries(${JSON.stringify(edits)})) fs.writeFileSync(path, text)`),
  );
  await pull.babysit();
  const [item] = await pull.inbox();
  await pull.repo.drover(["inbox", "accept", item.id]);
  expect((await pull.inbox()).map(({ title }) => title)).toEqual([
    expect.stringContaining("Your registry login is withheld"),
  ]);
  expect(registry.downloads).not.toContain("agents");
  expect(pull.roles()).toEqual(["fix"]);
});

test("an install that left part of itself in the user's home is made again in the sandbox", async () => {
  using world = new World();
  const checks = [
    {
      name: "Install",
      run: sh("mkdir -p node_modules ~/.browsers && touch node_modules/a ~/.browsers/b"),
      inputs: "install",
    },
    { name: "Tests", run: sh("ls node_modules/a ~/.browsers/b") },
  ];
  using pull = await pullWith(world, checks, { files: { ".gitignore": "node_modules\n" } });
  await expectGreen(pull);
  expect((await pull.hosted.statuses(pull.sha)).map(({ state }) => state)).not.toContain("failure");
});

test("a sweep bills the provider that the clone's .env chooses", async () => {
  using world = new World();
  using pull = await pullWith(world, [{ name: "Tests", run: sh(NO_BUG) }], { checked: false });
  await expectGreen(pull);
  pull.repo.write({ ".env": "CI_REVIEW_PROVIDER=deepseek\nDEEPSEEK_API_KEY=made-up-key-of-the-company\n" });
  await pull.pushTo("work", { "app.txt": "bug\n" });
  await world.drover(["sweep"]);
  expect(pull.agent.calls().map(({ env }) => env.DEEPSEEK_API_KEY)).toEqual(["made-up-key-of-the-company"]);
});

test("the package manager that corepack fetched for the user is there, read-only", async () => {
  using world = new World();
  writeFiles(world.home, { ".cache/node/corepack/v1/pnpm/9.0.0/bin": "x" });
  const run = sh('cd "$COREPACK_HOME/v1/pnpm" && cat 9.0.0/bin && ! touch 9.0.0/new && mkdir 10.0.0');
  using pull = await pullWith(world, [{ name: "Tests", run }], { checked: false });
  await expectGreen(pull);
});

test("each variable that a run reveals can be granted in turn, and no agent runs", async () => {
  using world = new World();
  const names = ["SHOP_A", "SHOP_B", "SHOP_C", "SHOP_D"];
  for (const name of names) world.env[name] = "1";
  const files = { "test.sh": `set -u\n${names.map((name) => `echo $${name}`).join("\n")}\n` };
  // The check is new, so no control can run it.
  const change = { ...files, ...tomlOf([{ name: "New", run: ["bash", "test.sh"] }]) };
  using pull = await pullWith(world, [{ name: "Tests", run: ["true"] }], { checked: false, change });
  const settings = await Bun.file(join(world.env.XDG_CONFIG_HOME, "drover/config.toml")).text();
  for (const count of [1, 2, 3, 4]) {
    const line = `grant_env = ${JSON.stringify(names.slice(0, count)).replaceAll(",", ", ")}`;
    await expectBlamedOnSandbox(pull, line);
    world.settings(settings);
    grant(world, line);
  }
  await expectGreen(pull);
  expect(pull.roles()).toEqual([]);
});

test("the sandbox's failure on an unchecked base is not called the base's", async () => {
  using world = new World();
  world.env.SHOP_REGION = "north";
  const checks = [{ name: "Tests", run: sh(`test -n "$SHOP_REGION" && ${NO_BUG}`) }];
  using pull = await pullWith(world, checks, { checked: false, change: { "app.txt": "bug\n" } });
  await pull.repo.drover(["check"]);
  await pull.babysit();
  expect((await pull.inbox()).map(({ title }) => title)).toEqual([
    expect.stringContaining('grant_env = ["SHOP_REGION"]'),
  ]);
});

test("a task whose change fails as the base does is held after one try", async () => {
  using world = new World();
  const plans = 'if (role === "plan") return { plan: "Do it", tokens: 1 };';
  const script = repairing('fs.writeFileSync("app.txt", "done")', plans);
  using pull = await pullWith(world, [{ name: "Tests", run: ["false"] }], { checked: false, script });
  await pull.repo.drover(["task", "enable", "self-reviewed"]);
  await pull.repo.drover(["task", "new", "Do it"]);
  const run = await pull.repo.drover(["task", "advance", "1", "--json"]);
  expect(run.json.reason, run.output).toContain("the sandbox may lack something");
  expect(pull.roles()).toEqual(["plan", "implement"]);
});

test("an install does not flow past a change to a file that the config imports", async () => {
  using world = new World();
  const checks = [
    { name: "Install", run: sh("mkdir node_modules && cp version.json node_modules"), inputs: "install" },
    { name: "Tests", run: sh("grep 1 node_modules/version.json") },
  ];
  const config = `import version from "./version.json"; export default { context: "V" + version.length, checks: ${JSON.stringify(checks)} };`;
  const base = { "drover.config.ts": config, "version.json": '"1"', ".gitignore": "node_modules\n" };
  using pull = await openedPull("github", world, { base, change: { "version.json": '"2"' } });
  await pull.repo.drover(["check", "main"]);
  await pull.babysit();
  expect((await lastStatus(pull, pull.sha)).state).toBe("failure");
});

test("a commit gets no login by being pulled, or by being the base in a stack", async () => {
  using world = new World();
  using registry = startReleases({}, TOKEN);
  using pull = await withPrivatePackage(world, registry, { checked: false });
  grant(world, "registry_login = true");
  const theirs = await pull.pushTo("work", pull.manifests("inhouse", "theirs"));
  await pull.repo.git("pull", "-q");
  await expectBlamedOnSandbox(pull, 'run "drover check" on it', theirs);

  await pull.repo.git("checkout", "-qb", "upper");
  await pull.repo.commit({ "more.txt": "more\n" });
  await pull.repo.git("push", "-qu", "origin", "upper");
  await pull.hosted.openPull({ branch: "upper", base: "work" });
  expect((await pull.babysit()).json.reason).toContain("because of drover's sandbox");
  expect(registry.downloads).not.toContain("theirs");
});

test("with a private registry, a commit that breaks its install is still at fault", async () => {
  using world = new World();
  using registry = startReleases({}, TOKEN);
  using pull = await withPrivatePackage(world, registry, { change: { "package.json": "{" }, script: repairing("") });
  await pull.babysit();
  expect((await lastStatus(pull, pull.sha)).state).toBe("failure");
});

test("a private scope's registry is known in the sandbox, without its login", async () => {
  using world = new World();
  writeFiles(world.home, {
    ".npmrc": `@acme:registry=http://registry.example/\r\n//registry.example/:_authToken=${TOKEN}\r\n`,
  });
  const run = sh('test "$(cat ~/.npmrc)" = @acme:registry=http://registry.example/');
  using pull = await pullWith(world, [{ name: "Tests", run }], { checked: false });
  await expectGreen(pull);
});

test("the login serves an install that has no inputs too", async () => {
  using world = new World();
  using registry = startReleases({}, TOKEN);
  using pull = await withPrivatePackage(world, registry, { checked: false, keyed: false });
  await expectBlamedOnSandbox(pull, "registry_login = true");
  grant(world, "registry_login = true");
  await expectGreen(pull);
});

test.each([
  ["in the home", (world) => `${world.home}/.shop/licence`, '"$HOME"', "~/.shop/licence"],
  ["outside it", (world) => world.path("shared/.shop/licence"), undefined, undefined],
])("a file %s is named from the log alone", async (_where, pathIn, folder, named) => {
  using world = new World();
  await Bun.write(pathIn(world), "valid\n");
  const files = { "test.sh": `cat ${folder ?? world.path("shared")}/.shop/licence\n` };
  using pull = await pullWith(world, [{ name: "Tests", run: ["sh", "test.sh"] }], { files });
  await expectBlamedOnSandbox(pull, `Set grant_files = ["${named ?? pathIn(world)}"]`);
});

test("the login serves a step that edits its settings, and the user's commit on one that they have checked", async () => {
  using world = new World();
  using registry = startReleases({}, TOKEN);
  using pull = await withPrivatePackage(world, registry, {
    checked: false,
    scripts: { preinstall: "echo fund=false >>~/.npmrc" },
  });
  grant(world, "registry_login = true");
  await pull.pushTo("work", pull.manifests("inhouse", "theirs"));
  await pull.repo.git("pull", "-q");
  await pull.repo.drover(["check"]);
  await pull.repo.commit(pull.manifests("inhouse", "theirs", "mine"));
  await pull.repo.git("push", "-q");
  await expectGreen(pull);
});

testWith("gitea")("a pushed repair leaves the user's clone whole, also with the newest git", async () => {
  using world = new World();
  // Gitea's package brings one.
  const newest = Bun.which("git", { PATH: `${dirname(findProgram("gitea"))}:${process.env.PATH}` });
  world.program("git", `#!/bin/sh\nexec ${newest} "$@"\n`);
  using pull = await openedPull("github", world, { change: { "app.txt": "bug\n" } });
  grant(world, "sandbox = false");
  const refs = await pull.repo.git("for-each-ref");
  await expectGreen(pull);
  expect(await pull.repo.git("for-each-ref")).toBe(refs);
});
