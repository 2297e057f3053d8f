import { expect, test } from "bun:test";
import * as v from "valibot";
import { policyKeys } from "../check/config/policy-schema.ts";
import { commitBody, commitSubject, composeMessage } from "./message.ts";

const holder = async () => [];
const TYPED = ["chore: one", "fix(db): two", "Three"];

function compose({ kind = "repair", subject = "Fix Tests", body = "", ofBranch = [], ofBase = [], isLinted, policy }) {
  return composeMessage({ kind, subject, body, branch: "me/APP-7-login" }, { ofBranch, ofBase, isLinted }, policy);
}

test.each([
  [{ ofBranch: ["Add it"], ofBase: ["Start", "fix: once"] }, "Fix Tests"],
  [{ ofBranch: ["Add it"], ofBase: TYPED }, "fix: fix Tests"],
  [{ ofBranch: ["fixup! feat(api)!: add it", "WIP", "feat(api)!: add it"] }, "fix(api): fix Tests"],
  [{ ofBranch: ["docs: Explain it"] }, "docs: Fix Tests"],
  [{ ofBranch: ["test: cover it", "feat: add it"] }, "fix: fix Tests"],
  [{ ofBranch: ["APP-7: Add it"], ofBase: TYPED }, "APP-7: Fix Tests"],
  [{ ofBranch: ["[api] Add it"] }, "[api] Fix Tests"],
  [{ ofBranch: ["net/http: add it"] }, "net/http: fix Tests"],
  [{ ofBranch: ["✨ Add it"] }, "✨ Fix Tests"],
  [{ ofBranch: ["[skip-ci] Add it"] }, "Fix Tests"],
  [{ ofBranch: ["Add it"], ofBase: ["APP-1: Another's ticket"] }, "Fix Tests"],
  [{ kind: "task", subject: "Add a login.", ofBase: TYPED }, "feat: add a login"],
  [{ kind: "task", subject: "API keys expire", ofBase: TYPED }, "feat: API keys expire"],
  [{ kind: "task", subject: "docs(cli): Explain it", ofBase: TYPED }, "docs(cli): explain it"],
  [{ ofBranch: ["[api] Add it"], isLinted: true }, "fix: fix Tests"],
  [{ ofBranch: ["feat(api): Add it"], isLinted: true }, "fix(api): fix Tests"],
  [{ kind: "task", subject: "API keys expire", isLinted: true }, "feat: `API` keys expire"],
  [{ kind: "merge", subject: "Merge main into work" }, "Merge main into work"],
  [{ kind: "merge", subject: "Merge main into work", ofBase: TYPED }, "chore: merge main into work"],
  [{ subject: `Fix ${"Tests, ".repeat(20)}`, ofBase: TYPED }, `fix: fix ${"Tests, ".repeat(8)}Tests`],
  [{ body: "Why", policy: { template: "{ticket} {Subject}" }, ofBase: TYPED }, "APP-7 Fix Tests\n\nWhy"],
  [
    { body: "{type} $&", policy: { template: "{type}: {subject}\r\n\r\n{summary}\r\n\r\nRefs: {ticket}" } },
    "fix: fix Tests\n\n{type} $&\n\nRefs: APP-7",
  ],
  [{ kind: "merge", subject: "Merge a into b", policy: { template: "x: {subject}" } }, "Merge a into b"],
  [{ kind: "merge", subject: "Merge a into b", policy: { mergeTemplate: "x: {subject}" } }, "x: merge a into b"],
])("%j gives %j", (given, message) => {
  expect(compose(given)).toBe(message);
});

test("a model's words stay inert, wherever wrapping puts them", async () => {
  for (let padding = 0; padding < 40; padding++) {
    const words = "Signed-off-by: A <a@b.example> BREAKING CHANGE: fixes #1, GH-2 [skip ci] @all";
    const body = await commitBody(`${"a ".repeat(padding)}${words}\n  Co-authored-by: B`, [], holder);
    expect(body).not.toMatch(/^\s*[\w-]+:|BREAKING|#1|GH-2|\[skip|@all|.{73}/m);
    expect(body).toContain("Signed-off-by");
  }
  expect(await commitSubject("feat(api)!: close #1\nSoon", [], holder)).toBe("feat(api): close # 1 Soon");
  expect(await commitSubject("Signed-off-by: A", [], holder)).toBe("Signed-off-by - A");
});

test.each([
  ["{title}", "no placeholder but"],
  [" ", "a first line"],
  ["{summary}", "a first line"],
  ["{subject}\n\nSigned-off-by: A", "cannot sign off"],
])("the template %j is refused", (template, why) => {
  expect(v.safeParse(policyKeys.commit, { template }).issues[0].message).toContain(why);
});

test("a wrapped line starts with no space, and a line's own indent stays", async () => {
  const body = await commitBody(`${"a".repeat(71)} cookies\n  indented`, [], holder);
  expect(body).toBe(`${"a".repeat(71)}\ncookies\n  indented`);
});
