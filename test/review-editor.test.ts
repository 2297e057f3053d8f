// The editor: groups, scores and the cut-off, over rounds and on the pull request.
import { expect, test } from "bun:test";
import { fenced } from "../src/forge/markdown.ts";
import { appendSettings } from "./support/agents.ts";
import { APP, openedPull } from "./support/babysit.ts";
import { sh, tomlOf } from "./support/checks.ts";
import { eachForge } from "./support/forges.ts";
import { testWith } from "./support/programs.ts";
import { changedRepo, FLAG_READER, rolesOf } from "./support/review.ts";
import { World } from "./support/world.ts";

/** `rest` answers as the judges. A title's `=40` is its score, unless SCORE is set, and its `#x` is its cause. */
const editing = (rest = FLAG_READER) => String.raw`async (job) => {
  if (job.role !== "verify") return (${rest})(job);
  if (process.env.ANSWER) return process.env.ANSWER;
  const { findings } = job.input;
  const causes = Map.groupBy(findings, ({ id, title }) => /#\w+/.exec(title)?.[0] ?? id);
  const isClear = ({ title }) => Number(title.includes("Clear"));
  return {
    rejected: findings.filter(({ title }) => title.includes("bogus")).map(({ id }) => ({ id, reason: "It cannot happen" })),
    duplicates: [...causes.values()].map((group) => group.sort((a, b) => isClear(b) - isClear(a)).map(({ id }) => id)),
    scores: findings.map(({ id, title }) => ({ id, score: Number(process.env.SCORE ?? /=(\d+)/.exec(title)[1]) })),
  };
}`;

const flagged = (...flags) => ({ "a.js": flags.map((flag) => `FLAG ${flag}\n`).join("") });
const changed = (world, flags, options) => changedRepo(world, flagged(...flags), { script: editing(), ...options });
const JUDGES = ["maintenance", "review", "security"];

test("the terminal has each defect once, best first, and JSON and SARIF keep what is folded", async () => {
  using world = new World();
  const { repo, review, asked } = await changed(world, [
    "review major Far-fetched =10",
    "review major Muddled #lock =60",
    "maintenance minor Clear and short #lock =60",
    "review minor Plain to see =90",
  ]);
  const { code, json, stderr } = await review(["--sarif", world.path("out.sarif")]);
  expect(code).toBe(1);
  expect(json.findings).toMatchObject([
    { title: "Clear and short #lock =60", severity: "major", judges: ["review", "maintenance"], score: 60 },
    { title: "Plain to see =90" },
    { title: "Far-fetched =10", severity: "major", folded: true },
  ]);
  expect(stderr).toMatch(
    /major Clear and short.*Also reported at a.js:2.*minor Plain to see.*1 more finding scored low/s,
  );
  expect(stderr).not.toMatch(/^major Far-fetched/m);
  expect(stderr).toContain("Changes Requested: 1 major, 1 minor; 1 folded");
  const { results } = (await Bun.file(world.path("out.sarif")).json()).runs[0];
  expect(results).toMatchObject([{ level: "error", rank: 60 }, { level: "warning" }, { level: "note", rank: 10 }]);
  expect(rolesOf(asked())).toEqual([...JUDGES, "verify"]);

  await repo.git("commit", "-q", "--amend", "-m", "Reworded");
  expect((await review()).json.findings, "the same diff").toEqual(json.findings);
  expect(asked()).toEqual([]);
});

test("the cut-off is the base's, and a branch cannot raise its own", async () => {
  using world = new World();
  const config = (cutoff) => tomlOf([{ name: "Tests", run: sh("true") }], { review: { cutoff } });
  const { repo, review } = await changed(world, ["review major Doubtful =40"], { base: config(50) });
  expect((await review()).json).toMatchObject({ verdict: "approve", judges: [{ verdict: "approve" }, {}, {}] });
  await repo.commit({ ...config(100), "b.js": "FLAG review major Likely =60\n" });
  expect((await review()).json.verdict).toBe("changes_requested");
});

test.each([
  ["no JSON", "I would rather not"],
  ["a score out of range", '{"rejected":[],"scores":[{"id":"x","score":-1}]}'],
  ["no scores", '{"rejected":[]}'],
])("with %s from the editor, everything stands", async (_, ANSWER) => {
  using world = new World();
  const { review } = await changed(world, ["review major Far-fetched =1", "review nit Small =1"]);
  const { code, json } = await review([], { env: { ANSWER } });
  expect(code).toBe(1);
  expect(json.findings.map(({ folded }) => folded)).toEqual([undefined, undefined]);
});

test("a finding that has blocked is not scored away, in a later round or by force", async () => {
  using world = new World();
  const { repo, review } = await changed(world, ["review major Real =80"]);
  await review();
  const env = { SCORE: "0" };
  expect((await review(["--force"], { env })).json.verdict).toBe("changes_requested");
  await repo.commit({ "a.js": `// above\n${flagged("review major Real =80")["a.js"]}` });
  expect((await review([], { env })).json.verdict).toBe("changes_requested");
  expect((await review(["--force"], { env })).stderr).toContain(
    "whatever its score, as it blocked in an earlier round",
  );
});

test("an answer about no finding that the editor was shown is said to be none, and is not remembered", async () => {
  using world = new World();
  const { review, asked } = await changed(world, ["review minor One =90", "review minor Other =10"]);
  const { stderr } = await review([], { env: { ANSWER: '{"rejected":[],"scores":[{"id":"x","score":1}]}' } });
  expect(stderr).toContain("The findings stand unverified. The editor's answer names none of them.");
  asked();
  expect((await review()).json.findings).toMatchObject([{ score: 90 }, { folded: true }]);
  expect(rolesOf(asked())).toEqual(["verify"]);
});

test("a later round remembers groups and scores, and needs no editor when nothing is new", async () => {
  using world = new World();
  const flags = ["review major One #x =10", "maintenance minor Other #x =10"];
  const { repo, review, asked } = await changed(world, flags);
  await review();
  asked();
  await repo.commit({ "a.js": `// above\n${flagged(...flags)["a.js"]}` });
  const { json } = await review([], { env: { SCORE: "99" } });
  expect(json).toMatchObject({ verdict: "approve", findings: [{ score: 10, line: 2, duplicates: [{ line: 3 }] }] });
  expect(rolesOf(asked())).toEqual(JUDGES);
});

test("going back to a diff does not forget that its folded finding has since blocked", async () => {
  using world = new World();
  const { repo, review } = await changed(world, ["review major Slow to see =10"]);
  expect((await review()).json.verdict).toBe("approve");
  await repo.commit({ "b.js": "FLAG review nit More =10\n" });
  expect((await review([], { env: { SCORE: "90" } })).json.verdict).toBe("changes_requested");
  await repo.commit({ "b.js": null });
  expect((await review()).json.verdict).toBe("changes_requested");
});

test("a group ends only when each member that blocks has", async () => {
  using world = new World();
  const [one, other, third] = [
    "review major Clear #x =80",
    "maintenance major Second place #x =80",
    "security major Hole #x =80",
  ];
  const { repo, review } = await changed(world, [one, other]);
  await review();
  await repo.commit(flagged(other));
  expect((await review()).json.findings, "one is fixed").toMatchObject([{ title: "Second place #x =80" }]);

  await repo.commit(flagged(other, one));
  const [{ id }] = (await review()).json.findings;
  await repo.drover(["review", "dismiss", id, "--reason", "Meant"]);
  expect((await review()).json, "all that was shown is dismissed").toMatchObject({ verdict: "approve", findings: [] });

  await repo.commit(flagged(other, one, third));
  expect((await review()).json.findings, "a new member is not").toMatchObject([{ title: "Hole #x =80" }]);
});

/** The review judge reports the findings in SAID, and with FIXED calls every open one fixed. */
const TOLD = `({ role, input }) => ({ summary: "", resolved: process.env.FIXED ? input.open.map(({ id }) => id) : [],
  findings: role !== "review" ? [] : JSON.parse(process.env.SAID).map(({ again, ...given }) =>
    ({ path: "a.js", line: 1, severity: "major", scenario: "S", fix: "F", id: again && input.open[0].id, ...given })) })`;
const BUG = { "a.js": "bug\n" };
const GROWN = { "a.js": "bug\n// more\n" };

// Each round is the files, what the judge says, and the editor's score.
test.each(
  [
    [
      "a new defect with an alike title takes no score from a fixed one",
      [BUG, [{ title: "Missing null check on user" }], 10],
      [GROWN, [{ title: "Missing permission check on user" }], 95, { FIXED: "1" }],
    ],
    [
      "a blocker whose line is touched, and which comes back with no id, is not scored away",
      [BUG, [{ title: "Crash" }], 80],
      [{ "a.js": "// fine\nbug;\n" }, [{ title: "Crash", line: 2 }], 20],
    ],
    [
      "a return to a diff in which a critical finding was only minor asks again",
      [BUG, [{ title: "Crash", severity: "minor" }], 90],
      [GROWN, [{ title: "Crash", severity: "critical" }], 90],
      [BUG, [{ title: "Crash", severity: "critical" }], 90],
    ],
    ["a score from 0 to 1 folds nothing", [BUG, [{ title: "Crash" }], 0.95]],
  ].map(([name, ...rounds]) => [name, rounds]),
)("%s", async (_, rounds) => {
  using world = new World();
  const { repo, review } = await changedRepo(world, BUG, { script: editing(TOLD) });
  let last;
  for (const [files, said, score, env] of rounds) {
    await repo.commit(files);
    last = await review([], { env: { SAID: JSON.stringify(said), SCORE: String(score), ...env } });
  }
  expect(last.code).toBe(1);
});

test("two findings that a judge gives one open id stay two", async () => {
  using world = new World();
  const { repo, review } = await changedRepo(world, BUG, { script: editing(TOLD) });
  const saying = (...said) => review([], { env: { SAID: JSON.stringify(said), SCORE: "80" } });
  await saying({ title: "Crash" });
  await repo.commit({ "b.js": "other\n" });
  const { json } = await saying({ title: "Crash", again: true }, { title: "Other", path: "b.js", again: true });
  expect(json.findings.map(({ title }) => title)).toEqual(["Crash", "Other"]);
});

test("with a judge skipped, the same diff pays for the editor once", async () => {
  using world = new World();
  const { repo, review, asked } = await changed(world, ["maintenance minor Lone =50"]);
  await review();
  await repo.commit({ "b.js": "FLAG review major Real =80\n" });
  await review(["--dynamic-skip"]);
  asked();
  expect((await review(["--dynamic-skip"])).code).toBe(1);
  expect(asked()).toEqual([]);
});

test("a blocker that joins a posted remark gets a comment, and the remark's dismissal does not clear it", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { change: flagged("review minor Clear #x =60"), script: editing() });
  const { hosted, number, repo } = pull;
  const review = () => repo.drover(["review", "--json"]);
  const [{ id }] = (await review()).json.findings;
  await pull.pushTo("work", { "b.js": "FLAG security critical Remote hole #x =90\n" });
  await review();
  await review();
  expect(await hosted.inlineComments(number)).toMatchObject([
    {},
    { body: expect.stringMatching(/critical.*Remote hole/s) },
  ]);
  await repo.drover(["review", "dismiss", id, "--reason", "Small"]);
  expect((await review()).json).toMatchObject({ verdict: "blocked", findings: [{ title: "Remote hole #x =90" }] });
});

test.each(["\u3164", "\ufe0f", "\u{e0100}", "\u2028", "\u202e", "\n/deploy", "<!--"])(
  "code with %j is not posted",
  (text) => {
    expect(fenced("suggestion", `a${text}b`)).toBeUndefined();
  },
);

const SUGGESTING = String.raw`({ role }) => ({ summary: "", findings: role !== "review" ? [] : [
  ["Applicable =90", 1, 2, "one\n${"`".repeat(3)}\ntwo\n"],
  ["Calls a bot =80", 3, 3, "// @dependabot merge"],
  ["Leaks =70", 4, 4, "key = 'ghp_" + "aB3".repeat(12) + "'"],
  ["Long =60", 5, 5, "line\n".repeat(11)],
  ["Far-fetched =5", 6, 6, "other"],
].map(([title, line, endLine, suggestion]) =>
  ({ path: "a.js", line, endLine, severity: "major", title, scenario: "Story of " + title, fix: "Mend", suggestion })) })`;

eachForge((kind, test) => {
  test("what matters goes inline with a suggestion where that is safe, and the rest is folded", async () => {
    using world = new World();
    const change = { "a.js": "1\n2\n3\n4\n5\n6\n" };
    using pull = await openedPull(kind, world, { change, script: editing(SUGGESTING) });
    const { hosted, number } = pull;
    await pull.repo.drover(["review"]);

    const inline = (await hosted.inlineJson(number)).toSorted((a, b) => a.line - b.line);
    expect(inline.map(({ body }) => /major: (\w+)/.exec(body)[1])).toEqual(["Applicable", "Calls", "Leaks", "Long"]);
    const code = "one\n```\ntwo\n````";
    if (kind === "github") {
      expect(inline[0]).toMatchObject({ line: 2, body: expect.stringContaining(`\`\`\`\`suggestion\n${code}`) });
      const { body } = hosted.server.requests.find(
        ({ method, path }) => method === "POST" && path.endsWith("/reviews"),
      );
      expect(body.comments[0]).toMatchObject({ start_line: 1, line: 2 });
    } else expect(inline[0].body).toContain(`In place of lines 1 to 2:\n\n\`\`\`\`\n${code}`);
    for (const { body } of inline.slice(1)) expect(body).not.toContain("```");
    const [audit] = await hosted.comments(number);
    expect(audit.body).toMatch(/<details><summary>1 finding that scored low.*Story of Far-fetched.*<\/details>$/s);
  });
});

test("a suggestion is dropped once one of its lines has changed", async () => {
  using world = new World();
  const once = `({ role, input }) => ({ summary: "", findings: role !== "review" || input.open.length ? [] :
    [{ path: "a.js", line: 1, endLine: 2, severity: "minor", title: "T", scenario: "S", fix: "F", suggestion: "both" }] })`;
  const { repo, review } = await changedRepo(world, { "a.js": "one\r\ntwo\r\n" }, { script: once });
  expect((await review()).json.findings[0].suggestion).toMatchObject({ replacement: "both" });
  await repo.commit({ "a.js": "one\r\nmy own edit\r\n" });
  expect((await review()).json.findings.map(({ suggestion }) => suggestion)).toEqual([undefined]);
});

testWith("bwrap")("only what blocks goes to a repair, with each of its reports", async () => {
  using world = new World();
  const script = `async (job) => {
    if (job.role !== "fix") return (${editing()})(job);
    require("node:fs").writeFileSync("a.js", "FLAG review major Far-fetched =5\\n");
    return { outcome: "done", summary: "Mended" };
  }`;
  const change = flagged(
    "review major Far-fetched =5",
    "review major Clear #x =80",
    "maintenance major Elsewhere #x =80",
    "review minor Worth a look =90",
  );
  using pull = await openedPull("github", world, { base: APP, change, script });
  appendSettings(world, '[repos."acme/app"]\nlocal = true');
  expect((await pull.babysit()).json.state).toBe("green");
  const repairs = pull.agent.calls().filter(({ role }) => role === "fix");
  expect(repairs.map(({ input }) => input.findings)).toMatchObject([
    [{ title: "Clear #x =80", alsoReportedAs: [{ title: "Elsewhere #x =80" }] }],
  ]);
});
