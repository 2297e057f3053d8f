// A review passes only when the judges were shown all of the change's text, or the user has accepted what they were not.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { appendSettings } from "./support/agents.ts";
import { openedPull } from "./support/babysit.ts";
import { changedRepo, FLAG_READER } from "./support/review.ts";
import { World } from "./support/world.ts";

const titles = ({ json }) => json.findings.map(({ title }) => title).sort();
const flag = (title) => `FLAG review major ${title}\n`;
const NOISE = Buffer.from(Array.from({ length: 4096 }, (_, at) => (at * 37) % 256));
const HUGE = "0123456789 0123456789 0123456789 0123456789\n".repeat(140_000);
const LOCAL = ["--local", "--test-cmd", "true"];
const NO_CONFIG = { "README.md": "# app\n" };
const pointer = (digit) => `version https://git-lfs.github.com/spec/v1\noid sha256:${digit.repeat(64)}\nsize 12\n`;

test("a huge minified file is read in parts that keep their line numbers, also through a long line", async () => {
  using world = new World();
  const code = `${"var a=1;\n".repeat(40_000)}${"b();".repeat(170_000)}${flag("In the long line")}${flag("After it")}`;
  const { review, asked } = await changedRepo(world, { "vendor/app.min.js": code });
  const { json } = await review(["--review-only"]);
  expect(json.unread).toEqual([]);
  expect(json.findings).toMatchObject([
    { path: "vendor/app.min.js", line: 40_001, title: "In the long line" },
    { path: "vendor/app.min.js", line: 40_002, title: "After it" },
  ]);
  expect(Math.max(...asked().map(({ prompt }) => prompt.length))).toBeLessThan(330_000);
});

test("text is read whatever its name, attributes or encoding, and only binary files are named", async () => {
  using world = new World();
  const many = Array.from({ length: 60 }, (_, at) => [`many/${at}`, `# \0 ${at}\n${flag(`Number ${at}`)}`]);
  const hidden = {
    "marked.js": flag("Marked by the branch"),
    "local.cfg": flag("Marked by the clone"),
    "code.png": `// \0\n${flag("Named as a picture")}`,
    padded: `# ${"\0".repeat(9000)} and a few words of comment after that\n${flag("Padded")}`,
    "noisy.js": Buffer.concat([NOISE, Buffer.from(`\n${flag("After noise")}`)]),
    installer: Buffer.concat([Buffer.from(`#!/bin/sh\n${flag("Before noise")}`), NOISE]),
    "little.reg": Buffer.from(`\uFEFFfirst\r\n${flag("Little-endian")}`, "utf16le"),
    "big.reg": Buffer.from(flag("Big-endian"), "utf16le").swap16(),
    "was-binary": flag("Once binary"),
    "was-link": `# \0\n${flag("Once a link")}`,
  };
  const { repo, review, asked } = await changedRepo(world, {});
  await repo.git("checkout", "-q", "main");
  symlinkSync("README.md", join(repo.dir, "was-link"));
  await repo.commit({ "was-binary": NOISE, "was-text": "a removed guard\n", "gone.png": NOISE.subarray(9) });
  await repo.git("checkout", "-qB", "work");
  repo.write({ "was-link": null, "gone.png": null, ".git/info/attributes": "*.cfg binary\n" });
  const binary = { "logo.png": Buffer.alloc(3 << 20, NOISE.subarray(0, 99)), "was-text": NOISE.toReversed() };
  const attributes = { ".gitattributes": "*.js binary linguist-generated\n" };
  await repo.commit({ ...hidden, ...Object.fromEntries(many), ...binary, ...attributes });

  const run = await review();
  expect(new Set(run.json.findings.map(({ path }) => path))).toEqual(
    new Set([...Object.keys(hidden), ...many.map(([path]) => path)]),
  );
  expect(run.json.unread).toEqual(Object.keys(binary).map((path) => ({ path, reason: "binary" })));
  expect(run.stderr).toContain("Not read: logo.png (binary)");
  expect(asked()[0].prompt).toContain("-a removed guard");
});

test("binary files pass, and each is named on the pull request", async () => {
  using world = new World();
  const names = Array.from({ length: 70 }, (_, at) => `icon${at}.png`);
  const change = { ...Object.fromEntries(names.map((name) => [name, NOISE])), "film.mp4": pointer("a") };
  using pull = await openedPull("github", world, { base: NO_CONFIG, change });
  const run = await pull.babysit(...LOCAL);
  const [{ body }] = await pull.hosted.comments(pull.number);
  expect([run.code, body]).toEqual([0, expect.stringContaining("Approve: 71 files not read")]);
  for (const name of Object.keys(change))
    for (const text of [body, run.stderr]) expect(text).toContain(`${name} (binary)`);
});

test.each([
  ["over the limit", "data.csv", HUGE, `${HUGE}more\n`, "limit of 6 million characters"],
  ["in Git LFS", "app.js", pointer("a"), pointer("b"), "Git LFS"],
])("text %s needs the user, whose acceptance covers that very change", async (_, path, text, later, reason) => {
  using world = new World();
  const { repo, review, asked } = await changedRepo(world, { [path]: text, "a.js": flag("Elsewhere") });
  const accept = (commit) => repo.drover(["review", "accept", commit, "--reason", "Compared it"]);
  const run = await review([`--sarif=${world.path("out.sarif")}`]);
  const short = run.json.sha.slice(0, 7);
  expect([run.code, run.json.verdict, asked()]).toEqual([3, "incomplete", []]);
  expect(run.json.unread).toMatchObject([{ path, reason: expect.stringContaining(reason) }]);
  expect(run.stderr).toContain(`drover review accept ${short}`);
  expect((await Bun.file(world.path("out.sarif")).json()).runs[0].invocations[0].executionSuccessful).toBe(false);

  expect([(await accept("")).code, (await accept("0000000")).code, (await accept(short)).code]).toEqual([2, 2, 0]);
  expect(titles(await review())).toEqual(["Elsewhere"]);
  await repo.commit({ "a.js": "mended\n" });
  expect((await review()).stderr).toContain("Approve: 1 file not read (1 accepted)");
  await repo.commit({ [path]: later });
  await accept(short);
  expect((await review()).json.verdict).toBe("incomplete");
});

test("the loop neither passes, pays for nor repairs unread text, and goes on once it is accepted", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { base: NO_CONFIG, change: { "data.csv": HUGE } });
  const { repo, hosted, number, sha } = pull;
  const status = async () => (await hosted.statuses(sha)).findLast(({ context }) => context === "Review (local)").state;
  const run = await pull.babysit(...LOCAL);
  expect([run.code, run.json.state, await status()]).toEqual([3, "needs-you", "error"]);
  expect((await hosted.comments(number))[0].body).toContain(`drover review accept ${sha.slice(0, 7)}`);
  await repo.drover(["merge", ...LOCAL, "--timeout", "5s"]);
  expect([(await hosted.pull(number)).state, pull.roles()]).toEqual(["open", []]);

  await repo.drover(["review", "accept", sha, "--reason", "Only numbers, @everyone"]);
  await repo.drover(["review"]);
  const [{ body }] = await hosted.comments(number);
  expect([await status(), body.includes("accepted: Only numbers"), body.includes("@everyone")]).toEqual([
    "success",
    true,
    false,
  ]);
  await repo.drover(["merge", ...LOCAL]);
  expect((await hosted.pull(number)).state).toBe("merged");
}, 60_000);

test.each(["generated, and large", "binary"])(
  "an earlier release's pass with a %s file unread is no pass",
  async (reason) => {
    using world = new World();
    using pull = await openedPull("github", world, { base: NO_CONFIG });
    await pull.repo.drover(["review"]);
    using store = new Database(join(world.env.XDG_STATE_HOME, "drover/drover.db"));
    store.run("UPDATE runs SET result = json_set(json_remove(result, '$.format'), '$.unread', json(?))", [
      JSON.stringify([{ path: "new.txt", reason }]),
    ]);
    // That release's judgements are kept under its own rubrics.
    store.run("DELETE FROM memos");
    for (const _ of [1, 2]) expect([(await pull.babysit(...LOCAL)).code, pull.roles().length]).toEqual([0, 6]);
  },
);

test("a review that ran out of money goes on, and pays for no part twice", async () => {
  using world = new World();
  const script = `async (job) => ({ ...(await (${FLAG_READER})(job)), cost_usd: 0.6 })`;
  const code = flag("First") + "filler line\n".repeat(80_000) + flag("Last");
  const { review, asked } = await changedRepo(world, { "a.js": code.replaceAll("major", "minor") }, { script });
  appendSettings(world, "[review]\nbudget_usd = 1.3");
  const parts = () => asked().map(({ input }) => input.part);
  expect([(await review(["--review-only"])).json.verdict, parts()]).toEqual(["error", [1, 2, 3]]);
  expect([titles(await review(["--review-only"])), parts()]).toEqual([["First", "Last"], [4]]);
  await review(["--review-only", "--force"]);
  expect(parts()).toEqual([1, 2, 3]);
});
