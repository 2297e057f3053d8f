import { describe, expect, test } from "bun:test";
import { World, writeFiles } from "../../../test/support/world.ts";
import { classify } from "./classify.ts";
import { excerptOf } from "./excerpt.ts";
import { signatureOf } from "./signature.ts";

const step = (command, output) =>
  `##[group]Run ${command}\n\x1b[36;1m${command} || echo "Error: never printed"\x1b[0m\nshell: /usr/bin/bash -e {0}\n##[endgroup]\n${output}\n`;

function jobLog(output, earlier = "added 12 packages") {
  const cleanUp = `Post job cleanup.\n${"[command]/usr/bin/git config --unset-all core.sshCommand\n".repeat(300)}`;
  const log = `${step("make deps", earlier)}${step("make check", output)}##[error]Process completed with exit code 1.\n${cleanUp}`;
  return `\uFEFF${log.replace(/^/gm, "2026-03-04T05:06:07.1234567Z ")}`;
}

const passes = (count) => "  ✓ gives an error: ECONNRESET when the call FAILED (3 ms)\n".repeat(count);

function kindOf(output, { changedPaths = [], notes = [], started = true, earlier = undefined } = {}) {
  const log = output && jobLog(output, earlier);
  return classify({ failure: { started, notes, log }, description: "", excerpt: excerptOf(log), changedPaths });
}

// Each is a tool's output, and the title that it should get.
const TOOLS = {
  Jest: [
    "FAIL src/cart.test.js\n    ✕ adds tax (4 ms)\n  ● cart › adds tax\n\n    expect(received).toBe(expected)\n\n    Expected: 3",
    "cart › adds tax: expect(received).toBe(expected)",
  ],
  Vitest: [
    "     × adds tax 8ms\n\x1b[41m FAIL \x1b[49m cart.test.ts > adds tax\nAssertionError: expected 2 to be 3",
    "cart.test.ts > adds tax: AssertionError: expected 2 to be 3",
  ],
  "node:test": [
    "    not ok 2 - adds tax\n      ---\n      duration_ms: 1.5\n      error: '2 == 3'",
    "adds tax: error: '2 == 3'",
  ],
  Mocha: ["  1) cart\n       adds tax:\n      AssertionError: 2 == 3", "cart adds tax: AssertionError: 2 == 3"],
  pytest: [
    "test_cart.py::test_error PASSED [ 50%]\n_____ test_tax _____\n>       assert tax() == 3\nE       assert 2 == 3",
    "test_tax: E assert 2 == 3",
  ],
  Cargo: [
    "test error_path ... ok\n---- tax stdout ----\nthread 'tax' (226) panicked at src/lib.rs:2:23:\nno rate",
    "tax: no rate",
  ],
  Go: ["=== RUN   TestTax\n    cart_test.go:4: got 2\n--- FAIL: TestTax (0.02s)\nFAIL", "TestTax: cart_test.go: got 2"],
  RSpec: [
    "Failures:\n\n  1) Cart adds tax\n     Failure/Error: expect(tax).to eq(3)\n\n       expected: 3",
    "Cart adds tax: Failure/Error: expect(tax).to eq(3)",
  ],
  Gradle: [
    "CartTest > addsTax() FAILED\n    org.opentest4j.AssertionFailedError at CartTest.java:14\n> Task :test FAILED",
    "CartTest > addsTax(): org.opentest4j.AssertionFailedError at CartTest.java",
  ],
  Maven: [
    "[ERROR] Tests run: 2, Failures: 1, Time elapsed: 0.1 s <<< FAILURE! -- in CartTest\n[ERROR] CartTest.tax -- Time elapsed: 0.01 s <<< FAILURE!\njava.lang.AssertionError: no rate",
    "CartTest.tax: java.lang.AssertionError: no rate",
  ],
  xcodebuild: [
    "/Users/runner/work/app/app/Tests/Cart.swift:9: error: -[Cart testTax] : XCTAssertTrue failed\nTest Case '-[Cart testTax]' failed (0.012 seconds).\n** TEST FAILED **",
    "-[Cart testTax]: Tests/Cart.swift: error: -[Cart testTax] : XCTAssertTrue failed",
  ],
  tsc: [
    "##[error]src/a.ts(1,7): error TS2304: Cannot find name 'x'.",
    "make check: Error: src/a.ts: error TS2304: Cannot find name 'x'.",
  ],
  ESLint: [
    "/home/runner/work/app/app/a.js\n  1:1  warning  No var  no-var\n  1:5  error  'a' is unused  no-unused-vars\n✖ 2 problems (1 error, 1 warning)",
    "make check: error 'a' is unused no-unused-vars",
  ],
  "npm ci": [
    "npm error code EUSAGE\nnpm error\nnpm error Missing: b@1.0.0 from lock file",
    "make check: npm error Missing: b@1.0.0 from lock file",
  ],
};

test.each(Object.entries(TOOLS))("finds the failure that %s reports among passing tests", (_, [output, title]) => {
  const buried = `${passes(400)}${output}\n${passes(400)}`;
  expect(signatureOf("ci", excerptOf(jobLog(buried))).title).toBe(title);
  expect(kindOf(buried)).toBe("real");
});

test("reads the output of a real run of Bun's tests", async () => {
  using world = new World();
  writeFiles(world.root, {
    "a.test.js": 'test("an error is fine", () => {});\ntest("adds", () => expect(2).toBe(3));',
  });
  const { output } = await world.run([process.execPath, "test"], { env: { GITHUB_ACTIONS: "true" } });
  expect(signatureOf("ci", excerptOf(jobLog(output))).title).toBe("adds: error: expect(received).toBe(expected)");
});

describe("excerptOf", () => {
  test("keeps an error from the middle of 3 MB, and the step's end, without the noise", () => {
    const chatter = Array.from({ length: 5000 }, (_, at) => `ERROR: cache miss ${at}\n${passes(3)}`).join("");
    const log = jobLog(`${chatter}TypeError: rate is undefined\n    at src/tax.ts:4:2\n${chatter}the last words`);
    expect(log.length).toBeGreaterThan(3_000_000);
    const excerpt = excerptOf(log);
    expect(excerpt).toStartWith("Run make check\n");
    expect(excerpt).toContain("TypeError: rate is undefined\n    at src/tax.ts:4:2");
    expect(excerpt).toContain("the last words");
    expect(excerpt).not.toMatch(/2026-|##\[|never printed|sshCommand/);
  });

  test("is bounded and quick whatever the log holds", () => {
    const started = performance.now();
    for (const unit of [
      "a",
      " ",
      "\x1b[",
      `${"a.".repeat(240)}\n`,
      `${" ".repeat(480)}x\n`,
      "not ok 1 - a\n",
      "##[error]Process completed with exit code 1.\n",
    ]) {
      const excerpt = excerptOf(unit.repeat(1_000_000 / unit.length));
      expect(excerpt.length).toBeLessThanOrEqual(12_000);
      expect(signatureOf("ci", excerpt).title.length).toBeLessThanOrEqual(200);
    }
    expect(performance.now() - started).toBeLessThan(15_000);
  });

  test("looks in earlier steps when the failed one says nothing", () => {
    expect(excerptOf(jobLog("", `TypeError: no rate\n${passes(500)}`))).toContain("TypeError: no rate");
  });

  test("keeps the output in a script's own group", () => {
    expect(excerptOf("::group::Run tests\nTypeError: no rate\n::endgroup::")).toBe("Run tests\nTypeError: no rate");
  });
});

test("a signature ignores what varies between runs, and nothing else", () => {
  const id = (name, n, check = "ci") =>
    signatureOf(
      check,
      `not ok ${n} - ${name}\nError: 127.0.0.${n}:4${n}01 at 2026-01-0${n}T01:02:0${n}Z in /tmp/x${n}/a after ${n}.5s, pid ${n}, 0xa${n}`,
    ).id;
  expect(id("pays", 1)).toBe(id("pays", 2));
  expect(new Set([id("pays", 1), id("refunds", 1), id("pays", 1, "other")]).size).toBe(3);
});

describe("classify", () => {
  test("billing needs a job that never began", () => {
    const notes = ["Not started: raise your spending limit."];
    expect(kindOf("", { notes, started: false })).toBe("billing");
    expect(kindOf("Error: over the spending limit", { notes })).toBe("real");
  });

  test("a lost runner is told by the forge or the runner, not by a test", () => {
    expect(kindOf("", { notes: ["The hosted runner lost communication with the server."] })).toBe("runner");
    expect(kindOf("##[error]The runner has received a shutdown signal.")).toBe("runner");
    expect(kindOf("not ok 1 - says that the runner is offline")).toBe("real");
  });

  test.each([
    "npm error code ECONNRESET",
    "E: Could not get lock /var/lib/dpkg/lock",
    "Error: ENOSPC: no space left on device",
    "Error: Test timed out in 5000ms.",
    "FAILED test_a.py::test_b - TimeoutError",
  ])("%s is transient", (line) => expect(kindOf(line)).toBe("transient"));

  test("trouble that is only named, quoted or over is no evidence", () => {
    expect(kindOf('  ● retries ECONNRESET\n    Expected: "ECONNRESET"\n    > 4 | fail("ECONNRESET")')).toBe("real");
    expect(kindOf("TypeError: no rate", { earlier: "Error: read ECONNRESET" })).toBe("real");
  });

  test.each([
    ["/home/runner/work/app/app/src/index.ts:3:1", "src/index.ts", "real"],
    ["/home/runner/work/app/app/index.ts:3:1", "index.ts", "real"],
    ["D:\\a\\app\\app\\src\\index.ts:3", "src/index.ts", "real"],
    ["src/index.ts:3", "packages/web/src/index.ts", "real"],
    ["cart_test.go:4", "shop/cart_test.go", "real"],
    ["lib/index.ts:3", "src/index.ts", "transient"],
    ["/srv/app/lib/index.ts:3", "index.ts", "transient"],
    ["main.go:3", "cmd/main.go", "transient"],
    ["/srv/app/node_modules/x/src/index.ts:3", "src/index.ts", "transient"],
  ])("a timeout at %s, with %s changed, is %s", (place, changed, kind) => {
    expect(kindOf(`Error: Test timed out in 50ms.\n    at run (${place})`, { changedPaths: [changed] })).toBe(kind);
  });
});
