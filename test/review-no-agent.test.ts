import { expect, test } from "bun:test";
import { openedPull } from "./support/babysit.ts";
import { World } from "./support/world.ts";

test("with no agent installed, a review says so once, posts nothing and holds back no merge", async () => {
  using world = new World();
  using at = await openedPull("github", world, { script: null });
  const { repo, hosted, number, sha } = at;
  for (const command of [["review"], ["babysit", "--local"]]) {
    const { code, output } = await repo.drover(command);
    expect([code, output.match(/claude was not found/g)], output).toEqual([2, ["claude was not found"]]);
  }
  expect((await hosted.statuses(sha)).filter(({ context }) => context.includes("Review"))).toEqual([]);
  expect(await hosted.comments(number)).toEqual([]);
  expect((await repo.drover(["merge"])).code).toBe(0);
});
