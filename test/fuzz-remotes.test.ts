// Pushes, remotes and submodules, against what git makes of them.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import fc from "fast-check";
import ignore from "ignore";
import { RemoteConfig } from "../src/forge/remote-config.ts";
import { parseNetworkUrl } from "../src/forge/remote-url.ts";
import { describeSubmodules, keepWithin } from "../src/git/checkout/submodules.ts";
import { Git } from "../src/git/git.ts";
import { beforePush } from "../src/ops/pre-push.ts";
import { Store } from "../src/store/store.ts";
import { madeOf, oneOf, pieces, runs } from "./support/fuzz.ts";
import { isQuickYes, submoduleUrl } from "./support/readers.ts";
import { World, writeFiles } from "./support/world.ts";

test("the hook sees each branch that git pushes, whatever its name, and no tag or deletion", async () => {
  using world = new World();
  const repo = await world.repo("app", { a: "" });
  await repo.git("init", "-q", "--bare", world.path("remote"));
  const sha = await repo.commit({}, `a ${"b".repeat(40)} refs/heads/other 0`);
  writeFiles(repo.dir, { ".git/hooks/pre-push": "#!/bin/sh\ncat > .git/input\nexit 1\n" });
  using cleanUp = new DisposableStack();
  const store = cleanUp.adopt(new Store(world.path("state")), (one) => one.close());
  const name = madeOf([...pieces(`a 0 я 😀 " # $ + a/refs/heads/a`), "\u00a0", "\u2028", "\u3000", "\uFEFF"], 3, 1);
  // Git passes on the source as it was typed, spaces and all.
  const source = oneOf("HEAD", sha, "main@{0 seconds ago}", `HEAD^{/${"b".repeat(40)} refs/heads/other 0}`, "");
  const refs = fc.uniqueArray(fc.tuple(name, source, oneOf("heads", "heads", "tags")), {
    selector: ([one]) => one,
    minLength: 1,
  });
  const property = fc.asyncProperty(refs, async (pushed) => {
    const specs = pushed.map(([branch, from, kind]) => `${from}:refs/${kind}/${branch}`);
    await expect(repo.git("push", world.path("remote"), ...specs)).rejects.toThrow("failed to push");
    const tips = await beforePush({ store, cwd: repo.dir }, "", readFileSync(world.path("app/.git/input"), "utf8"));
    const branches = pushed.filter(([, from, kind]) => from && kind === "heads").map(([branch]) => ({ sha, branch }));
    expect(new Set(tips)).toEqual(new Set(branches));
  });
  await fc.assert(property, runs(12));
});

test("the hook takes a result for posted only where the URL names the same repository", async () => {
  using world = new World();
  using cleanUp = new DisposableStack();
  const store = cleanUp.adopt(new Store(world.path("state")), (one) => one.close());
  const url = fc
    .tuple(
      oneOf("", "https://", "ssh://", "file://"),
      oneOf("", "git@", "me:pw@", "b.test:a@", "b.test#@"),
      oneOf(...pieces("a.test/ A.test: a.test:/ b.test/")),
      oneOf("1/app", "1/App", "2/app"),
      oneOf("", "/", ".git", ".git/"),
    )
    .map((parts) => parts.join(""));
  const property = fc.asyncProperty(url, async (text) => {
    const { hostname, segments = [] } = parseNetworkUrl(text) ?? {};
    const isSame = [hostname, ...segments].join("/").toLowerCase() === "a.test/1/app";
    const isUsual = /^(https:\/\/(me:pw@)?a\.test\/|git@A\.test:)1/.test(text);
    if (isUsual || !isSame) expect(await isQuickYes(store, text, "a.test/1/app")).toBe(isUsual);
  });
  await fc.assert(property, runs(300));
});

test("a submodule's relative URL leads where git has it lead", async () => {
  using world = new World();
  const repo = await world.repo("a/b/c/app", { a: "" });
  await repo.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
  const start = oneOf(
    ...pieces("https://me:pw@a.test:8443/ git+ssh://a.test/ git@a.test: [::1]:/ a::https://a.test/ file:/// / ../"),
  );
  const path = fc.array(oneOf("a", "b.git", "~c", "d@e"), { maxLength: 2 });
  const property = fc.asyncProperty(start, path, fc.nat(2), oneOf("", "/"), async (origin, parts, up, end) => {
    // Above the root, git goes on to drop the host, and drover stays on it.
    const url = `${"../".repeat(Math.min(up, parts.length)) || "./"}lib.git`;
    const parent = parts.length > 0 ? origin + parts.join("/") + end : origin.replace(/(?<=\w)\/$/, end);
    repo.write({
      ".gitmodules": `[submodule "lib"]\npath = lib\nurl = ${url}\n`,
      ".git/config": `[remote "origin"]\nurl = ${parent}\n`,
    });
    const own = await submoduleUrl(repo, url);
    await repo.git("submodule", "init");
    const gits = await repo.git("config", "submodule.lib.url");
    // Git fetches from the worktree's root, and drover from elsewhere.
    if (origin === "../") expect(own).toBe(resolve(repo.dir, gits));
    else expect(own).toBe(gits.replace("a.test:/", "a.test:").replace(/^\/+/, "/"));
  });
  await fc.assert(property, { ...runs(12), endOnFailure: true });
});

test("a submodule of any name and path is found in what git writes of it", async () => {
  using world = new World();
  const repo = await world.repo("app", {});
  const signs = [...pieces(`a · . " \\ # ] é .path`), "\u2028"];
  const property = fc.asyncProperty(madeOf(signs, 4, 1), madeOf([...signs, "\n"], 4, 1), async (name, path) => {
    repo.write({ ".gitmodules": "" });
    for (const [key, value] of Object.entries({ path, url: "../lib" }))
      await repo.git("config", "-f", ".gitmodules", `submodule.${name}.${key}`, value);
    await repo.git("add", ".gitmodules");
    const found = await describeSubmodules(new Git(repo.dir), await repo.git("write-tree"), [{ path }]);
    expect(found).toEqual([{ name, url: "../lib", entry: { path } }]);
  });
  await fc.assert(property, { ...runs(15), endOnFailure: true });
});

test("a pattern keeps from inside a submodule what it keeps from above", () => {
  const parts = (...some) =>
    fc.array(oneOf("a", "b", ...some), { minLength: 1, maxLength: 3 }).map((all) => all.join("/"));
  const property = fc.property(
    oneOf("", "/"),
    parts("*", "**", "[ab]"),
    parts(),
    parts(),
    (root, glob, folder, file) => {
      const keeps = (patterns, path) => ignore().add(patterns).ignores(path);
      // A submodule is never kept whole.
      fc.pre(!keeps(root + glob, `${folder}/`));
      expect(keeps(keepWithin(folder, [root + glob]), file)).toBe(keeps(root + glob, `${folder}/${file}`));
    },
  );
  fc.assert(property, runs(500));
});

test("a remote is fetched from and pushed to where git says, under any rewriting", async () => {
  using world = new World();
  const repo = await world.repo("app");
  const url = madeOf(pieces("a a b : ."), 3, 1);
  const own = fc.tuple(oneOf("url", "pushurl"), url).map(([key, value]) => `[remote "a.b"]\n${key} = ${value}\n`);
  const rule = fc
    .tuple(oneOf("x", "y.", "a"), oneOf("insteadOf", "pushInsteadOf"), madeOf(["a", "b"], 2, 1))
    .map(([base, key, start]) => `[url "${base}"]\n${key} = ${start}\n`);
  const property = fc.asyncProperty(url, fc.array(fc.oneof(own, rule, rule)), async (first, rest) => {
    repo.write({ ".git/config": `[remote "a.b"]\nurl = ${first}\n${rest.join("")}` });
    const [{ rewritten, pushedTo }] = (await RemoteConfig.read(new Git(repo.dir))).remotes();
    expect(rewritten).toBe(await repo.git("remote", "get-url", "a.b"));
    const pushes = await repo.git("remote", "get-url", "--push", "--all", "a.b");
    expect(pushedTo.map((one) => one.rewritten)).toEqual(pushes.split("\n"));
  });
  await fc.assert(property, runs(20));
});
