import { expect, test } from "bun:test";
import { outcomes, tomlOf } from "./support/checks.ts";
import { json, scripts, steps, workflow } from "./support/init.ts";
import { World } from "./support/world.ts";

/** Commits a change, checks it, and lists the checks that were not reused. */
function checking(repo) {
  return async (change = {}) => {
    await repo.commit(change);
    const ran = Object.entries(outcomes(await repo.drover(["check", "--json"])));
    return ran.filter(([, outcome]) => outcome !== "reused").map((entry) => entry.join(" "));
  };
}

const member = (name, own, files) => ({
  [`packages/${name}/package.json`]: json({ name, version: "1.0.0", main: "dist/index.js", scripts: own }),
  ...Object.fromEntries(Object.entries(files).map(([path, text]) => [`packages/${name}/${path}`, text])),
});
const exporting = (n) => `exports.n = ${n};`;
const expecting = (name) => `require("assert").equal(require("${name}").n, 1);`;

test.concurrent("a package that uses a sibling's build without declaring it is keyed on that build", async () => {
  using world = new World();
  const [build, unit] = ["cp -r src dist", "node --test t.js"];
  const runs = ["npm ci --offline --no-audit", "npm run build -ws --if-present", "npm test -ws --if-present"];
  const repo = await world.repo("app", {
    ...scripts({}, { workspaces: ["packages/*"] }),
    ...workflow({ ci: steps(...runs) }),
    ...member("core", { build }, { "src/index.js": exporting(1) }),
    ...member("e2e", { test: unit }, { "t.js": expecting("core") }),
    ...member("lone", { build, test: unit }, { "src/index.js": exporting(1), "t.js": expecting("lone") }),
  });
  await world.run(["npm", "install", "--offline", "--package-lock-only"], { cwd: repo.dir });
  await repo.commit();
  await repo.drover(["init", "--no-hook"]);
  const next = checking(repo);
  expect(await next()).toHaveLength(5);

  expect(await next({ "packages/e2e/t.js": `${expecting("core")}\n` })).toEqual(["e2e test passed"]);
  expect(await next({ "packages/lone/src/index.js": exporting("1.0") })).toEqual([
    "lone build passed",
    "lone test passed",
  ]);
  expect(await next({ "packages/core/src/index.js": exporting("1.0") })).toEqual([
    "core build passed",
    "e2e test passed",
  ]);
  expect(await next({ "packages/core/src/index.js": exporting(2) })).toContain("e2e test failed");
});

test.concurrent("so is one that only lists that build", async () => {
  using world = new World();
  const build = (name) => ({ name, needs: [], inputs: [name], outputs: "auto", script: `cp -r ${name} ${name}-built` });
  const list = { name: "list", needs: [], after: ["a", "b"], inputs: ["own"], script: "ls a-built | grep one" };
  const repo = await world.repo("app", {
    ...tomlOf([build("a"), build("b"), list]),
    "a/one": "",
    "b/one": "",
    own: "",
  });
  const next = checking(repo);
  expect(await next()).toHaveLength(3);
  expect(await next({ "b/one": null, "b/two": "" })).toEqual(["b passed"]);
  expect(await next({ "a/one": null, "a/two": "" })).toEqual(["a passed", "list failed"]);
});

const step = (name, script, more) => ({ name, script, inputs: "auto", needs: [], ...more });
const maker = (name, script, more) => step(name, script, { outputs: "auto", ...more });

test.concurrent("what a build took from another's outputs counts for the checks that need it", async () => {
  using world = new World();
  const checks = [
    maker("A", "cp a a.out"),
    maker("B", "cp a.out b.out", { after: ["A"], ignore: ["a"] }),
    step("C", "grep good b.out", { needs: ["B"], ignore: ["a"] }),
  ];
  const next = checking(await world.repo("app", { ...tomlOf(checks), a: "good" }));
  await next();
  expect(await next({ a: "bad" })).toEqual(["A passed", "B passed", "C failed"]);
});

test.concurrent("outputs that can't be put back count without being opened", async () => {
  using world = new World();
  const checks = [
    maker("A", "echo 1 > out", { ignore: ["b"] }),
    maker("B", "cat b >> out", { after: ["A"] }),
    step("C", "true", { after: ["B"], ignore: ["b"] }),
  ];
  const next = checking(await world.repo("app", { ...tomlOf(checks), b: "1" }));
  await next();
  expect(await next({ b: "2" })).toContain("C passed");
});

test.concurrent("a check that has to run again for another job finds the outputs that it uses", async () => {
  using world = new World();
  const checks = [
    maker("A", "echo 1 > out", { job: "one", ignore: ["c"] }),
    step("B", "cat out", { job: "one", after: ["A"], ignore: ["c"] }),
    step("C", "cat c", { job: "two", needs: ["B"] }),
  ];
  const next = checking(await world.repo("app", { ...tomlOf(checks, { jobs: { one: {}, two: {} } }), c: "1" }));
  await next();
  expect(await next({ c: "2" })).toEqual(["B passed", "C passed"]);
});
