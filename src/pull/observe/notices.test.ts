import { expect, test } from "bun:test";
import { policyFor } from "../policy.ts";
import { isCommand, substanceOf } from "./notices.ts";
import { readRemarks } from "./remarks.ts";

const BUG = "The index can pass the end of the buffer.";
const mark = (what) => `<!-- This is an auto-generated comment: ${what} by coderabbit.ai -->\n`;
const part = (name, text) => `<!-- ${name}_start -->\n${text}\n<!-- ${name}_end -->\n`;
const fold = (title, text) => `<details>\n<summary>${title}</summary>\n\n${text}\n</details>\n`;
const limited = (minutes) => `${mark("rate limited")}\n> [!WARNING]\n> ## Limit\n>\n> Wait ${minutes} minutes.\n\n`;
const risk = (level, text) => part("final_review_risk", `**Merge Risk:** _⚪ ${level}_ · up to \`12ab3\`\n\n${text}`);
const checks = (title, text) =>
  part("pre_merge_checks_walkthrough", fold(title, text + fold("✅ Passed checks (2 passed)", "| Title | Passed |")));
const rabbit = (...parts) => mark("summarize") + parts.join("") + part("tips", "Thanks for using it!");
const WALK = part("walkthrough", fold("Walkthrough", "## Changes\n\nA parser is added, but not yet used."));
const copilot = (count, text = "Adds a parser.") =>
  `## Pull request overview\n\n${text}\n\n### Reviewed changes\n\nCopilot reviewed 2 out of 2 changed files in this pull request and generated ${count} comments.\n\n${fold("Show a summary per file", "| a.ts | Adds it |")}`;
const greptile = (score, text) =>
  `<h3>Greptile Summary</h3>\n\nAdds a parser.\n\n<h3>Confidence Score: ${score}/5</h3>\n\n${text}\n\n<!-- greptile_other_comments_section -->\n\n<sub>Reviews (2): Last reviewed commit: ["Add it"](https://forge.example/c)</sub>\n`;
const ABOUT_CODEX = "<details> <summary>ℹ️ About Codex in GitHub</summary>\n<br/>\n\nHow to call it.\n</details>";

const NOTICES = {
  "a rate limit": rabbit(limited(5)),
  "a review in progress": rabbit(mark("review in progress"), "\n> [!NOTE]\n> At work.\n", WALK),
  "a clean walkthrough": rabbit("No actionable comments were generated in the recent review. 🎉\n", WALK),
  "a minimal risk": rabbit(WALK, risk("Minimal", "Nothing blocks it."), checks("🚥 Pre-merge checks | ✅ 2", "")),
  "a command's receipt": `<!-- This is an auto-generated reply by CodeRabbit -->\n${fold("✅ Actions performed", "Done.")}`,
  "a count of threads": "**Actionable comments posted: 2**",
  "Copilot's clean review": copilot("no new"),
  "Copilot's review with threads": copilot(3),
  "Copilot's approval": `### 🟢 Approval recommended\n\nIt is sound.\n\n${fold("Review details", "- **Comments generated:** 0")}\n---\n\n💡 Configure MCP servers for context-aware, tailored reviews. <a href="/d">Learn more in the docs.</a>`,
  "Copilot's failure": "Copilot wasn't able to review any files in this pull request.",
  "Codex's clean review": `Codex Review: Didn't find any major issues. :tada:\n\n**Reviewed commit:** \`12ab\`\n${ABOUT_CODEX}`,
  "Codex's cover note": `### 💡 Codex Review\n\nHere are some automated review suggestions for this pull request.\n${ABOUT_CODEX}`,
  "Codex's limit": "You have reached your Codex usage limits for code reviews.",
  "Greptile's full score": `${greptile(5, "Safe to merge.")}<!-- end -->`,
  "Bugbot's clean review": "<!-- BUGBOT_REVIEW -->\n✅ Bugbot reviewed your changes and found no new issues!",
  "Gemini's summary": `## Summary of Changes\n\nHello, I'm Gemini Code Assist!\n\n${fold("<b>Changelog</b>", "* a.ts")}`,
  "Gemini's quota": "> [!WARNING]\n> You have reached your daily quota limit. Please try again later!",
  "Sourcery's praise": "Hey @ann - I've reviewed your changes and they look great!\n\n***",
  "Sourcery's limit": "Sorry @ann, you have reached your weekly rate limit of 9000 diff characters.",
  "Claude at work": 'Claude Code is working… <img src="spinner.gif" />\n\n[View job run](https://forge.example/run)',
};

for (const [name, body] of Object.entries(NOTICES))
  test(`${name} asks for nothing, until a finding is added`, () => {
    expect([substanceOf(body), substanceOf(body.replaceAll("\n", "\r\n"))]).toEqual(["", ""]);
    for (const added of [`\n\n${BUG}`, `\n\n${fold("Something new (1)", BUG)}`])
      expect(substanceOf(body + added)).toContain(BUG);
  });

test.each([
  ["in a walkthrough", rabbit(part("walkthrough", fold("Outside diff range comments (1)", BUG)))],
  ["as a risk", rabbit(WALK, risk("High", BUG))],
  ["as a risk in a walkthrough", rabbit(part("walkthrough", risk("Low", BUG)))],
  ["beside a minimal risk", rabbit(risk("Minimal", `Fine, but see this. ${BUG}`))],
  ["as a failed check", rabbit(checks("Pre-merge checks | ✅ 2 | ❌ 1", `### ❌ Failed checks (1)\n${BUG}\n`))],
  ["in a part that never ends", `${mark("summarize")}<!-- walkthrough_start -->\n${BUG}`],
  ["that was suppressed", copilot("no") + fold("Review details", `### Suppressed comments (1)\n\n${BUG}`)],
  ["under another verdict", `### 🟡 Changes recommended\n\n${BUG}\n\n${copilot("no")}`],
  ["in passing", copilot("no", `Adds a parser, which should check its input. ${BUG}`)],
  ["in a table's cell", copilot("no") + fold("File summaries", `| a.ts | **Critical:** ${BUG} |`)],
  ["at a line", copilot("no", `a.ts:3 ${BUG}`)],
  ["after the verdict", copilot("no").replace("no comments.", `no comments.\n\n${BUG}`)],
  ["under a low score", greptile(3, BUG)],
  ["under a full score", greptile(5, `Safe to merge, with one nit. ${BUG}`)],
  ["on a verdict's line", `Codex Review: Didn't find any major issues. ${BUG}`],
  ["about rate limits", `You have reached your rate limit when this loop retries. ${BUG}`],
  ["under another bot's title", `## Pull request overview\n\n${BUG}`],
])("a finding %s is kept", (_name, body) => expect(substanceOf(body)).toContain(BUG));

test("a command is only a bot's name and a stock order", () => {
  const commands = [
    "@coderabbitai full review",
    "@Codex review\r\n\r\nbugbot run\n",
    "/gemini review",
    "@ours review\n<!-- by a script -->",
  ];
  const requests = ["@ann review", "@claude fix the loop", "@codex review\nAnd rename it", "/tmp is wrong", "review"];
  expect([...commands, ...requests].filter((body) => isCommand(body, ["ours"]))).toEqual(commands);
});

const said = (body, login = "coderabbitai") => ({ id: "c", body, author: { login, bot: login !== "ann" } });
const read = (discussion) =>
  readRemarks(
    { comments: [], reviews: [], threads: [], ...discussion },
    { viewer: "me", canWrite: async () => true, marksBots: true },
    policyFor("host/acme/app", undefined, {}, {}),
  );

test("a summary with a finding is given whole, and is news only when the finding changes", async () => {
  const bodies = [rabbit(WALK, BUG), rabbit(limited(9), WALK, BUG), rabbit(WALK, "Another.")];
  const [[first], [edited], [changed]] = await Promise.all(bodies.map((body) => read({ comments: [said(body)] })));
  expect(first.messages).toEqual([{ author: "coderabbitai", body: bodies[0] }]);
  expect([edited.key === first.key, changed.key === first.key]).toEqual([true, false]);
});

test("a person's words are never a notice, and a command neither wakes a thread nor makes it a person's", async () => {
  expect(await read({ comments: [said(NOTICES["a rate limit"], "ann")] })).toHaveLength(1);
  const thread = (...comments) => read({ threads: [{ id: "t", comments }] });
  const [[before], [after]] = [await thread(said(BUG)), await thread(said(BUG), said("@codex review", "ann"))];
  expect([after.key, after.fromBot]).toEqual([before.key, true]);
});
