// Runs the suite with Bun's runner, then names what was skipped or failed, and counts the results. Arguments go to `bun test`.
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { shareGitea } from "../test/support/gitea.ts";

/** The install, real-agent, browser, fault and OpenAPI tests, which run only when they are named. */
const HEAVY = "test/heavy";

type Many<T> = T | T[] | undefined;

interface Case {
  "@name": string;
  "@file": string;
  skipped?: unknown;
  failure?: { "#text"?: string };
}

interface Suite {
  testsuite: Many<Suite>;
  testcase: Many<Case>;
}

function casesOf(suite: Suite): Case[] {
  return [...[suite.testcase ?? []].flat(), ...[suite.testsuite ?? []].flat().flatMap(casesOf)];
}

const folder = mkdtempSync(join(tmpdir(), "drover-run-"));
const report = Bun.file(join(folder, "junit.xml"));
const given = process.argv.slice(2);
const heavy = given.some((argument) => argument.includes(HEAVY));
const flags = [
  // Tests also wait, so one worker for each core would leave a quarter of the machine idle.
  `--parallel=${availableParallelism() + 2}`,
  // Loading the stand-ins anew for each file would take longer than most files do.
  "--no-isolate",
  // With each file's usual time, the slow ones start first. `npm test -- --update-timings` measures them again.
  "--timings=test/timings.json",
  "--timeout=120000",
  "--reporter=junit",
  `--reporter-outfile=${report.name}`,
  ...(heavy ? [] : [`--path-ignore-patterns=${HEAVY}/**`]),
];
const socket = join(folder, "gitea.sock");
const gitea = shareGitea(socket);
const runner = Bun.spawn([process.execPath, "--no-env-file", "test", ...flags, ...given], {
  stdio: ["ignore", "inherit", "inherit"],
  env: { ...process.env, DROVER_TEST_GITEA_SOCKET: socket, DROVER_TEST_COMPILED: heavy ? "" : folder },
});
const exitCode = await runner.exited;
await gitea.stop(true);
const cases = (await report.exists()) ? casesOf(Bun.XML.parse(await report.text()).testsuites as unknown as Suite) : [];
rmSync(folder, { recursive: true, maxRetries: 5 });

const skipped = cases.filter((test) => "skipped" in test);
const failures = cases.filter((test) => "failure" in test);
const passed = cases.length - skipped.length - failures.length;
const forbiddenSkips = process.env.DROVER_TEST_NO_SKIP === "1" ? skipped.length : 0;
// A file that cannot be loaded fails the run without appearing in the report.
const failed = Math.max(failures.length, exitCode === 0 ? 0 : 1) + forbiddenSkips;

for (const test of skipped) console.log(`skipped: ${test["@file"]}: ${test["@name"]}`);
// A CI service may keep only the end of the output.
for (const test of failures.slice(0, 10))
  console.log(`failed: ${test["@file"]}: ${test["@name"]}\n${test.failure?.["#text"]?.slice(0, 1000) ?? ""}`);
console.log(
  `${passed} passed, ${failed} failed${skipped.length > forbiddenSkips ? `, ${skipped.length} skipped` : ""}`,
);
process.exitCode = failed > 0 ? 1 : 0;
