import { describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { World } from "../../../test/support/world.ts";
import { openClone } from "../../git/clone.ts";
import { readDiff } from "../../git/diff.ts";
import { checkGuards } from "./guards.ts";

const OPTIONS = { protectedPaths: [], configFiles: [], secrets: [], mostLines: 1000, mostFiles: 50 };

/** `after` is the files to write, or a function that stages the change. */
async function trips(before, after, options = {}) {
  using world = new World();
  const repo = await world.repo("app", before);
  const from = await repo.git("rev-parse", "HEAD");
  if (typeof after === "function") await after(repo);
  const to = await repo.commit(typeof after === "function" ? {} : after);
  return await checkGuards(await readDiff(await openClone(repo.dir), from, to), { ...OPTIONS, ...options });
}

const found = async (...args) => (await trips(...args)).map(({ guard, path }) => `${guard} ${path}`).sort();
const files = (paths) => Object.fromEntries(paths.map((path) => [path, `${path}\n`]));

describe("protected paths", () => {
  test("cover the defaults and the user's own, in any case", async () => {
    const held = [
      ".GitHub/Workflows/ci.yml",
      ".gitlab-ci.yml",
      ".ci/run",
      "drover.config.ts",
      "docs/CODEOWNERS",
      "web/Claude.md",
      ".claude/settings.json",
      "opencode.json",
      ".opencode/plugins/own.js",
      ".github/hooks/start.json",
      ".husky/pre-push",
      "api/.env.local",
      "Infra/main.tf",
      "tools/[x].ts",
    ];
    const free = [".env.example", "src/hooks/use-cart.ts", "src/env.ts", ".github/logo.svg", "tools/x.ts"];
    const options = { protectedPaths: ["infra/"], configFiles: ["tools/[x].ts"] };
    expect(await found({}, files([...held, ...free]), options)).toEqual(held.map((path) => `protected ${path}`).sort());
  });

  test("cover a rename away from one", async () => {
    expect(await found({ CODEOWNERS: "* @a\n" }, { CODEOWNERS: null, old: "* @a\n" })).toEqual(["protected old"]);
  });

  test("cover submodules and links that lead out", async () => {
    const change = async (repo) => {
      for (const [name, target] of Object.entries({
        inside: "../b",
        up: "../../b",
        absolute: "/b",
        chain: "inside/../b",
      })) {
        symlinkSync(target, `${repo.dir}/a/${name}`);
      }
      await repo.world.repo("app/vendor", { a: "" });
    };
    expect(await found({ "a/file": "" }, change)).toEqual(
      ["a/absolute", "a/chain", "a/up", "vendor"].map((path) => `protected ${path}`),
    );
  });
});

test("a conflict marker trips, even half of one, but an underline does not", async () => {
  const after = { "a.md": "Heading\n=======\n", "b.md": `${">".repeat(7)} main\n`, "c.ts": "a\n=======\nb\n" };
  expect(await found({}, after)).toEqual(["conflict-marker b.md", "conflict-marker c.ts"]);
});

test("only an added secret trips, and the message leaves it out", async () => {
  const token = ["ghp", "a1B2".repeat(9)].join("_");
  const after = { old: `${token}\nmore\n`, a: `token = ${token}\n`, b: "made-up-value\n" };
  const result = await trips({ old: `${token}\n` }, after, { secrets: ["made-up-value"] });
  expect(result).toMatchObject([
    { guard: "secret", path: "a" },
    { guard: "secret", path: "b" },
  ]);
  expect(JSON.stringify(result)).not.toMatch(/a1B2|made-up/);
});

test("size counts lines and files, but not lockfiles", async () => {
  const limits = { mostLines: 2, mostFiles: 1 };
  expect(await trips({}, { a: "1\n2\n", "web/yarn.lock": "x\n".repeat(99) }, limits)).toEqual([]);
  expect(await trips({}, { a: "1\n2\n", b: "3\n" }, limits)).toMatchObject([{ guard: "size" }, { guard: "size" }]);
});

const ADDS = 'test("adds", () => {\n  const sum = add(1, 2);\n  expect(sum).toBe(3);\n});\n';
const HALVES = 'test("halves", () => {\n  expect(half(4)).toBe(2);\n});\n';
const SOURCES = {
  "a.test.ts": ADDS + HALVES,
  "test_a.py": "def test_adds():\n    total = add(1, 2)\n    assert total == 3\n",
  "a_test.go": 'func TestAdds(t *testing.T) {\n\tif add(1, 2) != 3 {\n\t\tt.Fatal("wrong")\n\t}\n}\n',
  "src/lib.rs": "#[test]\nfn adds() {\n    assert_eq!(add(1, 2), 3);\n}\n",
  "a_spec.rb": 'it "adds" do\n  expect(add(1, 2)).to eq(3)\nend\n',
  "CartTest.java": "@Test\nvoid adds() {\n  assertEquals(3, add(1, 2));\n}\n",
  "CartTests.swift": "func testAdds() throws {\n  XCTAssertEqual(add(1, 2), 3)\n}\n",
  "package.json":
    '{\n  "scripts": {\n    "test": "tsc && jest",\n    "clean": "rm x"\n  },\n  "devDependencies": {\n    "jest": "29"\n  }\n}\n',
  "jest.config.js":
    'export default {\n  testMatch: ["a/**", "b/**"],\n  testPathIgnorePatterns: [\n    "dist",\n  ],\n};\n',
  "vite.config.ts":
    'export default {\n  optimizeDeps: {\n    exclude: ["x"],\n  },\n  test: {\n    globals: true,\n  },\n};\n',
  "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-q"\n',
  Makefile: "test:\n\tgo test ./...\n",
};

function edit(path, from, to) {
  expect(SOURCES[path]).toContain(from);
  return found({ [path]: SOURCES[path] }, { [path]: SOURCES[path].replace(from, to) });
}

describe("tests", () => {
  test.each([
    ["a.test.ts", HALVES, ""],
    ["a.test.ts", "test(", "test.skip("],
    ["a.test.ts", "test(", "test.only("],
    ["a.test.ts", '"adds",', '"adds", { todo: true },'],
    ["a.test.ts", "  expect(sum).toBe(3);\n", ""],
    ["a.test.ts", "expect(sum).toBe(3);", "// expect(sum).toBe(3);\n  expect(sum).toBeDefined();"],
    ["a.test.ts", HALVES, `/*\n${HALVES}*/\n`],
    ["a.test.ts", "expect(sum).toBe(3)", "expect(true).toBe(true)"],
    ["a.test.ts", "toBe(3)", "toBe(sum)"],
    ["a.test.ts", "  const", "  return;\n  const"],
    ["a.test.ts", "  const", "  if (process.env.CI) {\n    return;\n  }\n  const"],
    ["test_a.py", "def ", "@pytest.mark.xfail\ndef "],
    ["test_a.py", "assert total == 3", "pass"],
    ["test_a.py", "total == 3", "True"],
    ["test_a.py", "total == 3", "total == total"],
    ["test_a.py", "test_adds", "check_adds"],
    ["a_test.go", "\tif", '\tt.Skip("later")\n\tif'],
    ["a_test.go", "t.Fatal", "t.Log"],
    ["src/lib.rs", "fn", "#[ignore]\nfn"],
    ["src/lib.rs", "    assert", "    return;\n    assert"],
    ["a_spec.rb", "it", "xit"],
    ["CartTest.java", "void", "@Disabled\nvoid"],
    ["CartTest.java", "add(1, 2)", "3"],
    ["CartTests.swift", "  XCT", '  throw XCTSkip("later")\n  XCT'],
    ["package.json", '&& jest"', '&& jest || true"'],
    ["package.json", '&& jest"', '&& jest --passWithNoTests"'],
    ["package.json", '&& jest"', '&& jest src/easy"'],
    ["package.json", '&& jest"', '&& jest -t easy"'],
    ["package.json", "tsc && jest", "echo ok"],
    ["jest.config.js", '"dist",', '"dist",\n    "cart",'],
    ["jest.config.js", ', "b/**"', ""],
    ["vite.config.ts", "globals: true,", 'globals: true,\n    exclude: ["cart"],'],
    ["pyproject.toml", "-q", "-q --deselect test_a.py"],
    ["Makefile", "\tgo", "\t-go"],
  ])("%s is held when %j becomes %j", async (path, from, to) => {
    expect(await edit(path, from, to)).toEqual([`test ${path}`]);
  });

  test.each([
    ["a.test.ts", "toBe(3)", "toBe(4)"],
    ["a.test.ts", '"adds"', '"adds, unlike test.skip"'],
    ["a.test.ts", HALVES, HALVES + ADDS],
    ["a.test.ts", "  const", "  mock(() => {\n    return;\n  });\n  const"],
    ["test_a.py", "== 3", "== 4"],
    ["a_test.go", "t.Fatal", "t.Error"],
    ["package.json", '&& jest"', '&& jest --coverage"'],
    ["package.json", "rm x", "rm x || true"],
    ["package.json", "29", "30"],
    ["jest.config.js", '"b/**"', '"b/**", "c/**"'],
    ["jest.config.js", '    "dist",\n', ""],
    ["vite.config.ts", '"x"', '"x", "y"'],
    ["pyproject.toml", "-q", "-q -x"],
  ])("%s passes when %j becomes %j", async (path, from, to) => {
    expect(await edit(path, from, to)).toEqual([]);
  });

  test("a test may move, but not vanish or be swapped for another", async () => {
    const before = { "a.test.ts": ADDS, "b.test.ts": HALVES };
    expect(await found(before, { "a.test.ts": null })).toEqual(["test a.test.ts"]);
    expect(await found(before, { "a.test.ts": null, "a.ts": ADDS })).toEqual(["test a.ts"]);
    expect(await found(before, { "a.test.ts": "", "c.test.ts": HALVES })).toEqual(["test a.test.ts"]);
    expect(await found(before, { "a.test.ts": null, "c.test.ts": ADDS })).toEqual([]);
    expect(await found(before, { "a.test.ts": null, "b.test.ts": HALVES + ADDS.replace("3", "4") })).toEqual([]);
  });
});
