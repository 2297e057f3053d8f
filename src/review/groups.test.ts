import { expect, test } from "bun:test";
import fc from "fast-check";
import { blocks, SEVERITIES, verdictOf } from "./findings.ts";
import { bestFirst, groupDuplicates, merged } from "./groups.ts";
import { applyAnswer, needsEditor } from "./verify.ts";

const finding = (id, severity, fields) => ({
  ...{ id, severity, path: "a.js", line: 1, title: `About ${id}`, judges: ["review"] },
  ...fields,
});
const scoring = (scores) => ({ scores: Object.entries(scores).map(([id, score]) => ({ id, score })) });

function edited(findings, answer, cutoff = 30) {
  applyAnswer(findings, { rejected: [], ...answer });
  const groups = groupDuplicates(findings.filter(({ rejected }) => !rejected));
  return groups.map((group) => merged(group, cutoff)).sort(bestFirst);
}

const fateOf = (one) => (blocks(one) ? "blocks" : one.folded ? "folded" : "shown");

test.each([
  ["critical", 0, {}, "blocks"],
  ["major", 29, {}, "folded"],
  ["major", 30, {}, "blocks"],
  ["major", undefined, {}, "blocks"],
  ["major", 0, { judges: ["security"] }, "blocks"],
  ["major", 0, { hasBlocked: true }, "blocks"],
  ["minor", 30, {}, "folded"],
  ["minor", 31, {}, "shown"],
  ["minor", 100, {}, "shown"],
  ["minor", 0, { judges: ["security"] }, "folded"],
  ["nit", undefined, {}, "shown"],
])("a %s finding that scores %p, with %j, %s", (severity, score, fields, fate) => {
  const answer = score === undefined ? {} : scoring({ a: score });
  expect(edited([finding("a", severity, fields)], answer).map(fateOf)).toEqual([fate]);
});

test("a merged finding has the worst severity, the clearest wording and all its judges", () => {
  const findings = [finding("a", "major"), finding("b", "nit", { path: "b.js", judges: ["maintenance"] })];
  expect(edited(findings, { duplicates: [["made-up", "b", "a"]], ...scoring({ b: 70 }) })).toMatchObject([
    {
      id: "b",
      path: "b.js",
      severity: "major",
      judges: ["review", "maintenance"],
      score: 70,
      duplicates: [{ id: "a" }],
    },
  ]);
});

test("lists that share a finding are one group", () => {
  const findings = [..."abcd"].map((id) => finding(id, "minor"));
  const duplicates = [[..."ab"], [..."cb"]];
  expect(edited(findings, { duplicates }).map((one) => one.duplicates?.length ?? 0)).toEqual([2, 0]);
});

test("two defects on one line stay two, however alike their titles, unless no editor has grouped them", () => {
  const two = () => [
    finding("a", "major", { title: "The limit is not checked below" }),
    finding("b", "major", { title: "The limit is not checked above", judges: ["maintenance"] }),
  ];
  expect(edited(two(), { duplicates: [] })).toHaveLength(2);
  expect(edited(two(), {})).toHaveLength(1);
  expect(edited(two(), scoring({ a: 0 })).map(fateOf), "the other has no score").toEqual(["blocks"]);
});

test("a group does not end, or score low, with one member that is rejected", () => {
  const answer = { rejected: [{ id: "a", reason: "No" }], duplicates: [[..."ab"]], ...scoring({ a: 0 }) };
  expect(edited([finding("a", "major"), finding("b", "major")], answer).map(fateOf)).toEqual(["blocks"]);
});

test("a rejection needs a reason", () => {
  expect(edited([finding("a", "critical")], { rejected: [{ id: "a", reason: " " }] })).toHaveLength(1);
});

test("the best come first", () => {
  const findings = [finding("a", "major"), finding("b", "minor"), finding("c", "major"), finding("d", "critical")];
  const answer = scoring({ a: 10, b: 95, c: 40, d: 5 });
  expect(edited(findings, answer).map(({ id }) => id)).toEqual([..."dcba"]);
});

test.each([
  [[], false],
  [[finding("a", "minor")], false],
  [[finding("a", "minor"), finding("a", "nit", { judges: ["security"] })], false],
  [[finding("a", "major")], true],
  [[finding("a", "nit"), finding("b", "nit", { verified: true })], true],
  [[finding("a", "major", { verified: true })], false],
])("for %j the editor is called: %p", (findings, expected) => expect(needsEditor(findings)).toBe(expected));

test("no grouping or score passes what is critical, about security, or has blocked before", () => {
  const id = fc.constantFrom(..."abcdef");
  const report = fc.record({
    severity: fc.constantFrom(...SEVERITIES),
    judges: fc.constantFrom(["review"], ["security"], ["maintenance"]),
    hasBlocked: fc.boolean(),
  });
  const answers = fc.record({
    duplicates: fc.option(fc.array(fc.array(id))),
    scores: fc.option(fc.array(fc.record({ id, score: fc.nat(100) }))),
  });
  const property = fc.property(fc.array(report, { maxLength: 6 }), answers, fc.nat(100), (reports, answer, cutoff) => {
    const findings = reports.map((one, at) => finding("abcdef"[at], one.severity, one));
    const isFirm = ({ severity, judges, hasBlocked }) =>
      severity === "critical" ||
      (severity === "major" && (hasBlocked || judges.includes("security") || !answer.scores));
    const shown = edited(findings, answer, cutoff);
    if (findings.some(isFirm)) expect(verdictOf(shown)).not.toBe("approve");
    const kept = shown.flatMap((one) => [one, ...(one.duplicates ?? [])]).map((one) => one.id);
    expect(kept.sort(), "each is kept once").toEqual(findings.map((one) => one.id));
  });
  fc.assert(property, { seed: 17, numRuns: 500 });
});
