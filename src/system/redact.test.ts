import { expect, test } from "bun:test";
import { findSecrets, withoutFound } from "./redact.ts";

// Assembled here, so that no scanner finds a secret in this file.
const filler = (length, alphabet = "aB3dE5gH7jK9mN2pQ4sT6") => alphabet.repeat(length).slice(0, length);
const pem = (edge, type) => `-----${edge} ${type}PRIVATE KEY-----`;
const keyLines = [`MI${filler(62)}`, filler(64), filler(64)];
const key = (type, separator = "\n") => [pem("BEGIN", type), ...keyLines, pem("END", type)].join(separator);
const github = `ghp_${filler(36)}`;

test.each([
  ["aws", `AKIA${filler(16, "QZ7X4M")}`],
  ["github", github],
  ["github", `github_pat_${filler(22)}_${filler(59)}`],
  ["slack", ["xoxb", filler(12, "1357"), filler(12, "2468"), filler(24)].join("-")],
  ["anthropic", `sk-ant-api03-${filler(93)}AA`],
  ["anthropic", `sk-ant-oat01-${filler(95)}`],
  ["openai", `sk-proj-${filler(74)}T3Blbk${"FJ"}${filler(74)}`],
  ["openai", `sk-${filler(32, "0a1b2c")}`],
  ["npm", `npm_${filler(36)}`],
  ["linear", `lin_api_${filler(40)}`],
  ["privatekey", key("RSA ")],
  ["privatekey", key("ENCRYPTED ")],
  ["privatekey", key("", "\\n")],
  ["privatekey", key("EC ", "\r\n> ")],
])("finds a secret of kind %s (%#)", async (kind, secret) => {
  const text = `é😀 "${secret}" end`;
  expect(await findSecrets(text, [])).toEqual([{ kind, index: 5, length: secret.length }]);
  expect(await withoutFound(text, [])).toBe('é😀 "[redacted]" end');
});

test("removes the whole value of an assignment", async () => {
  expect(await withoutFound(`AWS_SECRET_ACCESS_KEY=${filler(40)} end`, [])).toBe("[redacted] end");
});

test("removes a key that was cut short", async () => {
  expect(await withoutFound(`${pem("BEGIN", "RSA ")}\n${keyLines[0]}...`, [])).toBe("[redacted]...");
});

test("finds every occurrence, also after an escaped newline", async () => {
  expect(await withoutFound(`${github} a\\n${github}`, [])).toBe("[redacted] a\\n[redacted]");
});

test.each(["// secretlint-disable\n%", "// secretlint-disable-next-line\n%", "% // secretlint-disable-line"])(
  "a comment cannot turn the scan off (%#)",
  async (text) => {
    expect(await withoutFound(text.replace("%", github), [])).toBe(text.replace("%", "[redacted]"));
  },
);

test("removes known values literally, and joins those that overlap", async () => {
  expect(await withoutFound("a.c+d(e abXcdde a.c+d(e", ["a.c+d(e"])).toBe("[redacted] abXcdde [redacted]");
  expect(await withoutFound("<one-two-three>", ["one-two", "two-three"])).toBe("<[redacted]>");
  expect(await findSecrets(github, [github])).toEqual([{ kind: "known", index: 0, length: 40 }]);
});

test("leaves ordinary text alone", async () => {
  const text = `Commit ${filler(40, "0a1b2c")} reads GITHUB_TOKEN, account_id = 123456789012 and ${pem("BEGIN", "")}.`;
  expect(await withoutFound(text, ["", "a"])).toBe(text);
  expect(await withoutFound("", [])).toBe("");
});
