import { describe, expect, test } from "bun:test";
import { classify } from "./classify.ts";
import { excerptOf } from "./excerpt.ts";
import { signatureOf } from "./signature.ts";

const step = (script, output = "", settings = "shell: /usr/bin/bash -e {0}") =>
  `##[group]Run ${script.split("\n")[0]}\n${script}\n${settings}\n##[endgroup]\n${output}\n`;
const FAILED = "##[error]Process completed with exit code 1.\n";
const CHECKOUT = step("actions/checkout@v4", "Fetching the repository", "with:\n  depth: 1");
const job = (output) => CHECKOUT + step("make check", output) + FAILED;
const REFUSED = "gh: Resource not accessible by integration (HTTP 403)";

function kindOf(log, { changedPaths = ["src/cart.ts"], notes = [] } = {}) {
  return classify({ failure: { started: true, notes, log }, description: "", excerpt: excerptOf(log), changedPaths });
}

describe("what no commit can mend", () => {
  test.each([
    REFUSED,
    "##[error]HttpError: Resource not accessible by personal access token",
    "remote: Permission to acme/app.git denied to bot.",
    "ERROR: failed to push registry.example/app: denied: permission_denied: write_package",
    "##[error]Input required and not supplied: deploy-token",
    "npm error code ENEEDAUTH",
    "fatal: detected dubious ownership in repository at '/src'\nError: no revision",
    "/home/runner/work/_temp/a.sh: line 1: yarn: command not found",
  ])("%s", (output) => expect(kindOf(job(output))).toBe("setup"));

  test.each([
    ["a failing test", `not ok 1 - uploads\n${REFUSED}`],
    ["a compiler's error", `lib/tax.ts(1,7): error TS2304: Cannot find name 'x'.\n${REFUSED}`],
    ["a linter's finding", `  1:5  error  'a' is unused  no-unused-vars\n${REFUSED}`],
    ["a changed file", `Badly formatted: src/cart.ts\n${REFUSED}`],
    ["a refusal that the step outlived", `${REFUSED}\n${"working\n".repeat(40)}Error: the bundle is too large`],
    ["the app's own 403", "Error: Request failed with status code 403"],
    ["a tool of the project's", "sh: 1: eslint: not found"],
    ["an earlier error", "Error: no rate\nfatal: detected dubious ownership in repository at '/src'"],
  ])("is not %s", (_, output) => expect(kindOf(job(output))).toBe("real"));

  test("is not a refusal in a step that passed", () => {
    const log = step("gh pr comment", REFUSED) + step("git diff --quiet") + FAILED;
    expect(kindOf(log, { notes: [REFUSED] })).toBe("real");
  });

  test.each([".github/workflows/ci.yml", "Makefile", "web/package.json"])("is not a change to %s", (path) => {
    expect(kindOf(job("sh: 1: pnpm: not found"), { changedPaths: [path] })).toBe("real");
  });

  test.each([
    ["Authorization required to deploy.", "setup"],
    ["A member of the team first needs to authorize it.", "setup"],
    ["Deployment has failed", "real"],
    ["2 new issues: missing authorization check", "real"],
  ])("a status that says %s is %s", (note, kind) => expect(kindOf("", { notes: [note] })).toBe(kind));
});

describe("a job that sums up others", () => {
  test.each([
    step('test "failure" = "success"'),
    step("if [[ 'cancelled' != 'success' ]]; then\n  exit 1\nfi"),
    step("exit 1"),
    step("echo results", "results") + step('echo "A job failed" && exit 1', "A job failed"),
    step('test "$RESULT" = success', "", "shell: bash\nenv:\n  RESULT: failure"),
    step("acme/all-green@v1", "", 'with:\n  jobs: {\n  "test": {\n    "result": "failure"\n  }\n}'),
  ])("is known by its script (%#)", (log) => expect(kindOf(log + FAILED)).toBe("summary"));

  test.each([
    CHECKOUT + step("make check", "Error: no rate") + step('test "failure" = "success"'),
    CHECKOUT + step("exit 1"),
    step("./verify || exit 1"),
    step("./verify\nexit 1"),
  ])("does no work of its own (%#)", (log) => expect(kindOf(log + FAILED)).toBe("real"));
});

describe("trouble that may pass", () => {
  test.each([
    "--- FAIL: TestMenu (5.10s)\n    menu_test.go:4: the menu did not respond within 5s",
    "ERROR: Could not install packages: ResponseError('too many 503 error responses')",
    "[3/4] FAILURE: tests timed out",
  ])("%s", (output) => expect(kindOf(job(output))).toBe("transient"));

  test("is not a setting called timeout, nor slowness in a changed file", () => {
    expect(kindOf(job("Error: test timeout must be a number"))).toBe("real");
    expect(kindOf(job("Error: src/cart.ts did not finish in time"))).toBe("real");
  });

  test("is a job's time limit, but no other note beside a log", () => {
    const log = job("Error: no rate");
    expect(kindOf(log, { notes: ["The job has exceeded the maximum execution time of 5m0s"] })).toBe("transient");
    expect(kindOf(log, { notes: ["Failed to save the cache: 503 Service Unavailable"] })).toBe("real");
  });
});

describe("different failures get different signatures", () => {
  const idOf = (output) => signatureOf("ci", excerptOf(job(output))).id;
  test.each([
    ["Ginkgo specs", (name) => `  [FAILED] Timed out after 1s.\n  [FAIL] Cart [It] ${name}\n--- FAIL: TestSuite (6s)`],
    ["behind a wrapper", (name) => `Not formatted:\n${name}.js\nerror Command failed with exit code 1.`],
    ["before the same closing words", (name) => `[warn] ${name}.js\nRun the formatter to fix this.`],
    ["beside the same failing test", (name) => `not ok 1 - connects\nnot ok 2 - ${name}`],
  ])("%s", (_, output) => {
    expect(idOf(output("pays"))).not.toBe(idOf(output("refunds")));
  });

  test("a skipped Go test's note is not a failure's error", () => {
    const output = "  [FAILED] no message\n    a_test.go:9: Skipping, as A is unset\n  [FAIL] Cart [It] pays";
    expect(signatureOf("ci", excerptOf(job(`    b_test.go:2: skipping\n${output}`))).title).toBe(
      "Cart [It] pays: [FAILED] no message",
    );
  });

  test("but the order of other failing tests makes no difference", () => {
    expect(idOf("not ok 1 - a\nnot ok 2 - b\nnot ok 3 - c")).toBe(idOf("not ok 1 - a\nnot ok 2 - c\nnot ok 3 - b"));
  });
});
