// What the page does with typed text, errors and lost requests, in real Chromium.
import { expect } from "bun:test";
import { openedPull } from "../support/babysit.ts";
import { startDashboard } from "../support/dashboard.ts";
import { testWith } from "../support/programs.ts";
import { taskRepo } from "../support/tasks.ts";
import { until, World } from "../support/world.ts";

const inBrowser = testWith("chromium", "bwrap");
const button = (page, name) => page.getByRole("button", { name, exact: true });
const refuse = (message) => (route) => route.fulfill({ status: 409, json: { message } });
const loseAnswer = (route) => route.fetch().then(() => route.abort());

inBrowser("New task and Say keep their text and their errors, and a lost answer starts nothing twice", async () => {
  using world = new World();
  using app = await taskRepo("github", world);
  await using dashboard = await startDashboard(world);
  const page = await dashboard.page();
  const [request, say] = [page.getByLabel("What should be done?"), page.getByLabel("Tell the agent")];
  const dialog = page.getByRole("dialog");
  const cards = async () => (await (await dashboard.api("board")).json()).cards;
  async function reloadAndOpen() {
    await page.reload();
    await page.locator(".welcome, .board").waitFor();
    await button(page, "New task").click();
  }

  await reloadAndOpen();
  await request.fill("Add it");
  await page.keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });
  await reloadAndOpen();
  expect(await request.inputValue()).toBe("Add it");

  await page.route("**/api/do", refuse("Not today."), { times: 1 });
  await button(page, "Plan it").click();
  await dialog.getByRole("alert").getByText("Not today.").waitFor();

  await page.route("**/api/do", loseAnswer);
  await button(page, "Plan it").click();
  await dialog.getByText("it is not known whether this was done").waitFor();
  await page.unroute("**/api/do");
  await reloadAndOpen();
  await button(page, "Plan it").click();
  await page.getByText("Your earlier press did it, so nothing was done now. Started task 1.").waitFor();
  expect(await cards()).toHaveLength(1);
  await button(page, "Advance: approve this plan").waitFor();
  await page.keyboard.press("n");
  expect(await request.inputValue()).toBe("");
  await button(page, "Close").click();

  await say.fill("Keep it small");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");
  await page.locator(".card").waitFor();
  await page.reload();
  await page.locator(".card").click();
  expect(await say.inputValue()).toBe("Keep it small");
  await page.route("**/api/do", loseAnswer, { times: 1 });
  await button(page, "Say").click();
  await until(async () => (await say.inputValue()) === "");
  await page.locator(".prose").getByText("Keep it small").waitFor();
  expect(app.agent.calls().at(-1).input.messages).toEqual(["Keep it small"]);

  await page.route("**/api/do", refuse("Not this plan."), { times: 1 });
  await button(page, "Advance: approve this plan").click();
  await page.locator("button + .problem").getByText("Not this plan.").waitFor();
  // The error outlives a button that goes at once.
  await page.getByRole("link", { name: "History" }).click();
  await page.locator(".toast").getByText("Not this plan.").waitFor();
  await button(page, "Dismiss").click();

  const notice = page.getByRole("alert").filter({ hasText: "This is how things stood at" });
  await page.route("**/api/detail?*", (route) => route.abort());
  await notice.getByText("The dashboard does not answer").waitFor();
  await page.unroute("**/api/detail?*");
  await notice.waitFor({ state: "detached" });
  expect(page.problems).toEqual([]);
});

inBrowser("a typed reply outlasts a reload and a new comment, and a failed read is tried again", async () => {
  using world = new World();
  const script = `({ input }) => ({ summary: "", threads: input.threads.map(({ id, comments }) => ({ id, decision: "disagree", reply: "No " + comments.length })) })`;
  using pull = await openedPull("github", world, { script });
  const { hosted, number } = pull;
  const as = await hosted.person("colleague", "write");
  await hosted.review(number, { comments: [{ path: "new.txt", line: 1, body: "Why?" }], as });
  await pull.babysit();
  await using dashboard = await startDashboard(world);
  const page = await dashboard.page();
  const reply = page.getByLabel("Your reply");

  const failures = [(route) => route.abort(), refuse("The forge is down.")];
  await page.route("**/api/diff?*", (route) => failures.shift()(route), { times: failures.length });
  await page.locator(".card").click();
  await page.getByText("The forge is down.").waitFor();
  await page.locator(".file").waitFor();

  await reply.fill("Because");
  await page.reload();
  expect(await reply.inputValue()).toBe("Because");
  await reply.press("End");
  // Between a new comment and the agent's answer to it, there is no item.
  await page.route("**/api/detail?*", async (route) =>
    route.fulfill({ json: { ...(await (await route.fetch()).json()), items: [] } }),
  );
  await page.getByText("a reply that no longer waits for you").waitFor();
  await page.keyboard.type(" it");
  await hosted.replyInThread(number, 0, "Well?", { as });
  await pull.babysit();
  await page.unrouteAll({ behavior: "wait" });
  await page.getByText("colleague: Well?").waitFor();
  await page.keyboard.type(" is needed");
  await button(page, "Use the agent's text").waitFor();
  await button(page, "Send").click();
  await reply.waitFor({ state: "detached" });
  expect(JSON.stringify(await hosted.threads(number))).toContain("Because it is needed");
  expect(page.problems).toEqual([]);
});
