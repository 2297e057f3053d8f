import { expect, test } from "bun:test";
import { testEvidence } from "./test-evidence.ts";

test.each([
  ["======= 47 passed, 2 warnings in 1.20s =======", 47, 0],
  ["3 failed, 44 passed, 1 skipped, 1 xfailed, 2 errors in 65.02s (0:01:05)", 44, 5],
  ["- `pytest -q`: **47 passed in 1.2s**", 47, 0],
  ["FAILED tests/test_a.py::test_b - assert 0\n4 passed in 1s", 4, 1],
  ["Test Suites: 2 passed, 2 total\nTests:       1 skipped, 9 passed, 10 total", 9, 0],
  ["Test Suites: 1 failed, 1 total\nTests:       2 failed, 9 passed, 11 total", 9, 2],
  ["Test Suites: 1 failed, 1 passed, 2 total\nTests:       9 passed, 9 total", 9, 1],
  [" Test Files  2 passed (2)\n      Tests  9 passed | 1 skipped (10)", 9, 0],
  ["      Tests  2 failed | 9 passed (11)", 9, 2],
  ["      Tests  9 passed (9)\n     Errors  1 error", 9, 1],
  [" 12 pass\n 1 skip\n 0 fail\n 30 expect() calls", 12, 0],
  [" 12 pass\n 2 fail", 12, 2],
  [" 12 pass\n 0 fail\n 1 error", 12, 1],
  ["test result: ok. 8 passed; 0 failed; 1 ignored\ntest result: ok. 2 passed; 0 failed; 0 ignored", 10, 0],
  ["test result: FAILED. 8 passed; 2 failed; 0 ignored; 0 measured", 8, 2],
  ["test result: ok. 8 passed; 0 failed; 0 ignored\nerror: could not compile `app`", 8, 1],
  ["ok  \tapp/a\t0.01s\tcoverage: 80.0% of statements\nok  \tapp/b\t(cached)\n?   \tapp/c\t[no test files]", 2, 0],
  ["ok  \tapp/a\t0.01s\n--- FAIL: TestB (0.00s)\nFAIL\tapp/b\t0.02s\nFAIL\tapp/c [build failed]\nFAIL", 1, 2],
  ["## Tests\r\n```text\r\n\x1b[32m\x1b[1m5 passed\x1b[0m in 0.1s\x1b[0m\r\n```\r\n", 5, 0],
  ["> 5 passed in 0.1s\n\n2 passed, 3 failed", 5, 1],
  ["<!-- 1 failed in 1s -->\n5 passed in 1s <!-- paste here -->", 5, 0],
  ["5 passed in 1s\n```\n<!--\n```\n1 failed in 1s", 5, 1],
  ["5 passed in 1s\nParses `<!--` now.\n1 failed in 1s", 5, 1],
])("reads %j", (body, passed, failed) => {
  expect(testEvidence(body)).toEqual({ passed, failed });
});

test.each([
  "",
  "all 5 tests passed",
  "5 passed",
  "I think 5 passed in 2s or so",
  "- [ ] pytest: 5 passed in 1s",
  "12 pass",
  "ok then 5s of waiting",
  "3 skipped in 0.1s",
  "ok  \tapp/a\t0.01s [no tests to run]",
  "<!-- 5 passed in 1s -->",
  "<!--\n```\n5 passed in 1s\n```\n-->",
  "<!-- never closed\n5 passed in 1s",
])("finds no evidence in %j", (body) => {
  expect(testEvidence(body)).toBeUndefined();
});

test("takes linear time on repetitive text", () => {
  const startedAt = performance.now();
  for (const piece of ["<!--", "1 passed, ", "=", " ", "1", "`", "\x1b[", ": 1 a, "]) {
    expect(testEvidence(`x${piece.repeat(500_000)}x`)).toBeUndefined();
  }
  expect(performance.now() - startedAt).toBeLessThan(5000);
});
