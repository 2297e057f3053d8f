import { expect, test } from "bun:test";
import { readLockfile } from "./lockfile.ts";

const json = (value) => JSON.stringify(value, null, 2);
const URL = "https://registry.example/a.tgz";
const scoped = { name: "@x/a", version: "1.2.0", source: URL, integrity: "sum" };
const plain = { ...scoped, name: "a" };
const npmEntry = { version: "1.2.0", resolved: URL, integrity: "sum" };
const pnpm = (version, key) =>
  `lockfileVersion: ${version}\npackages:\n  '${key}':\n    resolution: {integrity: sum, tarball: ${URL}}\n`;

const FILES = [
  [
    "package-lock.json",
    json({ lockfileVersion: 3, packages: { "": { name: "app" }, "web/node_modules/@x/a": npmEntry } }),
    [scoped],
  ],
  [
    "package-lock.json",
    json({ lockfileVersion: 3, packages: { "node_modules/alias": { name: "a", ...npmEntry } } }),
    [plain],
  ],
  [
    "npm-shrinkwrap.json",
    json({ lockfileVersion: 1, dependencies: { a: { ...npmEntry, dependencies: { "@x/a": npmEntry } } } }),
    [plain, scoped],
  ],
  ["pnpm-lock.yaml", pnpm("5.4", "/@x/a/1.2.0_peer@2.0.0"), [scoped]],
  ["pnpm-lock.yaml", pnpm("'6.0'", "/@x/a@1.2.0(peer@2.0.0)"), [scoped]],
  ["pnpm-lock.yaml", `---\n${pnpm("'9.0'", "a@1.2.0")}---\n${pnpm("'9.0'", "@x/a@1.2.0")}`, [plain, scoped]],
  [
    "web/yarn.lock",
    ['"@x/a@^1.0.0", "@x/a@^1.1.0"', '"alias@npm:a@1"']
      .map(
        (key) => `${key}:\n  version "1.2.0"\n  resolved "${URL}"\n  integrity sum\n  dependencies:\n    version "1"\n`,
      )
      .join("\n# comment\n"),
    [scoped, plain],
  ],
  [
    "yarn.lock",
    `__metadata:\n  version: 8\n\n"@x/a@npm:^1":\n  version: 1.2.0\n  resolution: "@x/a@npm:1.2.0"\n  checksum: sum\n
"a@${URL}":\n  version: 1.2.0\n  resolution: "a@${URL}"\n  checksum: sum\n
"app@workspace:.":\n  resolution: "app@workspace:."\n`,
    [{ ...scoped, source: undefined }, plain],
  ],
  [
    "bun.lock",
    `{"lockfileVersion": 1, "packages": {"b/@x/a": ["@x/a@1.2.0", "${URL}", {}, "sum"], "w": ["w@workspace:w"],},}`,
    [scoped],
  ],
  ["Cargo.lock", `[[package]]\nname = "a"\nversion = "1.2.0"\nsource = "${URL}"\nchecksum = "sum"\n`, [plain]],
  [
    "go.sum",
    "code.example/a v1.2.0 h1:x=\ncode.example/a v1.2.0/go.mod h1:y=\n",
    [
      { name: "code.example/a", version: "v1.2.0", source: "code.example", integrity: "h1:x=" },
      { name: "code.example/a", version: "v1.2.0/go.mod", source: "code.example", integrity: "h1:y=" },
    ],
  ],
  [
    "uv.lock",
    `version = 1\n[[package]]\nname = "a"\nversion = "1.2.0"\nsource = { registry = "https://index.example/simple" }
sdist = { url = "${URL}", hash = "one" }\nwheels = [\n  { url = "https://other.example/a.whl", hash = "two" },\n]\n`,
    [
      {
        ...plain,
        source: "https://index.example/simple https://registry.example https://other.example",
        integrity: "one two",
      },
    ],
  ],
  [
    "poetry.lock",
    `[[package]]\nname = "a"\nversion = "1.2.0"\nfiles = [{file = "a.whl", hash = "sum"}]
[package.source]\nurl = "${URL}"\n[metadata]\nlock-version = "2.1"\n`,
    [plain],
  ],
  [
    "Pipfile.lock",
    json({ _meta: { sources: [{ name: "own", url: URL }] }, develop: { a: { version: "==1.2.0", hashes: ["sum"] } } }),
    [plain],
  ],
  [
    "Gemfile.lock",
    `GEM\n  remote: ${URL}\n  specs:\n    a (1.2.0)\n      b (>= 1)\n\nDEPENDENCIES\n  a\n\nCHECKSUMS\n  a (1.2.0) sha256=f\n`,
    [{ ...plain, integrity: "sha256=f" }],
  ],
  [
    "composer.lock",
    json({ packages: [{ name: "a", version: "1.2.0", dist: { url: URL, reference: "sum", shasum: "" } }] }),
    [plain],
  ],
  [
    "Podfile.lock",
    `PODS:\n  - a/Core (1.2.0):\n    - b\nSPEC REPOS:\n  ${URL}:\n    - a\nSPEC CHECKSUMS:\n  a: sum\nCOCOAPODS: 1.15.2\n`,
    [{ ...plain, name: "a/Core" }],
  ],
  [
    "flake.lock",
    json({ nodes: { root: {}, a: { locked: { type: "tarball", url: URL, rev: "1.2.0", narHash: "sum" } } } }),
    [plain],
  ],
];

test.each(FILES)("reads %s, also with CRLF and a BOM (%#)", (path, text, packages) => {
  expect(readLockfile(path, text)).toEqual(packages);
  expect(readLockfile(path, `\uFEFF${text.replaceAll("\n", "\r\n")}`)).toEqual(packages);
});

test.each(FILES)("does not read %s with conflict markers, or a program under that name (%#)", (path, text) => {
  expect(readLockfile(path, `<<<<<<< ours\n${text}\n=======\n${text}\n>>>>>>> theirs\n`)).toBeUndefined();
  expect(readLockfile(path, "console.log(1);\n")).toBeUndefined();
});

test("does not read a file of another name", () => {
  expect(["bun.lockb", "my-go.sum", "constructor"].map((path) => readLockfile(path, ""))).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});
