import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { APP, openedPull } from "./support/babysit.ts";
import { hostRepo } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { projectRoot, World, writeFiles } from "./support/world.ts";

const test = testWith("ssh-keygen");
const SSH_URL = "git@127.0.0.1:acme/app.git";

/**
 * Gives drover a home in which git has no login but a key. Like ssh, the stand-in has OpenSSH unlock it first, and
 * then serves the forge's own folder.
 */
async function withKey(world, hosted, { passphrase = "a passphrase", gitconfig = "" } = {}) {
  const [home, key] = [world.path("ssh-home"), world.path("key")];
  await world.run(["ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", key]);
  world.program(
    "ssh",
    `#!/bin/sh
    ssh-keygen -y -f '${key}' >/dev/null 2>&1 </dev/null || { echo "Permission denied (publickey)." >&2; exit 255; }
    for last; do :; done
    echo "$last" >>'${world.path("served")}'
    exec \${last%% *} '${hosted.stored.dir}'`,
  );
  writeFiles(world.root, { served: "", hooked: "" });
  writeFiles(home, { ".gitconfig": `[user]\nname = Test\nemail = test@example.com\n${gitconfig}` });
  return { HOME: home };
}

function addHook(repo, exitCode = 0) {
  repo.write({ ".git/hooks/pre-push": `#!/bin/sh\necho "$1" >>'${repo.world.path("hooked")}'\nexit ${exitCode}\n` });
}

const linesOf = (world, name) => readFileSync(world.path(name), "utf8").split("\n").filter(Boolean);

/** On a terminal, where a question would wait for ever. */
async function onTerminal(repo, args, env) {
  let output = "";
  const child = Bun.spawn([join(projectRoot, "bin/drover"), ...args], {
    cwd: repo.dir,
    env: { ...repo.world.env, ...env },
    terminal: { data: (_, bytes) => (output += Buffer.from(bytes)) },
    timeout: 15_000,
  });
  const code = await child.exited;
  child.terminal.close();
  return { code, output };
}

/** A pull request that conflicts with nothing and has a failed check, which an agent mends. */
async function failingPull(world, options) {
  const pull = await openedPull("github", world, { change: { "app.txt": "bug\n" }, ...options });
  await pull.repo.git("remote", "set-url", "origin", SSH_URL);
  const mended = async () => (await pull.hosted.pull(pull.number)).sha !== pull.sha;
  return Object.assign(pull, { mended });
}

test("with a locked key, babysit asks nothing, fetches and pushes with the token, and the hook runs once", async () => {
  using world = new World();
  using pull = await failingPull(world);
  const env = await withKey(world, pull.hosted);
  addHook(pull.repo);
  expect(await onTerminal(pull.repo, ["babysit", "--local"], env)).toMatchObject({ code: 0 });
  expect([await pull.mended(), linesOf(world, "hooked").length]).toEqual([true, 1]);
}, 30_000);

test("with a locked key, the hook can still refuse a push", async () => {
  using world = new World();
  using pull = await failingPull(world);
  const env = await withKey(world, pull.hosted);
  addHook(pull.repo, 2);
  const { json } = await pull.repo.drover(["babysit", "--local", "--json"], { env });
  expect(json.needs).toMatchObject([{ kind: "refused" }]);
  expect([await pull.mended(), linesOf(world, "hooked").length]).toEqual([false, 1]);
}, 30_000);

test("a sweep's partial copy and its submodule use the token, although git sends the forge to ssh", async () => {
  using world = new World();
  using pull = await failingPull(world);
  const { repo, hosted } = pull;
  const library = await world.repo("lib", { "lib.txt": "lib\n" });
  using _library = await hostRepo("github", world, library, { name: "lib", beside: hosted });
  await library.git("push", "-q", "origin", "main");
  repo.write({ ".gitmodules": '[submodule "lib"]\npath = lib\nurl = git@127.0.0.1:acme/lib.git\n' });
  await repo.git("add", ".gitmodules");
  await repo.git("update-index", "--add", "--cacheinfo", `160000,${await library.git("rev-parse", "HEAD")},lib`);
  await repo.git("commit", "-qm", "Add a submodule");
  await repo.git("push", "-q", hosted.url, "work");

  const gitconfig = `[url "git@127.0.0.1:"]\ninsteadOf = http://${hosted.address.host}/\n`;
  const env = await withKey(world, hosted, { gitconfig });
  const settings = join(world.env.XDG_CONFIG_HOME, "drover/config.toml");
  await Bun.write(settings, `${readFileSync(settings, "utf8")}\n[repos."acme/app"]\nlocal = true\n`);
  expect(await world.drover(["sweep"], { env })).toMatchObject({ code: 0 });
  await repo.git("fetch", "-q", hosted.url, "work");
  expect(await repo.git("show", "FETCH_HEAD:app.txt")).toBe("mended");
}, 30_000);

test.each([
  ["a locked key pushes with the token", "a passphrase", []],
  ["a key that needs no agent still pushes over ssh", "", ["git-receive-pack 'acme/app.git'"]],
])(
  "open with %s, by the remote's name",
  async (_, passphrase, pushes) => {
    using world = new World();
    const repo = await world.repo("app", { "app.txt": APP["app.txt"] });
    using hosted = await hostRepo("github", world, repo);
    await repo.git("push", "-q", "origin", "main");
    await repo.git("remote", "set-url", "origin", SSH_URL);
    await repo.git("checkout", "-qb", "work");
    const sha = await repo.commit({ "new.txt": "new\n" });
    const env = await withKey(world, hosted, { passphrase });
    addHook(repo);
    expect(await onTerminal(repo, ["open"], env)).toMatchObject({ code: 0 });
    expect([await repo.git("rev-parse", "@{upstream}"), linesOf(world, "hooked")]).toEqual([sha, ["origin"]]);
    expect(linesOf(world, "served").filter((line) => line.includes("receive"))).toEqual(pushes);
  },
  30_000,
);
