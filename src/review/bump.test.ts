import { expect, test } from "bun:test";
import { isReleaseBump } from "./bump.ts";

/** `changes` maps a path to its text before and after; null where it does not exist. */
function judge(changes, overrides = {}) {
  const files = Object.entries(changes).map(([path, [before, after]]) => ({
    path,
    status: before === null ? "added" : after === null ? "deleted" : "modified",
    modeChanged: false,
    regular: true,
    ...overrides,
  }));
  return isReleaseBump(files, async (side, path) => changes[path][side === "before" ? 0 : 1]);
}

const bump = (text, to = "1.3.0") => [text.replaceAll("%", "1.2.0"), text.replaceAll("%", to)];
const manifest = { "package.json": bump('{"name":"app","version":"%"}') };
const notes = ["# Changes\n", "# Changes\n\n- Faster.\n"];

test.each([
  ["packages/a/package.json", '{"version":"%","dependencies":{"b":"1.2.0"}}'],
  [".claude-plugin/plugin.json", '{"version":"%"}'],
  [".claude-plugin/marketplace.json", '{"plugins":[{"source":"./","version":"%"}]}'],
  [".release-please-manifest.json", '{".":"%"}'],
  ["deno.jsonc", '// A comment\n{"version":"%",}'],
  ["VERSION", "%\n"],
  ["Cargo.toml", '[package]\nversion = "%"'],
  ["Cargo.toml", '[workspace.package]\nversion = "%"\n[package]\nversion.workspace = true'],
  ["pyproject.toml", '[project]\nversion = "%"'],
  ["pyproject.toml", '[tool.poetry]\nversion = "%"'],
  ["package-lock.json", '{"version":"%","packages":{"":{"version":"%"},"packages/a":{"version":"%"}}}'],
  ["bun.lock", '{"workspaces":{"packages/a":{"version":"%",},},}'],
  ["Cargo.lock", 'version = 4\n[[package]]\nname = "app"\nversion = "%"'],
  ["uv.lock", '[[package]]\nname = "app"\nversion = "%"\nsource = { editable = "." }'],
])("the package's own version in %s is a bump (%#)", async (path, text) => {
  expect(await judge({ [path]: bump(text) })).toBe(true);
});

test.each([
  ["web/package.json", '{"version":"%","dependencies":{"b":"%"}}'],
  ["web/package.json", '{"version":"%","scripts":{"version":"%"}}'],
  ["web/package.json", '{"version":"%"'],
  ["node_modules/b/package.json", '{"version":"%"}'],
  ["vendor/b/VERSION", "%"],
  [".node-version", "%"],
  ["marketplace.json", '{"plugins":[{"source":{"repo":"a/b"},"version":"%"}]}'],
  ["Cargo.toml", '[dependencies.b]\nversion = "%"'],
  ["package-lock.json", '{"packages":{"node_modules/b":{"version":"%"}}}'],
  ["package-lock.json", '{"packages":{"packages/a/node_modules/b":{"version":"%"}}}'],
  ["bun.lock", '{"packages":{"b":["b@%"]}}'],
  ["Cargo.lock", '[[package]]\nname = "app"\nversion = "%"\nsource = "git+https://example.com/app"'],
  ["uv.lock", '[[package]]\nname = "b"\nversion = "%"\nsource = { registry = "https://example.com" }'],
  ["changelog.js", "run('%')"],
  ["CHANGELOG.mdx", "{run('%')}"],
  ["CHANGELOG", "#!/bin/sh\nrun %"],
  ["tools/changelog", "run %"],
  [".claude/commands/changelog.md", "Run %"],
])("any other change, in %s, is not (%#)", async (path, text) => {
  expect(await judge({ ...manifest, [path]: bump(text) })).toBe(false);
});

test("the new value must look like a version", async () => {
  for (const to of ["2.0.0-rc.1+build.5", "v2.0", "2.0rc1", "2.0.post1"])
    expect(await judge({ VERSION: bump("%", to) })).toBe(true);
  for (const to of ["", "latest", "^2.0.0", "2.0.0; run", "2.0.0\nrun", "$(run)"])
    expect(await judge({ VERSION: bump("%", to) })).toBe(false);
});

test("changelogs may come with a bump, but are none alone", async () => {
  const prose = { "CHANGELOG.md": notes, "docs/NEWS": [null, "New"], ".changeset/quick.md": ["Faster.", null] };
  expect(await judge({ ...manifest, ...prose })).toBe(true);
  expect(await judge(prose)).toBe(false);
  expect(await judge({})).toBe(false);
  expect(await judge({ "package.json": ['{"version":"1.0.0"}', '{ "version": "1.0.0" }'] })).toBe(false);
  expect(await judge({ ...manifest, "CHANGELOG.md": ["Old", null] })).toBe(false);
});

test.each([
  '{"version":"2.0.0","exports":{"default":"b","node":"a"}}',
  '{"version":"2.0.0","exports":{"node":"a","default":"b"},"__proto__":{"bin":"x"}}',
  '{"exports":{"node":"a","default":"b"}}',
  "null",
])("the rest of a manifest must stay as it is: %s", async (after) => {
  const before = '{"version":"1.0.0","exports":{"node":"a","default":"b"}}';
  expect(await judge({ "package.json": [before, after] })).toBe(false);
});

test.each([{ modeChanged: true }, { regular: false }, { status: "renamed" }, { status: "added" }])(
  "a manifest with %j is no bump",
  async (overrides) => {
    expect(await judge(manifest, overrides)).toBe(false);
  },
);

test("an ordinary diff is refused unread", async () => {
  const files = ["package.json", "src/a.ts"].map((path) => ({ path, status: "modified", regular: true }));
  expect(await isReleaseBump(files, () => Promise.reject(new Error("It read a file")))).toBe(false);
});
