import { expect } from "bun:test";
import { appendSettings } from "./support/agents.ts";
import { openedPull } from "./support/babysit.ts";
import { testWith } from "./support/programs.ts";
import { World } from "./support/world.ts";

const test = testWith("bwrap");

test("with no agent installed, a review says so once, posts nothing and holds back no merge", async () => {
  using world = new World();
  using at = await openedPull("github", world, { script: null });
  appendSettings(world, '[agent]\nkind = "command"\ncommand = ["no-such-agent"]');
  const { repo, hosted, number, sha } = at;
  for (const command of [["review"], ["babysit", "--local"]]) {
    const { code, output } = await repo.drover(command);
    expect([code, output.match(/no-such-agent was not found/g)?.length], output).toEqual([2, 1]);
  }
  expect((await hosted.statuses(sha)).filter(({ context }) => context.includes("Review"))).toEqual([]);
  expect(await hosted.comments(number)).toEqual([]);
  expect((await repo.drover(["merge"])).code).toBe(0);
});

test("judges that fail alike give their cause once, in review and in babysit", async () => {
  using world = new World();
  using at = await openedPull("github", world, {
    script: 'async () => { console.error("Out of tea"); process.exit(1) }',
  });
  const once = /^(\S+ )?review, security, maintenance: .*Out of tea/gm;
  expect((await at.repo.drover(["review"])).output.match(once)).toHaveLength(1);
  expect((await at.repo.drover(["babysit", "--local"])).output).toMatch(once);
});
