import { expect, test } from "bun:test";
import { changedRepo } from "./support/review.ts";
import { World } from "./support/world.ts";

const REGISTRY = "https://registry.example";
const hash = (seed) => `sha512-${Bun.CryptoHasher.hash("sha512", seed, "base64")}`;
const entry = (name, version, more = {}) => ({
  version,
  resolved: `${REGISTRY}/${name}/-/${name}-${version}.tgz`,
  integrity: hash(name + version),
  ...more,
});

function npmLock(entries, more = {}) {
  const packages = Object.fromEntries(Object.entries(entries).map(([name, one]) => [`node_modules/${name}`, one]));
  return `${JSON.stringify({ lockfileVersion: 3, packages, ...more }, null, 2)}\n`;
}

/** The diff that a judge is shown. */
async function shownFor(path, before, after) {
  using world = new World();
  const { review, asked } = await changedRepo(world, { [path]: after }, { base: before && { [path]: before } });
  expect((await review(["--review-only"])).json.unread).toEqual([]);
  return asked()
    .map(({ prompt }) => /<diff-\w+>\n(.*)\n<\/diff-/s.exec(prompt)[1])
    .join("");
}

test.each([
  ["as npm writes it", (text) => text],
  ["with CRLF and a BOM", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
])("a lockfile %s is a summary of its hosts and packages", async (_, saved) => {
  const same = Object.fromEntries(["kept", "rehashed", "moved", "swapped"].map((name) => [name, entry(name, "1.0.0")]));
  const before = { ...same, bumped: entry("bumped", "1.0.0"), dropped: entry("dropped", "1.0.0") };
  const after = {
    ...same,
    rehashed: entry("rehashed", "1.0.0", { integrity: hash("other") }),
    moved: entry("moved", "1.0.0", { resolved: "https://elsewhere.example/m.tgz" }),
    swapped: entry("swapped", "2.0.0", { resolved: entry("imposter", "2.0.0").resolved }),
    bumped: entry("bumped", "1.1.0"),
    fresh: entry("fresh", "3.0.0", { integrity: undefined }),
  };
  const shown = await shownFor("web/package-lock.json", saved(npmLock(before)), saved(npmLock(after)));
  expect(shown.trim().split("summary of what changed)\n")[1].split("\n")).toEqual([
    "new host: elsewhere.example",
    "same version: rehashed 1.0.0: hash changed",
    `same version: moved 1.0.0: source changed from ${same.moved.resolved} to https://elsewhere.example/m.tgz`,
    `updated: swapped 1.0.0 from ${REGISTRY} -> 2.0.0 from ${REGISTRY}/imposter/-/imposter-2.0.0.tgz`,
    `updated: bumped 1.0.0 -> 1.1.0 from ${REGISTRY}`,
    `removed: dropped 1.0.0 from ${REGISTRY}`,
    `added: fresh 3.0.0 from ${REGISTRY}, with no hash`,
  ]);
});

test("what the summary cannot say is shown as lines, below the package's name", async () => {
  const before = npmLock({ a: entry("a", "1.0.0") }, { dependencies: { a: entry("a", "1.0.0") } });
  const b = entry("b", "1.0.0");
  const after = npmLock(
    { a: entry("a", "1.0.0", { dependencies: { b: "1.0.0" } }), b: { ...b, hasInstallScript: true } },
    // Only an old npm reads this part, and would install b as a.
    { dependencies: { a: b } },
  );
  const shown = await shownFor("package-lock.json", before, after);
  const numberOf = (text) => after.split("\n").findLastIndex((line) => line.includes(text)) + 1;
  for (const text of ['"b": "1.0.0"', '"node_modules/b"', '"hasInstallScript": true', `"resolved": "${b.resolved}"`])
    expect(shown.replace(/: +"/g, ': "')).toContain(`\n+${numberOf(text)}: ${text}`);
  expect(shown).toContain(`+${numberOf(b.integrity)}:       "integrity": "<hash of b 1.0.0>"`);
});

test.each([
  ["yarn.lock", 'a@^1:\n  version "1.0.0"\n', "# require('child_process')\n"],
  ["pnpm-lock.yaml", "lockfileVersion: '9.0'\n", "overrides: {a: 'npm:other@1'}\n"],
  ["Cargo.lock", '[[package]]\nname = "a"\nversion = "1.0.0"\n', 'replace = "other 1.0.0"\n'],
])("a change to %s that touches no package is still shown", async (path, before, added) => {
  const shown = await shownFor(path, before, before + added);
  expect(shown).toContain("no package changed");
  expect(shown).toContain(`+${before.split("\n").length}: ${added}`);
});

test("a new lockfile of 3,000 packages is one part that names each", async () => {
  const names = Array.from({ length: 3000 }, (_, at) => `package${at}`);
  const lock = npmLock(Object.fromEntries(names.map((name) => [name, entry(name, "1.0.0")])));
  const shown = await shownFor("package-lock.json", undefined, lock);
  expect(shown.match(/(?<=^added: )\S+/gm)).toEqual(names);
  expect(shown.length).toBeLessThan(lock.length / 4);
});

test("a lockfile that did not parse before is read as text", async () => {
  const lock = npmLock({ a: entry("a", "1.0.0") });
  expect(await shownFor("package-lock.json", `<<<<<<< ours\n${lock}`, lock)).toContain("\n-<<<<<<< ours\n");
});
