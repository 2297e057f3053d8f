import { expect } from "bun:test";
import { openedPull } from "./support/babysit.ts";
import { testWith } from "./support/programs.ts";
import { World } from "./support/world.ts";

const test = testWith("bwrap");

const script = `async ({ input }) => {
  require("node:fs").appendFileSync("app.txt", "more\\n");
  return { summary: "Done", threads: input.threads.map(({ id }) => ({ id, decision: "fixed", reply: "Done." })) };
}`;

test("notices cost nothing, and long reviews arrive whole, in parts, each answered with its own commit", async () => {
  using world = new World();
  using pull = await openedPull("github", world, { script });
  const { hosted, number } = pull;
  const as = hosted.bot("coderabbitai");
  await hosted.comment(number, "@coderabbitai review");
  await hosted.comment(number, "Review rate limited.", { as });
  expect([(await pull.babysit()).code, pull.roles()]).toEqual([0, []]);

  const findings = (name) => Array.from({ length: 65 }, (_, index) => `${name}-${index}`);
  for (const name of ["FIRST", "SECOND"])
    await hosted.review(number, { body: findings(name).join(`: ${"It can throw. ".repeat(50)}\n`), as });
  expect((await pull.babysit()).code).toBe(0);

  const given = pull.agent.calls().map(({ prompt }) => prompt.match(/(FIRST|SECOND)-\d+/g));
  expect(given).toEqual([findings("FIRST"), findings("SECOND")]);
  const commits = (await hosted.comments(number)).flatMap(({ body }) => /Fixed in (\w+)/.exec(body)?.[1] ?? []);
  expect(commits).toEqual([await pull.show("", { format: "%P" }), await hosted.tip("work")]);
});
