// What the page shows of a reply that waits to be sent and of an accepted change that failed, in real Chromium.
import { expect } from "bun:test";
import { openedPull, repairing } from "../support/babysit.ts";
import { startDashboard } from "../support/dashboard.ts";
import { testWith } from "../support/programs.ts";
import { World } from "../support/world.ts";

const inBrowser = testWith("chromium", "bwrap");
const button = (page, name) => page.getByRole("button", { name, exact: true });

inBrowser("a reply can be cancelled and edited until it is posted, and the agent can be stopped", async () => {
  using world = new World();
  const script = repairing(
    'fs.writeFileSync("app.txt", "bug too"); await Bun.write(".github/workflows/ci.yml", "on: release")',
    `if (input.threads) return { summary: "", threads: input.threads.map(({ id }) => ({ id, decision: "disagree", reply: "No" })) };`,
  );
  using pull = await openedPull("github", world, { script });
  const { hosted, number } = pull;
  await hosted.comment(number, "Why so?", { as: await hosted.person("ann", "write") });
  await pull.babysit();
  await using dashboard = await startDashboard(world);
  const page = await dashboard.page();
  const [reply, item] = [page.getByLabel("Your reply"), page.getByLabel("Waits for you")];
  await page.locator(".card").click();

  hosted.server.fault({ method: "POST", path: /comments$/, status: 503 });
  await reply.fill("Mine");
  await button(page, "Send").click();
  await item.getByText("is waiting to be sent").waitFor();
  await page.reload();
  expect(await reply.inputValue()).toBe("Mine");
  await reply.fill("Better");
  await button(page, "Cancel sending").click();
  await item.getByText("is cancelled").waitFor();
  await pull.babysit();
  expect({ text: await reply.inputValue(), comments: (await hosted.comments(number)).length }).toEqual({
    text: "Better",
    comments: 1,
  });
  await button(page, "Send").click();
  await item.waitFor({ state: "detached" });
  expect((await hosted.comments(number)).at(-1).body).toEndWith("Better");

  await pull.pushTo("work", { "app.txt": "bug\n" });
  await pull.babysit();
  await page.reload();
  await button(page, "Accept").click();
  await item.getByText("so nothing was pushed").waitFor();
  await page.locator(".toast").getByText("billed to").waitFor();
  await button(page, "Stop the agent").click();
  await item.getByText("You stopped the agent").waitFor();
  expect(pull.roles()).toEqual(["comments", "fix"]);
  expect(page.problems).toEqual([]);
});
