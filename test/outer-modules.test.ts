import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expectGreen, tomlWith } from "./support/machine.ts";
import { World, writeFiles } from "./support/world.ts";

const STRAY = { "node_modules/leftpad/index.js": "" };
const IMPORTS = { "t.js": 'require("leftpad");', "run.sh": "node t.js" };

test.concurrent.each([
  ["a package.json", { ...tomlWith(["sh run.sh"]), "web/package.json": "{}" }],
  ["a command that runs Node", tomlWith(["node t.js"])],
])("packages above the checkout are an error for %s, and the remedy works", async (_, files) => {
  using world = new World();
  writeFiles(world.home, STRAY);
  const repo = await world.repo("app", { ...IMPORTS, ...files });
  const { code, json } = await repo.drover(["check", "--json"]);
  expect([code, json.state]).toEqual([2, "error"]);
  expect(json.problem).toContain(`${world.home}/node_modules`);
  expect(json.problem).toMatch(/leftpad.*LOCAL_CHECK_CACHE_DIR/s);
  const moved = await repo.drover(["check", "--json"], { env: { LOCAL_CHECK_CACHE_DIR: world.path("cache") } });
  expect(moved.json.state).toBe("failure");
});

test.concurrent("a folder that holds no package, or a commit with no use for one, is no error", async () => {
  using world = new World();
  writeFiles(world.home, { "node_modules/.cache/a": "", "node_modules/@scope/.keep": "" });
  await expectGreen(await world.repo("web", { ...tomlWith(["node -e 1"]), "package.json": "{}" }));
  writeFiles(world.home, STRAY);
  await expectGreen(await world.repo("other", { ...tomlWith(["node -e 1"]), "README.md": IMPORTS["t.js"] }));
  const declares = { "package.json": '{ "dependencies": { "leftpad": "1" } }' };
  await expectGreen(await world.repo("declares", { ...tomlWith(["node -e 1"]), ...IMPORTS, ...declares }));
});

const TOOL = { "node_modules/linter/cli": "#!/bin/sh\n" };
const manifest = (data) => ({ "package.json": JSON.stringify(data) });

async function problemOf(world, name, files) {
  const repo = await world.repo(name, { ...tomlWith(["true"]), ...files });
  return (await repo.drover(["check", "--json"])).json.problem ?? "none";
}

test.concurrent("a program above the checkout is an error where the commit runs it and does not install it", async () => {
  using world = new World();
  writeFiles(world.home, { ...TOOL, "node_modules/.bin/.keep": "" });
  for (const name of ["linter", "lint-it", "git"])
    symlinkSync("../linter/cli", join(world.home, "node_modules/.bin", name));
  const scripts = { linter: "git status && A=1 linter ." };
  const strays = {
    script: { ...manifest({ scripts }), ...tomlWith(["npm run linter"]) },
    npx: tomlWith([{ run: ["npx", "--no", "lint-it"] }]),
    shell: { ...manifest({ scripts: { a: "sh a.sh" } }), "a.sh": "cd src; lint-it .\n" },
  };
  for (const [name, files] of Object.entries(strays))
    expect(await problemOf(world, name, files), name).toMatch(/would supply the program lint(er|-it), /);
  const fine = {
    declared: manifest({ scripts, devDependencies: { linter: "1" } }),
    locked: { ...manifest({ scripts }), "yarn.lock": '"linter@^1", linter@1:\n  version "1"\n' },
    "other-package": { ...manifest({ scripts }), "package-lock.json": '{"packages":{"a":{"bin":{"linter":"a"}}}}' },
    "only-named": { ...manifest({ scripts: { a: "git status; npm run lint-it" } }), "README.md": "npx linter" },
  };
  for (const [name, files] of Object.entries(fine)) expect(await problemOf(world, name, files), name).toBe("none");
});

test.concurrent("so are types that TypeScript would take from there", async () => {
  using world = new World();
  writeFiles(join(world.home, "node_modules/@types"), {
    "node/index.d.ts": "declare var process: any;",
    "scope__pad/index.d.ts": "export function pad(): void;",
  });
  const tsconfig = (compilerOptions) => ({ "tsconfig.json": `// A comment\n${JSON.stringify({ compilerOptions })}` });
  const padding = { "a.ts": 'import "@scope/pad";', ...manifest({ dependencies: { "@scope/pad": "1" } }) };
  const peer = { packages: { "node_modules/vite": { peerDependencies: { "@types/node": "*" } } } };
  const strays = {
    automatic: [{ ...tsconfig({}), "package-lock.json": JSON.stringify(peer) }, "@types/node"],
    listed: [tsconfig({ types: ["node"] }), "@types/node"],
    imported: [{ ...tsconfig({ types: [] }), ...padding }, "@types/scope__pad"],
  };
  for (const [name, [files, stray]] of Object.entries(strays))
    expect(await problemOf(world, name, files), name).toContain(`would supply ${stray}, `);
  const fine = {
    "no-typescript": padding,
    excluded: { ...tsconfig({ types: [] }), "web/tsconfig.json": '{ "extends": "../tsconfig.json" }' },
    installed: { ...tsconfig({}), "pnpm-lock.yaml": "packages:\n  '@types/node@22.0.0':\n" },
  };
  for (const [name, files] of Object.entries(fine)) expect(await problemOf(world, name, files), name).toBe("none");
});
