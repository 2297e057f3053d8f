// What drover would hand to macOS. No test runs a profile there.
import { expect, test } from "bun:test";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { hidingAround } from "../src/agent/codex/nesting.ts";
import { bunCommand } from "../src/system/exec.ts";
import { openedPull } from "./support/babysit.ts";
import { tomlWith } from "./support/machine.ts";
import { testWith } from "./support/programs.ts";
import { projectRoot, World, writeFiles } from "./support/world.ts";

/** The environment and the profile, from a process that takes itself to be on a Mac. */
async function asOnMac(world) {
  world.program("getconf", `#!/bin/sh\necho ${world.path("folders/T")}/\n`);
  const [checkout, tools] = ["checkout", "tools"].map((name) => join(world.home, 'Library/a "b"', name));
  writeFiles(checkout, { ".git/HEAD": "" });
  const policy = { writable: [checkout, tools], readable: [join(checkout, ".git")], hidden: [] };
  writeFiles(world.root, {
    "folders/T/other": "",
    "mac.js": `Object.defineProperty(process, "platform", { value: "darwin" });
      const { confine, confinedEnvironment } = await import("${projectRoot}/src/system/sandbox/sandbox.ts");
      const env = confinedEnvironment(${JSON.stringify(tools)});
      console.log(JSON.stringify({ env, profile: confine([], ${JSON.stringify(policy)}).at(-1) }));`,
  });
  const { env, profile } = (await world.run(bunCommand(world.path("mac.js")))).json;
  /** The last rule that matches wins. */
  const answer = (operation, path) => {
    const rules = [
      ...profile.matchAll(/^\((allow|deny) ([^(]+)\((subpath|literal) (".*")\)(?: \(with errno (\w+)\))?\)$/gm),
    ];
    const rule = rules.findLast(([, , operations, filter, quoted]) => {
      const named = JSON.parse(quoted);
      const matches = path === named || (filter === "subpath" && path.startsWith(`${named}/`));
      return matches && operations.split(" ").includes(operation);
    });
    return rule?.[5] ?? rule?.[1];
  };
  return { env, profile, answer, checkout };
}

test("a hidden file looks missing, and the folders and links on the way to what is shown can be read", async () => {
  using world = new World();
  writeFiles(world.home, { ".yarnrc": "", ".m2/settings.xml": "", "store/bin/tool": "#!/bin/sh\n" });
  symlinkSync("store", join(world.home, "profile"));
  world.env.PATH += `:${world.home}/profile/bin`;
  const { answer, checkout } = await asOnMac(world);
  for (const operation of ["file-read-data", "file-read-metadata", "file-test-existence"]) {
    const answers = (...names) => new Set(names.map((name) => answer(operation, join(world.home, name))));
    expect(answers(".yarnrc", ".m2", ".m2/settings.xml", "Library/other")).toEqual(new Set(["ENOENT"]));
    expect(answers(".", "..", "Library", 'Library/a "b"', "profile", "store/bin/tool")).toEqual(new Set(["allow"]));
  }
  const paths = [join(checkout, "file"), join(checkout, ".git/HEAD"), join(world.home, "store/bin/tool")];
  expect(paths.map((path) => answer("file-write*", path))).toEqual(["allow", "deny", "deny"]);
});

test("mktemp has a folder of its own in /var/folders, and Cargo needs no security server", async () => {
  using world = new World();
  const { env, profile, answer } = await asOnMac(world);
  const own = world.path("folders/T", env.DIRHELPER_USER_DIR_SUFFIX);
  expect(existsSync(own)).toBe(true);
  expect([own, env.TMPDIR, world.path("folders/T/other")].map((path) => answer("file-write*", path))).toEqual([
    "allow",
    "allow",
    "deny",
  ]);
  expect(profile).toContain("(deny file-write*)\n");
  expect(profile).toContain('(deny mach-lookup (global-name "com.apple.SecurityServer"');
  expect(env.CARGO_NET_GIT_FETCH_WITH_CLI).toBe("true");
});

test("SwiftPM is told to start no sandbox, and Xcode says at once which setting it needs", async () => {
  using world = new World();
  world.program("swift", '#!/bin/sh\necho "$*"\n');
  const { env } = await asOnMac(world);
  const run = (script) => world.run(["sh", "-c", script], { env });
  expect((await run("swift test -v; xcrun swift build; swift run --disable-sandbox a; swift --version")).stdout).toBe(
    "test --disable-sandbox -v\nbuild --disable-sandbox\nrun --disable-sandbox a\n--version\n",
  );
  for (const command of ["xcodebuild test -scheme A", "xcrun xcodebuild build", "xcrun simctl create a b c"])
    expect(await run(command)).toMatchObject({ code: 1, stderr: expect.stringContaining("needs sandbox = false") });
});

const KIT = `export default ({ xcode }) => {
  const phone = xcode({ simulator: { name: "a", deviceType: "b", runtime: "c" } });
  return { setup: [phone.setup], checks: [phone.build({ workspace: "A.xcworkspace", scheme: "A" })] };
};`;

testWith("bwrap").each([
  ["the kit", { "drover.config.ts": KIT }],
  ["what init writes", tomlWith([{ run: ["xcodebuild", "test", "-project", "A.xcodeproj", "-scheme", "A"] }])],
])("under babysit, %s gives an error that names the setting, and no agent runs", async (_, base) => {
  using world = new World();
  world.env.PATH = `${projectRoot}/src/system/sandbox/macos:${world.env.PATH}`;
  using pull = await openedPull("github", world, { base });
  const run = await pull.babysit();
  expect((await pull.hosted.statuses(pull.sha)).at(-1).state, run.output).toBe("error");
  expect(pull.roles()).toEqual([]);
  expect(await pull.inbox()).toMatchObject([{ detail: expect.stringContaining('Set sandbox = false under [repos."') }]);
});

test("codex is denied all that lies around a readable path", () => {
  using world = new World();
  writeFiles(world.home, { "code/app/objects/pack": "", "code/app/.env": "", "code/other/.env": "" });
  const readable = { path: join(world.home, "code/app/objects"), access: "readable" };
  const denied = [".gitconfig", "code/app/.env", "code/other"].map((name) => join(world.home, name));
  const rules = hidingAround([{ path: world.home, access: "hidden" }, readable]);
  expect(new Set(rules)).toEqual(new Set([readable, ...denied.map((path) => ({ path, access: "hidden" }))]));
});
