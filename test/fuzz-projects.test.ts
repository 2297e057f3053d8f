// The files of build tools and package managers, and what a release changes in them.
import { expect, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import { readLockfile } from "../src/git/lockfile/lockfile.ts";
import { testEvidence } from "../src/review/test-evidence.ts";
import { RepoFiles } from "../src/scripts/repo-files.ts";
import { detectXcode } from "../src/setup/init/detect/xcode.ts";
import { crlf, damaged, madeOf, noise, oneOf, pieces, runs } from "./support/fuzz.ts";
import { isBump, mavenLends } from "./support/readers.ts";
import { World } from "./support/world.ts";

const each = (list, write) => list.map(write).join("");
const table = ({ name, version }) => `[[package]]\nname = "${name}"\nversion = "${version}"\n`;
const files = ({ integrity }) => `[{file = "a", hash = "${integrity}"}]\n`;
const poetry = (one, own = "") => `${table(one)}${own}[package.source]\nurl = "${one.source}"\n`;
const pods = (all, origins) =>
  `PODS:\n${each(all, (one, at) => `  - ${one.name} (${one.version})${at % 2 ? ":\n    - z (= 1)" : ""}\n`)}\n${origins}\n` +
  `SPEC CHECKSUMS:\n${each(all, (one) => `  ${one.name}: ${one.integrity}\n`)}\nCOCOAPODS: 1.16.2\n`;

/** With each package's source and checksum, in the present format and in an earlier or a rarer one. */
const LOCKFILES = [
  ["Cargo.lock", (all) => each(all, (one) => `${table(one)}source = "${one.source}"\nchecksum = "${one.integrity}"\n`)],
  [
    "Cargo.lock",
    (all) =>
      `${each(all, (one) => `${table(one)}source = "${one.source}"\n`)}[metadata]\n` +
      each(all, (one) => `"checksum ${one.name} ${one.version} (${one.source})" = "${one.integrity}"\n`),
  ],
  ["poetry.lock", (all) => `${each(all, (one) => poetry(one, `files = ${files(one)}`))}[metadata]\n`],
  [
    "poetry.lock",
    (all) => `${each(all, (one) => poetry(one))}[metadata.files]\n${each(all, (one) => `${one.name} = ${files(one)}`)}`,
  ],
  [
    "composer.lock",
    (all) => {
      const [first, ...rest] = all.map(({ source, integrity, ...own }) => ({
        ...own,
        dist: { url: source, reference: integrity, shasum: "" },
      }));
      return JSON.stringify({ packages: [first], "packages-dev": rest }, null, 4);
    },
  ],
  ["Podfile.lock", (all) => pods(all, `SPEC REPOS:\n${each(all, (one) => `  ${one.source}:\n    - ${one.name}\n`)}`)],
  [
    "Podfile.lock",
    (all) => pods(all, `EXTERNAL SOURCES:\n${each(all, (one) => `  ${one.name}:\n    :git: ${one.source}\n`)}`),
  ],
];

const locked = fc
  .uniqueArray(oneOf("a", "a-b", "B_2", "version", "constructor", "prototype"), { minLength: 1 })
  .chain((names) =>
    fc.tuple(
      ...names.map((name) =>
        fc.record({
          name: fc.constant(name),
          version: oneOf("1.0", "1.10.0", "2.0.0-rc.1+a"),
          source: fc.constant(`https://a.test/${name}.git`),
          integrity: fc.nat().map((number) => `a${number.toString(16)}`),
        }),
      ),
    ),
  );

test("the lockfiles of Cargo, Poetry, Composer and CocoaPods give back each source and checksum", () => {
  const property = fc.property(oneOf(...LOCKFILES), locked, ([path, write], all) => {
    expect(readLockfile(path, write(all))).toEqual(all);
    expect(readLockfile(path, `\uFEFF${crlf(write(all))}`)).toEqual(all);
  });
  fc.assert(property, runs(300));
});

test("a damaged one is declined, or gives only text", () => {
  const patch = fc.oneof(noise, oneOf(...pieces(`" { } [ ] ( ) , : - ¶ ·· null 1 constructor`), ""));
  const given = fc
    .tuple(oneOf(...LOCKFILES), locked)
    .chain(([[path, write], all]) => fc.tuple(fc.constant(path), damaged(write(all), patch)));
  const property = fc.property(given, ([path, text]) => {
    for (const { name, version, source = "", integrity = "" } of readLockfile(path, text) ?? [])
      for (const field of [name, version, source, integrity]) expect(field).toBeString();
  });
  fc.assert(property, runs(500));
});

/** `%` is the package's own version, `^` that of something else, and `&` any other value. */
const MANIFESTS = Object.entries({
  "package.json": '{"version": "%", "a": &, "dependencies": {"version": "^"}}',
  "composer.json": '{"version": "%", "a": &, "require": {"a": "^"}}',
  "deno.jsonc": '{"version": "%", /* a */ "a": &, "__proto__": {"version": "^"},}',
  "marketplace.json": '{"a": &, "plugins": [{"source": "./a", "version": "%"}, {"source": "../a", "version": "^"}]}',
  "package-lock.json": '{"a": &, "packages": {"": {"version": "%"}, "a/node_modules/b": {"version": "^"}}}',
  "bun.lock": '{"a": &, "workspaces": {"a": {"version": "%"}, "vendor/a": {"version": "^"}}}',
  "Cargo.toml": '[package]\nversion = "%"\na = &\n[dependencies.a]\nversion = "^"\n',
  "pyproject.toml": '[tool.poetry]\nversion = "%"\na = &\n[tool.poetry.dependencies]\nversion = "^"\n',
  "Cargo.lock": '[[package]]\nversion = "%"\na = &\n[[package]]\nversion = "^"\nsource = "a"\n',
  "uv.lock": '[[package]]\nversion = "%"\na = &\nsource = { editable = "." }\n[[package]]\nversion = "^"\n',
});

test("a release is a change of the package's own version, and of nothing else", async () => {
  const version = oneOf("1.0.0", "1.0.1", "2.0.0-rc.1", "1.2rc1");
  const value = oneOf(...pieces(`1 "1" true null [] {} 1e999 -1e999 nan 2020-01-01 "2020-01-01"`));
  const side = fc.tuple(version, version, value);
  const property = fc.asyncProperty(oneOf(...MANIFESTS), side, side, async ([path, form], was, now) => {
    const write = ([own, other, any]) => form.replace("%", own).replace("^", other).replace("&", any);
    const bumps = (from, to) => isBump(path, write(from), write(to));
    expect(await bumps([was[0], was[1], "1"], [now[0], now[1], "1"])).toBe(was[0] !== now[0] && was[1] === now[1]);
    expect(await bumps(was, [`${now[0]} || a`, was[1], was[2]])).toBe(false);
    if (was[2] !== now[2]) expect(await bumps(was, [now[0], was[1], now[2]])).toBe(false);
  });
  await fc.assert(property, runs(500));
});

test("a pom's own artifact is never linked to the user's, wherever and however it is named", async () => {
  using world = new World();
  const repo = await world.repo("app", { "pom.xml": "" });
  const own = oneOf(
    ...["<artifactId>app</artifactId>", "<artifactId >\n  app\n</artifactId >", "<artifactId>a${b}</artifactId>"],
    ...["<artifactId><![CDATA[app]]></artifactId>", "<artifactId>app<!-- a --></artifactId>"],
  );
  const lib = "<artifactId>lib</artifactId>";
  const others = fc.subarray([
    ...[`<parent>${lib}<relativePath/></parent>`, `<!-- ${lib} -->`, `<description><![CDATA[${lib}]]></description>`],
    ...[`<dependencies><dependency>${lib}</dependency></dependencies>`, '<scm a="b>c" />'],
  ]);
  const folder = oneOf("repository", "pluginRepository").map(
    (tag) => `<a><${tag}><url> file:///a</url><id>here</id></${tag}><${tag}><id>central</id></${tag}></a>`,
  );
  const parts = fc
    .tuple(own, folder, others)
    .chain((all) => fc.shuffledSubarray(all.flat(), { minLength: all.flat().length }));
  const property = fc.property(parts, oneOf("", "\n", "\r\n"), (all, gap) => {
    const pom = ['<?xml version="1.0"?>', '<project xmlns="a/b">', ...all, "</project>"].join(gap);
    expect(mavenLends(repo, pom, { app: "central", lib: "central", built: "here", installed: "" })).toEqual([
      "copied",
      "linked",
      "withheld",
      "withheld",
    ]);
  });
  fc.assert(property, runs(40));
});

test("an Xcode project and its scheme are named as they are, and tested only if the scheme has tests", async () => {
  const name = madeOf(pieces(`A · . ' " $ & é - .xcscheme .xcodeproj`), 3).map((rest) => `A${rest}`);
  const kind = oneOf(["-project", ".xcodeproj"], ["-workspace", ".xcworkspace"]);
  const tests = oneOf("", "<Testables>\n</Testables>", '<TestableReference\n skipped = "NO">', "<TestPlanReference>");
  const property = fc.asyncProperty(
    name,
    name,
    kind,
    tests,
    oneOf(".", "ios"),
    async (stem, scheme, [flag, ending], inside, folder) => {
      const contents = Object.fromEntries(
        Object.entries({
          [`${stem}.xcodeproj/project.pbxproj`]: "SDKROOT = macosx;",
          [`${stem}${ending}/xcshareddata/xcschemes/${scheme}.xcscheme`]: `<TestAction>${inside}</TestAction>`,
        }).map(([path, text]) => [join(folder, path), text]),
      );
      const entries = Object.keys(contents).map((path) => ({ path, mode: "100644" }));
      const { tasks } = await detectXcode(new RepoFiles(entries, (path) => contents[path]), folder);
      const action = inside.includes("Reference") ? "test" : "build";
      expect(tasks[0].argv.slice(0, 6)).toEqual(["xcodebuild", action, flag, stem + ending, "-scheme", scheme]);
    },
  );
  await fc.assert(property, runs(200));
});

test("a description's test counts are added up however they are dressed, unless they are hidden", () => {
  const summary = oneOf(
    (passed, failed) => `=== ${failed} failed, ${passed} passed in 1.2s ===`,
    (passed, failed) => `Tests:   ${failed} failed, ${passed} passed, ${passed + failed} total`,
    (passed, failed) => `Tests  ${failed} failed | ${passed} passed (${passed + failed})`,
    (passed, failed) => `test result: ok. ${passed} passed; ${failed} failed; 0 ignored`,
  );
  const shown = oneOf("%", "> %", "- [x] `%`", "**%**", "```\n%\n```");
  const hidden = oneOf("<!-- % -->", "<!--\n%\n-->", "- [ ] %");
  const count = fc.integer({ min: 1, max: 2000 });
  const results = fc.array(fc.tuple(summary, count, count, shown, hidden), { minLength: 1, maxLength: 3 });
  const property = fc.property(results, oneOf(String, crlf), (all, ending) => {
    const lines = all.flatMap(([write, passed, failed, ...forms]) =>
      forms.map((form) => form.replace("%", write(passed, failed))),
    );
    const sum = (at) => all.reduce((total, one) => total + one[at], 0);
    expect(testEvidence(ending(lines.join("\n\n")))).toEqual({ passed: sum(1), failed: sum(2) });
  });
  fc.assert(property, runs(200));
});
