import { expect, test } from "bun:test";
import { howToAllow, saysAllow } from "./allowance.ts";

const sha = "0123456789abcdef".repeat(3).slice(0, 40);
const allow = `/drover allow ${sha}`;

test.each([allow, `${allow}  \r\nThanks!`, `I have **read** it.\n${allow}`, `> May I?\n\n${allow}\n`])(
  "%j allows the commit",
  (body) => expect(saysAllow(body, sha)).toBe(true),
);

test.each([
  `/drover allow ${sha.slice(0, 7)}`,
  `${allow}0`,
  `Do not ${allow}`,
  `${allow} once it is mended`,
  `> ${allow}`,
  `> Please say\n${allow}`,
  `- ${allow}`,
  `    ${allow}`,
  `\`${allow}\``,
  `Say \`this:\n${allow}\n\``,
  `\`\`\`\n${allow}\n\`\`\``,
  `~~~\n\n${allow}`,
  `~~no\n${allow}\nno~~`,
  `<!--\n\n${allow}\n\n-->`,
  `<blockquote>\n\n${allow}\n\n</blockquote>`,
  `Say <code>\n${allow}\n</code>`,
  howToAllow(sha),
])("%j does not", (body) => expect(saysAllow(body, sha)).toBe(false));

test("the instructions fit in a status, with a SHA-256 too", () => {
  expect(howToAllow("a".repeat(64)).length).toBeLessThanOrEqual(140);
});
