import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { waitFor } from "../src/index.ts";
import { until, World, writeFiles } from "./support/world.ts";

const SIMULATOR = '{ name: "iPhone 18", deviceType: "type.iPhone", runtime: "runtime.iOS" }';
const CREATE = ["xcrun", "simctl", "create", "iPhone 18", "type.iPhone", "runtime.iOS"];
const removal = (udid) => ["shutdown", "delete"].map((verb) => ["xcrun", "simctl", verb, udid]);

/** Stand-ins for Xcode's programs. Returns a function that lists their calls so far. */
function installXcode(world) {
  const log = world.path("calls");
  const record = `#!/bin/sh
[ "$DEVELOPER_DIR" = "${world.path("Xcode")}" ] || exit 70
(IFS='|'; echo "\${0##*/}|$*") >>"${log}"`;
  mkdirSync(world.path("Xcode"));
  world.program("xcrun", `${record}\nif [ "$2" = create ]; then echo "UDID-$(grep -c create "${log}")"; fi\n`);
  world.program(
    "xcodebuild",
    `${record}
case $* in *Broken*) exit 65 ;; build-for-testing*) ;; *) exit 0 ;; esac
scheme=$5
while [ "$1" != -derivedDataPath ]; do shift; done
mkdir -p "$2/Build/Products" && cd "$2/Build/Products"
touch "$scheme.xctestrun" && touch -t 202001010000 A-old.xctestrun Z-old.xctestrun
`,
  );
  const lines = () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []);
  return () => lines().map((line) => line.split("|"));
}

function config(world, checks, options = `developerDir: "${world.path("Xcode")}", simulator: ${SIMULATOR}`) {
  return {
    "local-check.config.ts": `import type { ConfigFunction } from "@badbundle/local-check";
export default (({ xcode, waitFor }) => {
  const ios = xcode({ ${options} });
  return { setup: [ios.setup], worktree: { keep: ["App/.build"] }, checks: [${checks}] };
}) satisfies ConfigFunction;`,
  };
}

const check = async (repo) => (await repo.drover(["check", "--json"])).json;
const outcomes = ({ checks }) => checks.map(({ name, outcome }) => `${name}: ${outcome}`);

describe("xcode", () => {
  test("gives xcrun and xcodebuild their arguments", async () => {
    using world = new World();
    const calls = installXcode(world);
    const checks = `
      ios.build({ workspace: "My App.xcworkspace", scheme: "App", destination: "platform=macOS", flags: ["-quiet"] }),
      ios.buildForTesting({ workspace: "W", scheme: "CI", testPlan: "All" }),
      ios.testWithoutBuilding(),
      ios.testWithoutBuilding({ name: "Again", destination: "d", parallel: true, collectDiagnostics: true, flags: ["-x"] }),
      { name: "Where", run: (ctx) => Bun.write("${world.path("cache-dir")}", ctx.cacheDir) }`;
    const result = await check(await world.repo("app", config(world, checks)));

    expect(outcomes(result)).toEqual(["Build", "Build tests", "Tests", "Again", "Where"].map((n) => `${n}: passed`));
    const data = `${readFileSync(world.path("cache-dir"), "utf8")}/DerivedData`;
    const tests = `xcodebuild|test-without-building|-xctestrun|${data}/Build/Products/CI.xctestrun`;
    expect(calls()).toEqual([
      CREATE,
      ...[
        `xcodebuild|build|-workspace|My App.xcworkspace|-scheme|App|-destination|platform=macOS|-derivedDataPath|${data}|-quiet`,
        `xcodebuild|build-for-testing|-workspace|W|-scheme|CI|-testPlan|All|-destination|id=UDID-1|-derivedDataPath|${data}`,
        `${tests}|-destination|id=UDID-1|-parallel-testing-enabled|NO|-collect-test-diagnostics|never`,
        `${tests}|-destination|d|-parallel-testing-enabled|YES|-x`,
      ].map((line) => line.split("|")),
      ...removal("UDID-1"),
    ]);
  });

  test("runs an app's config: spread checks, skips, a missing tool, and each build just before its tests", async () => {
    using world = new World();
    const calls = installXcode(world);
    const checks = `
      {
        name: "Fastlane",
        async skip(ctx) {
          const wanted = (await Bun.file(ctx.worktree + "/.ruby-version").text()).trim();
          const { exitCode } = await ctx.capture(["no-such-rbenv", "prefix"], { env: { RBENV_VERSION: wanted } });
          return exitCode === 127 ? "Ruby " + wanted + " is missing" : undefined;
        },
        run: ["false"],
      },
      ...["Unit", "Snapshots", "UI"]
        .flatMap((scheme) => [
          ios.buildForTesting({ name: "Build " + scheme, workspace: "W", scheme }),
          ios.testWithoutBuilding({ name: scheme }),
        ])
        .map((check) => ({ ...check, skip: () => check.name.endsWith("UI") && !process.env.WITH_UI && "Not asked for" })),
      {
        name: "Launch",
        async run(ctx) {
          ctx.log("Products are in " + ios.derivedData(ctx));
          await ctx.exec(["xcrun", "launch", ios.destination], { env: { QUIET: "1" } });
        },
      }`;
    const repo = await world.repo("app", { ...config(world, checks), ".ruby-version": "3.4.1\n" });

    expect((await repo.localCheck([])).code).toBe(0);
    const testRuns = calls().filter((call) => call[1] === "test-without-building");
    expect(testRuns.map((call) => call[3].split("/").at(-1))).toEqual(["Unit.xctestrun", "Snapshots.xctestrun"]);
    expect(calls()).toContainEqual(["xcrun", "launch", "id=UDID-1"]);
    const skipped = (await check(repo)).checks.filter(({ outcome }) => outcome === "skipped");
    expect(skipped.map(({ reason }) => reason)).toEqual(["Ruby 3.4.1 is missing", "Not asked for", "Not asked for"]);
  });

  test("deletes the simulator after a failure, and only once", async () => {
    using world = new World();
    const calls = installXcode(world);
    const repo = await world.repo("app", config(world, 'ios.build({ workspace: "W", scheme: "Broken" })'));
    expect(outcomes(await check(repo))).toEqual(["Build: failed"]);
    await check(repo);
    const simctl = calls().filter(([program]) => program === "xcrun");
    expect(simctl).toEqual([CREATE, ...removal("UDID-1"), CREATE, ...removal("UDID-2")]);
  });

  test("deletes the simulator that a killed run left", async () => {
    using world = new World();
    const calls = installXcode(world);
    const repo = await world.repo("app", config(world, '{ name: "Die", run: () => process.kill(process.pid, 9) }'));
    await check(repo);
    await repo.commit(config(world, '{ name: "Pass", run: ["true"] }'));
    await check(repo);
    expect(calls()).toEqual([CREATE, ...removal("UDID-1"), CREATE, ...removal("UDID-2")]);
  });

  test("runs at the same moment keep their own simulators", async () => {
    using world = new World();
    const calls = installXcode(world);
    const wait = `{ name: "Wait", run: () => waitFor(() => Bun.file("${world.path("go")}").exists(), { interval: 20 }) }`;
    const repo = await world.repo("app", config(world, `{ name: "Mark", run: ["xcrun", "mark"] }, ${wait}`));
    const first = check(repo);
    await until(() => calls().length === 2);
    await repo.commit(config(world, '{ name: "Pass", run: ["true"] }'));
    await check(repo);
    writeFiles(world.root, { go: "" });
    expect((await first).state).toBe("success");
    expect(calls()).toEqual([CREATE, ["xcrun", "mark"], CREATE, ...removal("UDID-2"), ...removal("UDID-1")]);
  });

  test.each([
    ["/Applications/Xcode_0.1.app/Contents/Developer", "ios.testWithoutBuilding()", 'version: "0.1"'],
    ["Could not create the simulator", "ios.testWithoutBuilding()", `simulator: ${SIMULATOR}`],
    ["There is no destination", 'ios.build({ workspace: "W", scheme: "S" })', ""],
    ["There is no .xctestrun", "ios.testWithoutBuilding()", undefined],
    ["The simulator does not exist yet", "{ name: ios.destination }", undefined],
  ])("explains: %s", async (message, checks, options) => {
    using world = new World();
    installXcode(world);
    const repo = await world.repo("app", config(world, checks, options));
    const { code, output } = await repo.drover(["check"]);
    expect(code).not.toBe(0);
    expect(output).toContain(message);
  });
});

describe("waitFor", () => {
  const never = () => new Promise(() => {});

  test("returns the first truthy value", async () => {
    const answers = [0, undefined, "ready", "later"];
    expect(await waitFor(async () => answers.shift(), { interval: 1, timeout: Infinity })).toBe("ready");
  });

  test("times out, even while the condition hangs", async () => {
    await expect(waitFor(() => false, { timeout: 20 })).rejects.toThrow("Timed out after 20ms waiting for condition");
    await expect(waitFor(never, { timeout: 20, description: "the port" })).rejects.toThrow("waiting for the port");
  });

  test("ends with the signal's reason, and asks no more", async () => {
    const stop = new AbortController();
    let asked = 0;
    const waiting = waitFor(() => ++asked < 0, { interval: 5, signal: stop.signal });
    stop.abort(new Error("Stopped"));
    await expect(waiting).rejects.toThrow("Stopped");
    await expect(waitFor(() => ++asked, { signal: stop.signal })).rejects.toThrow("Stopped");
    await Bun.sleep(30);
    expect(asked).toBe(1);
  });

  test("passes on what the condition throws", async () => {
    await expect(waitFor(() => JSON.parse("{"))).rejects.toThrow(SyntaxError);
  });
});
