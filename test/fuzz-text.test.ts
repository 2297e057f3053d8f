// Text that others wrote: comments, logs, a model's words, and whatever may hold a secret.
import { afterEach, expect, test } from "bun:test";
import fc from "fast-check";
import { lexer } from "marked";
import { jsonLines } from "../src/agent/lines.ts";
import { commitBody, commitSubject, composeMessage } from "../src/change/message.ts";
import { blankSecrets, traceSecrets } from "../src/check/reuse/credentials.ts";
import { mask } from "../src/config/mask.ts";
import { storedSecrets } from "../src/config/secrets.ts";
import { fenced, fencedOutput, inert } from "../src/forge/markdown.ts";
import { isCommand, substanceOf } from "../src/pull/observe/notices.ts";
import { excerptOf } from "../src/repair/failures/excerpt.ts";
import { signatureOf } from "../src/repair/failures/signature.ts";
import { publishable } from "../src/repo/report/publishable.ts";
import { saysAllow } from "../src/service/validate/allowance.ts";
import { masked } from "../src/system/redact.ts";
import { npmRegistries } from "../src/system/user-paths.ts";
import { crlf, madeOf, noise, oneOf, pieces, runs, soup } from "./support/fuzz.ts";
import { World, writeFiles } from "./support/world.ts";

const NAMES = ["MADE_UP", "MADE_UP_TOKEN", "XDG_CONFIG_HOME", "npm_config_userconfig", "NETRC"];
const original = { ...process.env };
afterEach(() => {
  for (const name of NAMES) {
    if (name in original) process.env[name] = original[name];
    else delete process.env[name];
  }
});

const heldByNone = async () => [];
/** Its two ends tell whether any of it is left. */
const secretOf = (signs) => madeOf([..."a7", ...signs], 4).map((middle) => `Zq7xK${middle}9fWv3Tm`);
const LEFT = /Zq7xK|9fWv3Tm/;

test("a secret is masked in every spelling, among any text", () => {
  const spelling = oneOf(
    String,
    JSON.stringify,
    (text) => JSON.stringify(JSON.stringify(text)),
    encodeURIComponent,
    (text) => new URLSearchParams({ a: text }).toString(),
    Bun.escapeHTML,
    inert,
  );
  const around = soup("\\", "%", '"', "&", "…");
  const secret = secretOf([..."\"'\\ %&<@/+=$*é😀", "://", "www."]);
  const property = fc.property(secret, spelling, around, around, (value, spell, before, after) => {
    process.env.MADE_UP_TOKEN = value;
    expect(mask(before + spell(value) + after)).not.toMatch(LEFT);
  });
  fc.assert(property, runs(300));
});

test("a password is masked apart from the value that holds it", () => {
  const holder = oneOf(
    ...["postgres://me:%@db.test/app", "Server=db;Password=%;Port=1", "https://a.test/?a=1&token=%&b=2"],
    ...['{"a":{"apiKey":"%"}}', "--user me --password %", "Authorization: Bearer %", "me:%", "a=1\r\nsecret='%'\r\n"],
  );
  const property = fc.property(holder, secretOf("-_.+/=!*~"), (form, value) => {
    process.env.MADE_UP = form.replace("%", value);
    expect(mask(`Refused ${value} today`)).not.toMatch(LEFT);
  });
  fc.assert(property, runs(200));
});

test("values that overlap are masked whole", () => {
  const property = fc.property(fc.array(fc.tuple(fc.nat(12), fc.nat(8)), { maxLength: 4 }), (spans) => {
    const text = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const values = spans.map(([start, more]) => text.slice(start, start + 6 + more));
    const rest = [...text].filter((letter) => !values.join("").includes(letter));
    expect(masked(text, values).replaceAll("[redacted]", "")).toBe(rest.join(""));
  });
  fc.assert(property, runs(300));
});

test("a secret that a colour or a cut divides reaches no report and no commit", async () => {
  const divider = oneOf("", "\x1b[31m", "\x07", "\r");
  const room = oneOf(0, 1985, 1990, 1995);
  const property = fc.asyncProperty(secretOf("-_"), fc.nat(12), divider, room, async (value, at, sign, length) => {
    process.env.MADE_UP_TOKEN = value;
    const text = `${"a ".repeat(1000).slice(0, length)} ${value.slice(0, at)}${sign}${value.slice(at)} b`;
    expect(await publishable(text)).not.toMatch(LEFT);
    expect(await commitBody(text, [], heldByNone)).not.toMatch(LEFT);
    expect(await commitSubject(text, [], heldByNone)).not.toMatch(LEFT);
  });
  await fc.assert(property, runs(40));
});

test("the secrets file and a registry's settings give their secrets with CRLF and a BOM too", () => {
  using world = new World();
  process.env.XDG_CONFIG_HOME = world.root;
  process.env.npm_config_userconfig = world.path("npmrc");
  process.env.NETRC = world.path("netrc");
  const saved = oneOf(String, crlf, (text) => `\uFEFF${crlf(text)}`);
  const line = oneOf("A=%", "export A=%", 'A="%" # why', "A = '%'", "# it's\n\nA=% ");
  const login = oneOf(
    ["npmrc", "//a.test/:_authToken=%"],
    ["npmrc", '//a.test/:_password = "%"'],
    ["npmrc", "registry=https://me:%@b.test/"],
    ["netrc", "machine a.test login me password %"],
    ["netrc", 'machine a.test login me password "%"'],
    ["netrc", "machine a.test\n\tlogin me\n\tpassword\t%"],
  );
  const property = fc.property(saved, line, login, secretOf("-_.+="), (save, own, [file, form], value) => {
    const files = { "drover/env": `${own}\nB=b\n`, npmrc: "@a:registry=https://a.test/\n", netrc: "" };
    files[file] += `${form}\n`;
    for (const [path, text] of Object.entries(files))
      writeFiles(world.root, { [path]: save(text.replace("%", path === "drover/env" ? "a=b" : value)) });
    expect({ ...storedSecrets() }).toEqual({ A: "a=b", B: "b" });
    expect(npmRegistries()[0]).toEqual(["@a", "https://a.test/"]);
    expect(npmRegistries().join()).not.toMatch(LEFT);
    expect(String(blankSecrets(".npmrc", Buffer.from(`a ${value} b`), traceSecrets()))).toBe("a redacted b");
  });
  fc.assert(property, runs(60));
});

test("a model's words make a commit message with no trailer, mention, closed issue or skipped CI", async () => {
  const words = madeOf([
    noise,
    ...pieces(`fix fix!:· (a:b)!:· · · ¶ : @ a # 1 GH- [ ] skip·ci BREAKING ·CHANGE Co-authored-by https: //a.test`),
    ...["\x1b[0m", "\r", "word ".repeat(13)],
  ]);
  const property = fc.asyncProperty(words, words, async (title, text) => {
    const [subject, body] = [await commitSubject(title, [], heldByNone), await commitBody(text, [], heldByNone)];
    const message = composeMessage({ kind: "repair", subject, body, branch: "a" }, { ofBranch: [], ofBase: [] });
    expect(subject).not.toMatch(/\n|^\w+(\(.*\))?!:/);
    expect(body).not.toMatch(/^[\w-]+[ \t]*:/m);
    expect(message).not.toMatch(/[@#]\w|\bGH-\d|\[skip ci\]|\bBREAKING CHANGE|:\/\//);
    for (const line of message.split("\n")) expect(Bun.stringWidth(line.replace(/[^ -~]/g, ""))).toBeLessThan(73);
  });
  await fc.assert(property, runs(300));
});

test("code and output stay in their fence", () => {
  const property = fc.property(soup("`", "```", "~~~", "    ", "\r", "@a", "/close", "<!--", "a"), (text) => {
    for (const block of [fencedOutput(text), fenced("diff", text) ?? "```\n```"]) {
      expect(lexer(`${block}\n\nafter`).map(({ type }) => type)).toEqual(["code", "space", "paragraph"]);
      expect(block).not.toMatch(/@a|<!--|^\s*\/close/m);
    }
  });
  fc.assert(property, runs(500));
});

test("only a comment's own words allow a commit, with either line ending", () => {
  const sha = "a".repeat(40);
  const command = `/drover allow ${sha}`;
  const prose = madeOf(pieces("Thanks. a·b ¶ ¶¶ *a* `a` [a](b)"), 5);
  const wrapper = oneOf(
    ...["> %", "> a\n%", "- %", "1. a\n%", "```\n%\n```", "~~~\n\n%", "    %", "`%`", "`a\n%\na`", "# %", "%\n==="],
    ...["<!--\n%\n-->", "<!--\n\n%", "a <!--\n%\n-->", "<details>\n\n%", "a <blockquote>\n\n%", "~~a\n%\na~~"],
    ...["[a\n%\na](b)", '[a]: b "\n%\n"', "a | b\n- | -\n%", "Do not %", "%0", "% later"],
  );
  const property = fc.property(prose, wrapper, prose, oneOf(String, crlf), (before, around, after, ending) => {
    const says = (middle) => saysAllow(ending(`${before}\n\n${middle}\n\n${after}`), sha);
    expect(says(command)).toBe(true);
    expect(says(around.replace("%", command))).toBe(false);
    expect(says(inert(command))).toBe(false);
  });
  fc.assert(property, runs(300));
});

test("a finding survives among any of a bot's notices, and makes a comment more than a command", () => {
  const finding = "Potential issue: the lock is never released";
  const notice = oneOf(
    ...pieces(`<details> </details> <summary>Commits</summary> ##·Changes ##·Codex·Review --- LGTM @codex·review \`\`\`
      <!--·This·is·an·auto-generated·comment:·summarize·by·coderabbit.ai·--> <!--·tips_start·--> <!--·tips_end·-->
      <!--·walkthrough_start·--> <!--·walkthrough_end·--> Copilot·reviewed·1·out·of·1·changed·files sourcery
      <!--·final_review_risk_start·-->¶Merge·risk:·Minimal <!--·final_review_risk_end·--> ##·Getting·help`),
  );
  const notices = fc.array(notice, { maxLength: 6 });
  const property = fc.property(notices, notices, oneOf("\n", "\r\n"), (before, after, ending) => {
    const body = [...before, finding, ...after].join(ending);
    expect(substanceOf(body)).toContain(finding);
    expect(isCommand(body, [])).toBe(false);
  });
  fc.assert(property, runs(400));
});

test("a failure has one signature whatever the log's colours, times and line endings", () => {
  const line = oneOf(
    ...pieces(`##[group]Run·a ##[endgroup] shell:·bash ##[error]Process·completed·with·exit·code·1. ●·a·›·b ok·1·a
      TypeError:·a ---·FAIL:·TestA ··at·a.js:1:2 Post·job·cleanup. ::error·file=a::b a`),
  );
  const property = fc.property(fc.array(line, { maxLength: 15, size: "max" }), (lines) => {
    const dressed = lines.map((one, at) => `2027-01-01T00:00:${10 + at}.0000000Z \x1b[31m${one}\x1b[0m\r\n`);
    const [plain, other] = [lines.join("\n"), `\uFEFF${dressed.join("")}`].map(excerptOf);
    expect(other).toBe(plain);
    expect(signatureOf("test", other.replace(":1:2", ":30:4"))).toEqual(signatureOf("test", plain));
  });
  fc.assert(property, runs(300));
});

test("an agent's events are the same wherever its output is cut", () => {
  const events = fc.array(fc.record({ text: soup("}", '"', "\u2028") }, { noNullPrototype: true }), { maxLength: 4 });
  const property = fc.property(events, fc.integer({ min: 1, max: 40 }), oneOf("\n", "\r\n"), (sent, size, ending) => {
    const output = sent.map((event) => `warning {${ending}null${ending}${JSON.stringify(event)}${ending}`).join("");
    const read = [];
    const feed = jsonLines((event) => read.push(event));
    for (let at = 0; at < output.length; at += size) feed(output.slice(at, at + size));
    expect(read).toEqual(sent);
  });
  fc.assert(property, runs(200));
});
