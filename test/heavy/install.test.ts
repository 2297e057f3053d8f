import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { packages } from "../../package-lock.json";
import { startRegistry } from "../support/registry.ts";
import { projectRoot, World, writeFiles } from "../support/world.ts";

const CONFIG = `import { type ConfigFunction, DEFAULT_CONTEXT, waitFor } from "drover";
export default (({ xcode }) => ({
  context: DEFAULT_CONTEXT,
  checks: [
    { name: "Files", run: ["test", "-f", "a.txt"], inputs: ["*.txt"] },
    { name: "Wait", run: (ctx) => waitFor(() => xcode().derivedData(ctx), { signal: ctx.signal }) },
  ],
})) satisfies ConfigFunction;
`;

// What a project may hold that Bun would otherwise apply to drover itself.
const DISTRACTIONS = {
  "bunfig.toml": 'preload = ["./crash.js"]\n',
  "crash.js": "process.exit(99);\n",
  "tsconfig.json": JSON.stringify({
    compilerOptions: { baseUrl: ".", paths: { commander: ["./crash.js"], valibot: ["./crash.js"] } },
  }),
};

let shared;
let registry;
let sources;

async function succeed(world, argv, options) {
  const run = await world.run(argv, options);
  if (run.code !== 0) throw new Error(`${argv.join(" ")} exited with ${run.code}:\n${run.output}`);
  return run;
}

beforeAll(async () => {
  shared = new World();
  registry = startRegistry(shared.path("packages"));
  const source = await shared.repo("drover");
  for (const name of ["bin", "src", "package.json", "package-lock.json", "tsconfig.json"]) {
    cpSync(join(projectRoot, name), join(source.dir, name), { recursive: true });
  }
  await source.commit();
  await succeed(shared, ["npm", "pack", "--offline", "--no-update-notifier", projectRoot]);
  sources = { tarball: shared.path(`drover-${version}.tgz`), "git URL": `git+file://${source.dir}` };
});

afterAll(() => {
  registry.stop(true);
  shared[Symbol.dispose]();
});

/** Returns the folder that the commands are linked into. */
async function install(repo, { installer, source, global, scripts, name = "drover" }) {
  const prefix = repo.world.path("my tools");
  const env = {
    npm_config_registry: registry.url.href,
    npm_config_cache: shared.path("npm-cache"),
    npm_config_prefix: prefix,
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
    BUN_INSTALL: prefix,
    DO_NOT_TRACK: "1",
  };
  const command = installer === "npm" ? ["npm", "install"] : [process.execPath, "add"];
  const flags = [global ? "--global" : "-D", ...(scripts ? [] : ["--ignore-scripts"])];
  const argv = [...command, ...flags, `${name}@${sources[source]}`];
  expect((await succeed(repo.world, argv, { cwd: repo.dir, env })).output).not.toContain("npm warn");
  return global ? join(prefix, "bin") : join(repo.dir, "node_modules/.bin");
}

const project = (world) =>
  world.repo("my app", {
    "drover.config.ts": CONFIG,
    "a.txt": "a",
    "package.json": "{}",
    ".gitignore": "node_modules",
  });

test("nothing that users install has an install script, or asks for more than Node 20", () => {
  const installed = Object.entries(packages).filter(([folder, { dev }]) => folder && !dev);
  const warned = installed.filter(
    ([, { engines, hasInstallScript }]) => hasInstallScript || !Bun.semver.satisfies("20.19.0", engines?.node ?? "*"),
  );
  expect(installed.length).toBeGreaterThan(50);
  expect(warned.map(([folder]) => folder)).toEqual([]);
});

// Every pair of choices occurs at least once.
describe.each([
  { installer: "npm", source: "tarball", global: true, scripts: true },
  { installer: "npm", source: "git URL", global: false, scripts: false },
  { installer: "Bun", source: "tarball", global: false, scripts: false },
  { installer: "Bun", source: "git URL", global: true, scripts: false },
  { installer: "Bun", source: "git URL", global: false, scripts: true, name: "@badbundle/local-check" },
])("$installer, $source, global: $global, scripts: $scripts", (way) => {
  test("installs commands that validate a commit", async () => {
    using world = new World();
    const repo = await project(world);
    const bin = await install(repo, way);
    repo.write(DISTRACTIONS);
    const passed = await succeed(world, [join(bin, "drover"), "check", "--json"], { cwd: repo.dir });
    expect(passed.json).toMatchObject({ state: "success", checks: [{ outcome: "passed" }, { outcome: "passed" }] });

    await repo.commit({ "a.txt": null, "b.txt": "b" });
    const failed = await world.run([join(bin, "local-check")], { cwd: repo.dir });
    expect(failed.code).toBe(1);
    expect(failed.output).toContain("Files failed");
  });
});

test("a config type-checks against the installed package, with and without Bun's types", async () => {
  using world = new World();
  const repo = await project(world);
  await install(repo, { installer: "Bun", source: "tarball", global: false, scripts: false });
  const tsc = (...args) =>
    world.run([join(projectRoot, "node_modules/.bin/tsc"), "--strict", "--noEmit", ...args], { cwd: repo.dir });
  repo.write({
    "wrong.ts": CONFIG.replace("inputs:", "input:").replace('name: "Files"', "name: 1"),
    "shell.ts": 'import type { Setup } from "drover";\nexport const s: Setup = async ({ $ }) => void $`ls`.nothrow();',
  });
  expect((await tsc("drover.config.ts")).output).toBe("");
  expect((await tsc("--module", "nodenext", "drover.config.ts")).output).toBe("");
  expect((await tsc("wrong.ts")).output).toContain("'number' is not assignable to type 'string'");
  const bunTypes = ["--skipLibCheck", "--typeRoots", join(projectRoot, "node_modules/@types"), "--types", "bun"];
  expect((await tsc(...bunTypes, "drover.config.ts", "shell.ts")).output).toBe("");
});

describe("the launcher", () => {
  /** A package with the real launchers, whose Bun builds only say which of them ran. */
  function packageWith(world, builds) {
    const root = world.path("node_modules/drover");
    cpSync(join(projectRoot, "bin"), join(root, "bin"), { recursive: true });
    for (const [build, script] of Object.entries(builds)) {
      writeFiles(world.path("node_modules/@oven"), { [`bun-${build}/bin/bun`]: script });
    }
    return join(root, "bin/drover");
  }

  test.each(["drover", "local-check"])("runs %s through a chain of links, with a bare PATH", async (name) => {
    using world = new World();
    mkdirSync(world.path("a folder"));
    symlinkSync(join(projectRoot, "bin", name), world.path("a folder/first"));
    symlinkSync("a folder/first", world.path("second"));
    const { stdout } = await succeed(world, ["/bin/sh", "-c", "./second --version"], { env: { PATH: "/nonexistent" } });
    expect(stdout).toContain(version);
  });

  test("picks the build that runs on this machine", async () => {
    using world = new World();
    const drover = packageWith(world, {
      "linux-x64": "#!/no/such/loader\n",
      "linux-x64-musl": "#!/bin/sh\necho musl\n",
    });
    expect((await succeed(world, [drover])).stdout).toBe("musl\n");
  });

  test("finds the binary that a project's own Bun has moved", async () => {
    using world = new World();
    const drover = packageWith(world, {});
    const moved = { "@oven/bun-linux-x64/package.json": "{}", "bun/bin/bun.exe": "#!/bin/sh\necho moved\n" };
    writeFiles(world.path("node_modules"), moved);
    expect((await succeed(world, [drover])).stdout).toBe("moved\n");
  });

  test("with no Bun, says so and exits 2", async () => {
    using world = new World();
    const { code, stderr } = await world.run([packageWith(world, {})]);
    expect(code).toBe(2);
    expect(stderr).toContain("found no Bun");
  });
});
