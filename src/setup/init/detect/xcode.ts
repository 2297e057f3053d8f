import { basename, extname, join } from "node:path";
import * as v from "valibot";
import type { SimulatorOptions } from "../../../config/api.ts";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { command, placeholder } from "../../../scripts/shell-task.ts";
import { bash, commandLine } from "../../../scripts/split/shell-text.ts";
import { capture } from "../../../system/exec.ts";
import type { Omission } from "../draft.ts";
import type { Found } from "./found.ts";

const deviceType = v.object({ name: v.string(), identifier: v.string() });
const runtime = v.object({ identifier: v.string(), supportedDeviceTypes: v.optional(v.array(deviceType), []) });
const runtimeList = v.pipe(v.string(), v.parseJson(), v.object({ runtimes: v.array(runtime) }));

async function installedPhone(): Promise<SimulatorOptions | undefined> {
  const { stdout } = await capture(["xcrun", "simctl", "list", "runtimes", "available", "--json"], { timeout: 20_000 });
  const listed = v.safeParse(runtimeList, stdout);
  const newest = listed.success
    ? listed.output.runtimes.findLast(({ identifier }) => identifier.includes(".iOS-"))
    : undefined;
  const phone = newest?.supportedDeviceTypes.find(({ name }) => name.startsWith("iPhone"));
  return newest && phone && { name: phone.name, deviceType: phone.identifier, runtime: newest.identifier };
}

/** Runs a command on a simulator that is made for it, so that the user's own are left as they are. */
function onSimulator(argv: string[], { deviceType, runtime }: SimulatorOptions): string[] {
  const lines = [
    `udid=$(${commandLine(["xcrun", "simctl", "create", "drover", deviceType, runtime])})`,
    `trap 'xcrun simctl shutdown "$udid" || true; xcrun simctl delete "$udid"' EXIT`,
    `${commandLine(argv)} -destination "id=$udid"`,
  ];
  return bash(`${lines.join("\n")}\n`);
}

export async function detectXcode(files: RepoFiles, folder: string): Promise<Found | undefined> {
  const paths = files.below(folder);
  const bundle = (pattern: RegExp): string | undefined => paths.find((path) => pattern.test(path))?.split("/")[0];
  const [workspace, project] = [bundle(/^[^/]+\.xcworkspace\//), bundle(/^[^/]+\.xcodeproj\//)];
  const container = workspace ?? project;
  if (!container) {
    const from = files.first(folder, "Package.swift");
    return from
      ? {
          from,
          tasks: [command("Tests", ["swift", files.text(from).includes(".testTarget") ? "test" : "build"], folder)],
        }
      : undefined;
  }

  const from = join(folder, container);
  const stem = basename(container, extname(container));
  const schemes = paths.filter((path) => /^[^/]+\/xcshareddata\/xcschemes\/[^/]+\.xcscheme$/.test(path));
  const shared = schemes.find((path) => basename(path, ".xcscheme") === stem) ?? schemes[0];
  const settings = files.text(project && join(folder, project, "project.pbxproj"));
  const hasTests = shared
    ? /<(TestableReference|TestPlanReference)\b/.test(files.text(join(folder, shared)))
    : settings.includes("bundle.unit-test");
  const forMac = /SDKROOT = macosx/.test(settings) && !/SDKROOT = iphoneos/.test(settings);
  const simulator = hasTests && !forMac ? await installedPhone() : undefined;
  const canTest = hasTests && (forMac || simulator !== undefined);
  const destination = forMac ? "platform=macOS" : "generic/platform=iOS Simulator";
  const argv = [
    ...["xcodebuild", canTest ? "test" : hasTests ? "build-for-testing" : "build"],
    ...[workspace ? "-workspace" : "-project", container, "-scheme", shared ? basename(shared, ".xcscheme") : stem],
    ...["-derivedDataPath", `${placeholder("cache")}/DerivedData`],
  ];
  const run = simulator ? onSimulator(argv, simulator) : [...argv, "-destination", destination];
  const untested: Omission = {
    kind: "platform",
    where: from,
    reason: "its tests are only built: no iOS simulator was found",
  };
  // A scheme's name says nothing about what the command does.
  const task = { ...command(canTest ? "Tests" : "Build", run, folder), script: argv.slice(0, 2).join(" ") };
  return { from, tasks: [task], omissions: hasTests && !canTest ? [untested] : [] };
}
