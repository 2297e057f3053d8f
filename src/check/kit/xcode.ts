import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { BuildOptions, Check, Context, Teardown, TestOptions, Xcode, XcodeOptions } from "../../config/api.ts";
import { createSimulator, deleteSimulator } from "./simulator.ts";

function derivedData(ctx: Context): string {
  return join(ctx.cacheDir, "DerivedData");
}

function selectXcode(ctx: Context, { developerDir, version }: XcodeOptions): void {
  const folder = developerDir ?? (version && `/Applications/Xcode_${version}.app/Contents/Developer`);
  if (!folder) return;
  if (!existsSync(folder)) throw new Error(`There is no Xcode at ${folder}. Install it, or set developerDir.`);
  ctx.env.DEVELOPER_DIR = folder;
}

function newestTestRun(ctx: Context): string {
  const products = join(derivedData(ctx), "Build", "Products");
  const [newest] = (existsSync(products) ? readdirSync(products) : [])
    .filter((name) => name.endsWith(".xctestrun"))
    .map((name) => join(products, name))
    .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  if (!newest) throw new Error(`There is no .xctestrun in ${products}. Run buildForTesting before this check.`);
  return newest;
}

export function xcode(options: XcodeOptions = {}): Xcode {
  let udid: string | undefined;

  async function setup(ctx: Context): Promise<Teardown | undefined> {
    selectXcode(ctx, options);
    if (!options.simulator) return undefined;
    udid = await createSimulator(ctx, options.simulator);
    return () => deleteSimulator(ctx);
  }

  function simulatorDestination(): string {
    if (udid) return `id=${udid}`;
    throw new Error(
      options.simulator
        ? "The simulator does not exist yet. List xcode's setup in the config's setup, and read destination inside a check."
        : "There is no destination. Give xcode() a simulator, or give the check a destination.",
    );
  }

  function buildCheck(action: string, defaultName: string, build: BuildOptions): Check {
    return {
      name: build.name ?? defaultName,
      run: (ctx) =>
        ctx.exec([
          ...["xcodebuild", action, "-workspace", build.workspace, "-scheme", build.scheme],
          ...(build.testPlan ? ["-testPlan", build.testPlan] : []),
          ...["-destination", build.destination ?? simulatorDestination()],
          ...["-derivedDataPath", derivedData(ctx)],
          ...(build.flags ?? []),
        ]),
    };
  }

  function testWithoutBuilding(test: TestOptions = {}): Check {
    return {
      name: test.name ?? "Tests",
      run: (ctx) =>
        ctx.exec([
          ...["xcodebuild", "test-without-building", "-xctestrun", newestTestRun(ctx)],
          ...["-destination", test.destination ?? simulatorDestination()],
          ...["-parallel-testing-enabled", test.parallel ? "YES" : "NO"],
          ...(test.collectDiagnostics ? [] : ["-collect-test-diagnostics", "never"]),
          ...(test.flags ?? []),
        ]),
    };
  }

  return {
    setup,
    get destination(): string {
      return simulatorDestination();
    },
    derivedData,
    build: (build) => buildCheck("build", "Build", build),
    buildForTesting: (build) => buildCheck("build-for-testing", "Build tests", build),
    testWithoutBuilding,
  };
}
