import { expect, test } from "bun:test";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { readRemotes } from "../src/forge/remotes.ts";
import { openClone } from "../src/git/clone.ts";
import { withEnv } from "./support/connected.ts";
import { findProgram, testWith } from "./support/programs.ts";
import { World, writeFiles } from "./support/world.ts";

/** A repository with this git config. Its `ssh` knows no aliases, and notes each call. */
async function repoWith(world, remotes, config = {}) {
  world.program("ssh", `#!/bin/sh\necho "$*" >> "${world.path("ssh.log")}"\n`);
  const repo = await world.repo();
  for (const [name, url] of Object.entries(remotes)) await repo.git("remote", "add", name, url);
  for (const [key, value] of Object.entries(config)) await repo.git("config", key, value);
  return repo;
}

function read({ world, dir }, { forges, env } = {}) {
  return withEnv({ ...world.env, ...env }, async () => readRemotes(await openClone(dir), { forges }));
}

async function baseOf(url, { config, ...options } = {}) {
  using world = new World();
  return (await read(await repoWith(world, { origin: url }, config), options)).base;
}

test.each([
  "https://github.com/acme/app",
  "https://user:hunter2@github.com/acme/app.git/",
  "https://hunter2@GitHub.com:443/Acme/App.git",
  "https://user:hunter2/more@github.com/acme/app",
  "http://www.github.com/acme/app",
  "git@github.com:acme/app.git",
  "github.com:/acme/app",
  "ssh://git:hunter2@ssh.github.com:443/acme/app.git",
  "git+ssh://git@github.com/acme/app",
  "git://github.com/acme/app.git",
])("%s is acme/app on github.com", async (url) => {
  const base = await baseOf(url);
  expect(base).toMatchObject({
    identity: "github.com/acme/app",
    address: { kind: "github", api: "https://api.github.com" },
  });
  expect(JSON.stringify(base)).not.toContain("hunter2");
});

const forges = {
  "git.example.com:3000": { kind: "gitea" },
  "Code.example.com": { kind: "github" },
  "example.com/git": { kind: "gitea" },
  "example.org": { kind: "gitea" },
  "twin.example.com:3000": { kind: "gitea" },
  "twin.example.com:4000": { kind: "gitea" },
  "github.com": { kind: "github", api: "https://proxy.example.com/github" },
};

test.each([
  ["https://git.example.com:3000/a/b.git", "git.example.com:3000", "https://git.example.com:3000/api/v1"],
  ["http://git.example.com:3000/a/b.git", "git.example.com:3000", "http://git.example.com:3000/api/v1"],
  ["ssh://git@git.example.com:2222/a/b.git", "git.example.com:3000", "https://git.example.com:3000/api/v1"],
  ["git@code.example.com:a/b", "code.example.com", "https://code.example.com/api/v3"],
  ["https://example.com/git/a/b", "example.com/git", "https://example.com/git/api/v1"],
  ["git@example.com:a/b", "example.com/git", "https://example.com/git/api/v1"],
  ["https://example.org/forge/a/b", "example.org", "https://example.org/forge/api/v1"],
  ["https://twin.example.com:4000/a/b", "twin.example.com:4000", "https://twin.example.com:4000/api/v1"],
  ["git@github.com:a/b", "github.com", "https://proxy.example.com/github"],
  ["corp@corp.ghe.com:a/b.git", "corp.ghe.com", "https://api.corp.ghe.com"],
  ["git@from-env.example.com:a/b", "from-env.example.com", "https://from-env.example.com/api/v3"],
])("%s belongs to %s", async (url, host, api) => {
  const base = await baseOf(url, { forges, env: { GH_HOST: "from-env.example.com" } });
  expect(base).toMatchObject({ identity: `${host}/a/b`, address: { host, api, owner: "a", name: "b" } });
});

test.each([
  ["git@twin.example.com:a/b", "twin.example.com/a/b"],
  ["https://git.example.com:9999/a/b", "git.example.com/a/b"],
  ["https://github.com.example.net/a/b", "github.com.example.net/a/b"],
  ["https://github.com@example.net/Group/Sub/b.git", "example.net/group/sub/b"],
  ["https://github.com/a", "github.com/a"],
  ["helper::https://user:hunter2@example.net/a/b", "helper::https://example.net/a/b"],
])("%s is on no known forge", async (url, identity) => {
  const base = await baseOf(url, { forges });
  expect([base.identity, base.address]).toEqual([identity, undefined]);
});

testWith("ssh")("an ssh alias is looked up in the configuration that git's ssh uses", async () => {
  using world = new World();
  writeFiles(world.root, { ssh_config: "Host work_alias\n  HostName ssh.github.com\n  Port 443\n" });
  const config = { "core.sshCommand": `'${findProgram("ssh")}' -F '${world.path("ssh_config")}'` };
  const repo = await repoWith(world, { origin: "git@work_alias:acme/app", bare: "work_alias:acme/app.git" }, config);
  expect((await read(repo)).all.map(({ identity }) => identity)).toEqual(Array(2).fill("github.com/acme/app"));
});

test("ssh is asked once for each unknown host, and never for a known one", async () => {
  using world = new World();
  const remotes = { a: "git@github.com:a/b", b: "git@work:a/b", c: "git@work:c/d", d: "https://example.net/a/b" };
  await read(await repoWith(world, remotes));
  expect(readFileSync(world.path("ssh.log"), "utf8")).toBe("-G git@work\n");
});

test("the longest insteadOf applies", async () => {
  const config = {
    "url.https://example.net/.insteadOf": "w",
    "url.https://x:hunter2@github.com/acme/.insteadOf": "work:",
  };
  expect(await baseOf("work:app", { config })).toMatchObject({
    url: "https://github.com/acme/app",
    identity: "github.com/acme/app",
  });
});

test("a forge's repository behind a local mirror is still on the forge", async () => {
  const base = await baseOf("https://github.com/acme/app", {
    config: { "url./mirrors/.insteadOf": "https://github.com/" },
  });
  expect(base).toMatchObject({ url: "/mirrors/acme/app", identity: "github.com/acme/app", address: { name: "app" } });
});

test("every spelling of a local repository is its git common folder, also from a subfolder", async () => {
  using world = new World();
  const source = await world.repo("the source", { file: "" });
  await source.git("worktree", "add", "-q", world.path("linked"));
  await source.git("init", "-q", "--bare", world.path("bare.git"));
  symlinkSync(source.dir, world.path("link"));
  const spellings = [
    source.dir,
    `${source.dir}/.git/`,
    "../the source",
    "../linked",
    "../link",
    Bun.pathToFileURL(source.dir).href,
  ];
  const repo = await repoWith(world, { ...spellings, bare: "../bare", gone: "../gone" });
  repo.write({ "deep/er/file": "" });
  const { all } = await read({ world, dir: join(repo.dir, "deep/er") });
  const { commonDir } = await withEnv(world.env, () => openClone(source.dir));
  expect(all.map(({ identity }) => identity)).toEqual([
    ...spellings.map(() => commonDir),
    world.path("bare.git"),
    world.path("gone"),
  ]);
});

const at = (owner) => `https://github.com/${owner}/app.git`;
const fork = { origin: at("me"), upstream: at("acme") };

test.each([
  ["upstream over a fork", fork, {}, "upstream"],
  ["github over origin", { origin: at("me"), github: at("acme") }, {}, "github"],
  ["origin over the rest", { aaa: at("me"), origin: at("acme") }, {}, "origin"],
  ["any forge over a path", { upstream: "../elsewhere", "my.Remote": at("acme") }, {}, "my.Remote"],
  ["a path when there is no forge", { other: "../a", origin: "../b" }, {}, "origin"],
  ["gh's default", fork, { "remote.origin.gh-resolved": "base" }, "origin"],
  ["the remote of gh's default", { origin: at("me"), z: at("acme") }, { "remote.origin.gh-resolved": "acme/app" }, "z"],
  ["drover.remote over gh", fork, { "remote.upstream.gh-resolved": "base", "drover.remote": "origin" }, "origin"],
  ["nothing without a remote", {}, {}, undefined],
])("the base is %s", async (_, remotes, config, name) => {
  using world = new World();
  expect((await read(await repoWith(world, remotes, config))).base?.name).toBe(name);
});

test("gh's default can be a repository that has no remote", async () => {
  const base = await baseOf(at("me"), { config: { "remote.origin.gh-resolved": "acme/app" } });
  expect(base).toMatchObject({ url: at("acme"), identity: "github.com/acme/app", address: { owner: "acme" } });
});

test("a drover.remote that names no remote is an error", async () => {
  await expect(baseOf(at("me"), { config: { "drover.remote": "upstraem" } })).rejects.toThrow('"upstraem"');
});
