import { expect, test } from "bun:test";
import { WRITERS } from "../../../test/support/lockfiles.ts";
import { readLockfile } from "./lockfile.ts";
import { mergeLockfiles } from "./merge.ts";

test.each(Object.entries(WRITERS))("%s gets both sides' bumps, additions and removals, in order", (path, write) => {
  const sides = [
    { a: "1.0.0", b: "1.0.0", e: "1.0.0", z: "1.0.0" },
    { a: "1.0.1", b: "1.0.0", d: "1.0.0", e: "1.0.0" },
    { a: "1.0.0", b: "1.0.1", c: "1.0.0", z: "1.0.0" },
  ].map(write);
  const merged = write({ a: "1.0.1", b: "1.0.1", c: "1.0.0", d: "1.0.0" });
  const crlf = (text) => text.replaceAll("\n", "\r\n");
  expect(mergeLockfiles(path, ...sides)).toBe(merged);
  expect(mergeLockfiles(path, ...sides.map((text) => `\uFEFF${crlf(text)}`))).toBe(crlf(merged));
});

test.each(["package-lock.json", "yarn.lock", "bun.lock", "uv.lock", "Gemfile.lock"])(
  "%s gets the later of two bumps, whole",
  (path) => {
    const [ancestor, earlier, later] = ["1.0.0", "1.9.0", "1.10.0"].map((a) => WRITERS[path]({ a }));
    expect(mergeLockfiles(path, ancestor, earlier, later)).toBe(later);
    expect(mergeLockfiles(path, ancestor, later, earlier)).toBe(later);
  },
);

test("a new version of the project does not decide for its packages", () => {
  const write = (version, packages) =>
    WRITERS["package-lock.json"](packages).replace("{\n", `{\n  "version": "${version}",\n`);
  expect(
    mergeLockfiles("package-lock.json", write("1", { a: "1" }), write("1", { a: "2" }), write("2", { a: "1" })),
  ).toBe(write("2", { a: "2" }));
});

test("a range that Yarn adds to an entry does not undo its bump", () => {
  const sides = ['a@^1:\n  version "1.0.0"\n', 'a@^1:\n  version "1.0.1"\n', 'a@1.0.0, a@^1:\n  version "1.0.0"\n'];
  const merged = mergeLockfiles("yarn.lock", ...sides);
  expect(merged).toContain('"a@^1":\n  version "1.0.1"');
  expect(readLockfile("yarn.lock", merged).map(({ version }) => version)).toEqual(["1.0.0", "1.0.1"]);
});

test("Bun is not given a package that is out of its user's range", () => {
  const write = WRITERS["bun.lock"];
  const needing = (range) =>
    write({ a: "1.0.0", b: "1.0.0" }).replace(
      '"b@1.0.0", "", {}',
      `"b@1.0.0", "", {"dependencies": {"a": "${range}"}}`,
    );
  const merge = (range) => mergeLockfiles("bun.lock", write({ a: "1.0.0" }), write({ a: "1.0.1" }), needing(range));
  expect(merge("^1.0.0")).toContain("a@1.0.1");
  expect(merge("1.0.0")).toBeUndefined();
});
