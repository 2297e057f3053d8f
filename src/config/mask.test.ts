import { afterEach, expect, test } from "bun:test";
import { World } from "../../test/support/world.ts";
import { inert } from "../forge/markdown.ts";
import { openClone } from "../git/clone.ts";
import { heldBy } from "../git/holder.ts";
import { mask, maskData, newlyWithheldIn } from "./mask.ts";

const NAMES = ["MADE_UP_PASS", "MADE_UP_A", "MADE_UP_B"];
const ODD = `made/up "p@ss" it's <é&😀> \\77`;
const json = (text) => JSON.stringify(text).slice(1, -1);

afterEach(() => {
  for (const name of NAMES) delete process.env[name];
});

test.each([
  ["as it is", ODD],
  ["in JSON", json(ODD)],
  ["in JSON within JSON", json(json(ODD))],
  [
    "in JSON that is all ASCII",
    json(ODD).replace(/[^ -~]|[<>&]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`),
  ],
  ["in an address", encodeURIComponent(ODD)],
  ["in an address, in lower case", encodeURIComponent(ODD).toLowerCase()],
  ["in an address within an address", encodeURIComponent(encodeURIComponent(ODD))],
  ["in a form", new URLSearchParams({ a: ODD }).toString().slice(2)],
  ["in a shell's trace", ODD.replaceAll("'", "'\\''")],
  ["in Markdown", inert(ODD)],
  ["in HTML", Bun.escapeHTML(ODD)],
])("a value is masked %s", (_, spelling) => {
  process.env.MADE_UP_PASS = ODD;
  expect(mask(`(${spelling}) ok`)).toBe("([redacted]) ok");
});

test.each(["", "a:", "ab:", "abc:"])("a value is masked in base64 after %j", (user) => {
  process.env.MADE_UP_PASS = "madeup-0123456789";
  expect(mask(`Basic ${btoa(`${user}madeup-0123456789`)} ok`)).toMatch(/^Basic \S{0,8}\[redacted\]\S{0,4} ok$/);
});

test.each(["pw-1234", "db://me:pw%2D1234@host", '{"password":"pw\\u002d1234"}'])(
  "%s is masked in a short status",
  (value) => {
    process.env.MADE_UP_PASS = value;
    expect(mask("1 passed: pw-1234")).toBe("1 passed: [redacted]");
  },
);

test("the lines of a value are masked where each has something before it", () => {
  process.env.MADE_UP_A = "q8Zr2LmX0vTt5Yw1\nZz9Yy8Xx7Ww6";
  expect(mask("12:01 q8Zr2LmX0vTt5Yw1\r\n12:01 Zz9Yy8Xx7Ww6")).toBe("12:01 [redacted]\r\n12:01 [redacted]");
});

test("a secret that was cut short is masked, and one value inside another leaves nothing", () => {
  Object.assign(process.env, { MADE_UP_PASS: "madeup-0123456789", MADE_UP_A: "madeup-0123456789-and-7more" });
  expect(mask("madeup-0123456… madeup-0123456789-and-7more madeup-012345")).toBe("[redacted]… [redacted] [redacted]");
});

test("what a commit already shows is spared, but a secret only by the guards", async () => {
  using world = new World();
  const repo = await world.repo("app", { "docs/by-name-17.md": "in-file-17 dev-password-17\n" });
  await repo.git("branch", "fix/on-branch-17");
  const sha = await repo.git("rev-parse", "HEAD");
  const holder = heldBy(await openClone(repo.dir), sha);
  for (const value of ["in-file-17", "by-name-17", "fix/on-branch-17", sha, sha.slice(0, 12)]) {
    process.env.MADE_UP_A = value;
    expect(await maskData({ texts: [value] }, { holder })).toEqual({ texts: [value] });
    expect(await maskData({ texts: [value] }, {})).toEqual({ texts: ["[redacted]"] });
  }
  Object.assign(process.env, { MADE_UP_PASS: "dev-password-17", MADE_UP_A: "elsewhere-17", MADE_UP_B: "swordfish" });
  const text = "dev-password-17 elsewhere-17 swordfish";
  expect(await maskData(text, { holder })).toBe("[redacted] [redacted] [redacted]");
  expect((await newlyWithheldIn(text, holder)).sort()).toEqual(["elsewhere-17", "swordfish"]);
});
