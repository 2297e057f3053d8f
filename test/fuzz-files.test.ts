// Lockfiles, settings, units and the other files that drover reads or writes itself.
import { expect, test } from "bun:test";
import fc from "fast-check";
import * as v from "valibot";
import { planFromToml } from "../src/check/config/toml.ts";
import { pinIn } from "../src/check/machine/pins.ts";
import { meetsRange, oneVersionOf, versionIn } from "../src/check/machine/versions.ts";
import { compile } from "../src/check/reuse/patterns.ts";
import { fillPlaceholders } from "../src/check/runner/placeholders.ts";
import { duration } from "../src/config/duration.ts";
import { serviceSettings } from "../src/config/service-settings.ts";
import { parseLocalPath, parseNetworkUrl, withoutCredentials } from "../src/forge/remote-url.ts";
import { readLockfile } from "../src/git/lockfile/lockfile.ts";
import { mergeLockfiles } from "../src/git/lockfile/merge.ts";
import { describePackages } from "../src/review/lockfile/packages.ts";
import { isWorkingTime, scheduleOf } from "../src/service/schedule.ts";
import { launchd } from "../src/service/units/launchd.ts";
import { systemd } from "../src/service/units/systemd.ts";
import { withSetting } from "../src/setup/notices/settings-file.ts";
import { DroverError } from "../src/system/errors.ts";
import { crlf, damaged, madeOf, noise, oneOf, pieces, runs, soup } from "./support/fuzz.ts";
import { WRITERS } from "./support/lockfiles.ts";

const packages = fc
  .dictionary(oneOf("a", "a-b", "b", "c2", "version", "constructor"), oneOf("1.0.0", "1.9.0", "1.10.0", "2.0.0-rc.1"))
  .map((some) => ({ ...some, kept: "1.0.0" }));
const format = oneOf(...Object.keys(WRITERS));
const write = (path, pinned) => WRITERS[path](Object.fromEntries(Object.entries(pinned).sort()));
const pinsOf = (path, text) => readLockfile(path, text)?.map(({ name, version }) => [name, version.replace(/^v/, "")]);

test("a lockfile gives back what was written in it, with CRLF and a BOM too", () => {
  const property = fc.property(format, packages, (path, pinned) => {
    const text = write(path, pinned);
    expect(pinsOf(path, text)).toEqual(Object.entries(pinned).sort());
    expect(readLockfile(path, `\uFEFF${crlf(text)}`)).toEqual(readLockfile(path, text));
  });
  fc.assert(property, runs(300));
});

test("a merged lockfile has what either side changed, and nothing that neither has", () => {
  const property = fc.property(format, packages, packages, packages, (path, was, ...sides) => {
    const [ancestor, ours, theirs] = [was, ...sides].map((pinned) => write(path, pinned));
    const merged = pinsOf(path, mergeLockfiles(path, ancestor, ours, theirs));
    for (const pin of merged) expect(sides.flatMap(Object.entries)).toContainEqual(pin);
    for (const [own, other] of [sides, sides.toReversed()].map((pair) =>
      pair.map((one) => new Map(Object.entries(one))),
    )) {
      const old = new Map(Object.entries(was));
      for (const [name, version] of own)
        if (other.get(name) === old.get(name) || other.get(name) === version)
          expect(merged).toContainEqual([name, version]);
    }
  });
  fc.assert(property, runs(500));
});

test("a damaged lockfile is described and merged, or declined", () => {
  const patch = fc.oneof(noise, oneOf(...pieces(`" { } [ ] , : ¶ ·· @ null`), ""));
  const given = fc.tuple(format, packages).chain(([path, pinned]) => {
    const text = write(path, pinned);
    return fc.tuple(
      fc.constant(path),
      fc.shuffledSubarray([0, 1, 2], { minLength: 3 }),
      fc.constant(text),
      damaged(text, patch),
    );
  });
  const property = fc.property(given, ([path, order, whole, broken]) => {
    expect(describePackages(readLockfile(path, whole), readLockfile(path, broken) ?? [])).toBeArray();
    const merged = mergeLockfiles(path, ...order.map((at) => [whole, broken, write(path, { z: "1.0.0" })][at]));
    if (merged !== undefined) expect(readLockfile(path, merged)).toBeArray();
  });
  fc.assert(property, runs(1000));
});

test("a remote is read alike in each of git's spellings", () => {
  const segment = fc.stringMatching(/^\w[\w.-]{0,5}\w$/).filter((one) => !/\.git$/i.test(one));
  const start = oneOf(...pieces("https://%/ https://me:p%40ss@%:8443/ ssh://git@%:22/ git@%: %: %:/ git://%/"));
  const host = oneOf("a.test", "alias", "127.0.0.1", "[::1]");
  const path = fc.array(segment, { minLength: 1, maxLength: 3 });
  const property = fc.property(start, host, path, oneOf("", "/", ".git", ".git/"), (form, hostname, segments, end) => {
    const url = form.replace(/%(?!40)/, hostname) + segments.join("/") + end;
    expect(parseNetworkUrl(url)).toMatchObject({ hostname, segments });
    expect(parseNetworkUrl(withoutCredentials(url))).toMatchObject({ hostname, segments });
    expect(parseLocalPath(url)).toBeUndefined();
  });
  fc.assert(property, runs(500));
});

test("a file URL gives a path, whatever its escapes", () => {
  const property = fc.property(madeOf(pieces("a / % %2F %20 %ff %00 # ? · é \\")), (path) => {
    expect(parseLocalPath(`file:///${path}`)).toStartWith("/");
  });
  fc.assert(property, runs(500));
});

test("a password with unescaped signs is dropped from a remote too", () => {
  const signs = madeOf([..."a1/?#@:%\\ "], 3);
  const property = fc.property(oneOf("https", "ssh"), signs, signs, (scheme, before, after) => {
    // These make a sound URL of another host, with an @ in its path.
    fc.pre(!/^1+[/?#\\]|@.*[/?#\\]/.test(`${before}hunter2${after}`));
    expect(withoutCredentials(`${scheme}://me:${before}hunter2${after}@a.test/acme/app`)).not.toContain("hunter2");
  });
  fc.assert(property, runs(1000));
});

test("a unit gives back the command and variables that it was written with", () => {
  const text = madeOf([noise, ...pieces(`a · ¶ " ' \\ \\n $ % & < = &amp; </array> ¶ExecStart=`), "\r", "\u2028"], 6);
  const env = fc.dictionary(oneOf("A", "PATH", "b_c"), text, { noNullPrototype: true });
  const property = fc.property(fc.array(text, { minLength: 1, maxLength: 3 }), env, (argv, env) => {
    expect(launchd().parse(launchd().render({ argv, env }))).toEqual({ argv, env });
    expect(systemd().parse(systemd().render({ argv, env }))).toEqual({ argv: ["/bin/sh", ...argv], env });
  });
  fc.assert(property, runs(400));
});

test("a setting is changed alone, however its table is written, and comments stay", () => {
  const table = oneOf(
    ...["", "[slack]", '[ "slack" ] # why\napi = "a"', "[slack]\nchannel = 'old' # why", "slack = {}"],
    ...["slack = { api = \"channel = 'a'\" }", 'slack = { channel = "o\\"ld" }', 'slack.api = "a"'],
  );
  const other = oneOf("", "# [slack]", '# channel = "a"', 'note = """\n[slack]\nchannel = "a"\n"""');
  const value = madeOf([noise, ...pieces(`a " ' \\ $& ¶ #`)], 4).filter((text) => !text.includes("\x7f"));
  const property = fc.property(other, table, oneOf(String, crlf), value, (before, own, ending, channel) => {
    const text = ending(`${before}\n${own}\n[linear]\nchannel = "other"\n`);
    const [was, edited] = [Bun.TOML.parse(text), withSetting(text, "slack", "channel", channel)];
    expect(Bun.TOML.parse(edited)).toEqual({ ...was, slack: { ...was.slack, channel } });
    for (const comment of text.match(/# .*/g) ?? []) expect(edited).toContain(comment);
  });
  fc.assert(property, runs(400));
});

test("a damaged drover.toml gives a plan, or an error that names its line", async () => {
  const valid = `[variables]\nA = "\${{ temp }}"\n\n[[checks]]\nname = "a"\nrun = ["a"]\ntimeout = "1m"\ninputs = ["src/**"]\n\n[[checks]]\nname = "b"\nneeds = ["a"]\nscript = '''\nb\n'''\n`;
  const patch = fc.oneof(noise, oneOf(...pieces(`" ' [ ] { } = . , ¶ 1 inf 2020-01-01 constructor __proto__ \\`), ""));
  const property = fc.asyncProperty(damaged(valid, patch), async (text) => {
    try {
      expect((await planFromToml(text)).checks).toBeArray();
    } catch (error) {
      expect(error).toBeInstanceOf(DroverError);
      expect(error.message).toContain("drover.toml");
    }
  });
  await fc.assert(property, runs(400));
});

test("a duration is one that a timer takes, or is refused", () => {
  const UNITS = { ms: 1, s: 1000, " seconds": 1000, m: 60_000, MIN: 60_000, h: 3_600_000 };
  const text = madeOf([noise, ...pieces("1 0 . - e9 · s m h d y"), "9".repeat(101)], 5);
  const property = fc.property(fc.integer({ min: 1, max: 500 }), oneOf(...Object.keys(UNITS)), text, (n, unit, any) => {
    expect(v.parse(duration, n + unit)).toBe(n * UNITS[unit]);
    const { success, output, issues } = v.safeParse(duration, any);
    if (success) expect(output).toBeWithin(Number.MIN_VALUE, 2 ** 31);
    else expect(issues[0].message).toContain('such as "90s"');
  });
  fc.assert(property, runs(1000));
});

test("hours and days select the minutes that a walk through the week does", () => {
  const DAYS = ["sun", "Mon", "tue", "WED", "thu", "fri", "sat"];
  const clock = (minute) => `${Math.floor(minute / 60)}:${String(minute % 60).padStart(2, "0")}`;
  const [minute, day] = [fc.nat(1439), fc.nat(6)];
  const property = fc.property(minute, fc.nat(1438), day, day, minute, (from, more, first, moreDays, now) => {
    const hours = `${clock(from)}-${clock((from + more + 1) % 1440)}`;
    const service = v.parse(serviceSettings, { hours, days: `${DAYS[first]} - ${DAYS[(first + moreDays) % 7]}` });
    const starts = Array.from({ length: moreDays + 1 }, (_, step) => ((first + step) % 7) * 1440 + from);
    for (const weekday of DAYS.keys()) {
      const works = starts.some((start) => (weekday * 1440 + now - start + 10_080) % 10_080 <= more);
      // 7 January 2024 was a Sunday.
      expect(isWorkingTime(scheduleOf({ service }), new Date(2024, 0, 7 + weekday, 0, now))).toBe(works);
    }
  });
  fc.assert(property, runs(300));
});

test("a pin is read alike with CRLF and a BOM, and any pin can be compared", () => {
  const version = fc.tuple(fc.nat(30), fc.nat(30), fc.nat(30)).map((numbers) => numbers.join("."));
  const file = oneOf(
    [".nvmrc", "node", "# why\n\nv% # why\n"],
    [".tool-versions", "node", "ruby 1\nnodejs  % 1\n"],
    [".sdkmanrc", "java", "# java=1\njava=%-tem\n"],
    ["go.mod", "go", "module a\n\ngo %\n"],
    ["Gemfile", "ruby", "source 'a'\nruby '~> %'\n"],
    ["mise.toml", "node", '[tools]\nnode = ["%"]\n'],
    ["package.json", "pnpm", '{\n"packageManager": "pnpm@%+sha512.a"\n}'],
  );
  const any = madeOf([noise, ...pieces("lts/ constructor 1 . * x ^ ~> >= != , || · - v")], 5);
  const property = fc.property(file, version, any, ([path, tool, form], installed, wanted) => {
    const text = form.replace("%", installed);
    const pin = pinIn(path, text, tool);
    expect(pinIn(path, `\uFEFF${crlf(text)}`, tool)).toBe(pin);
    expect(meetsRange(versionIn("node", `node v${installed} (1.2)`), pin)).toBe(true);
    expect(meetsRange(installed, wanted)).toBeBoolean();
    expect(oneVersionOf(wanted)).toBeString();
  });
  fc.assert(property, runs(1000));
});

test("whatever a pattern matches is at or below its prefix, and takes its contents with it", () => {
  const pattern = madeOf(pieces("a b / / * ** ? [ab] {a,b} {a/b,b} {a [ \\a ! ."), 5, 1);
  const path = fc.array(oneOf("a", "b", "ab", ".a", "[ab]"), { minLength: 1, maxLength: 3 });
  const property = fc.property(pattern, path, (text, parts) => {
    const [{ prefix, matches }, file] = [compile(text), parts.join("/")];
    if (!matches(file)) return;
    if (prefix) expect(`${file}/`).toStartWith(`${prefix}/`);
    expect(matches(`${file}/c`)).toBe(true);
  });
  fc.assert(property, runs(3000));
});

test("a placeholder's value is put in as it is, and other text stays", () => {
  const text = soup("${{", "}}", "$", "{", "$&", "other", "${{ other }}");
  const property = fc.property(
    text,
    soup("$&", "$1", "${{ a.b }}"),
    text,
    oneOf("", " "),
    (before, value, after, gap) => {
      const filled = fillPlaceholders(`${before}\${{${gap}a.b${gap}}}${after}`, (name) =>
        name === "a.b" ? value : undefined,
      );
      expect(filled).toBe(before + value + after);
    },
  );
  fc.assert(property, runs(300));
});
