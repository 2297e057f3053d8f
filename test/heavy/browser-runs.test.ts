// A card's Checks tab in real Chromium.
import { expect } from "bun:test";
import { openStore, startDashboard, storeRun, storeView } from "../support/dashboard.ts";
import { testWith } from "../support/programs.ts";
import { World } from "../support/world.ts";

const HOSTILE = '<img src="http://127.0.0.1:1/x" onerror="throw new Error(1)">';

testWith("chromium")("a failure shows its cause, and its log is read by keyboard from end to end", async () => {
  using world = new World();
  using db = await openStore(world);
  const filler = "(pass) one more test\n".repeat(120_000);
  const log = `the start\n${filler}(fail) adds up ${HOSTILE}\n${filler}the end\n`;
  const hostedChecks = [{ name: "iOS build", state: "failed", url: "", description: "No signing certificate" }];
  const title = "iOS build fails on main too";
  const needs = [{ key: "base:a", kind: "notice", title }];
  storeView(db, { number: 1, state: "needs-you", reason: title, needs, checks: "failed", hostedChecks });
  const problem = `drover.toml:3: there is no check named ${HOSTILE}`;
  storeRun(world, db, {
    id: "a",
    result: { state: "failure", description: "The config is missing or invalid", problem },
  });
  storeRun(world, db, { id: "b", kind: "agent", result: { state: "gave_up", problem: "Too hard" } });
  const checks = [
    { name: "e2e", outcome: "failed", durationMs: 900, reason: "bun test exited with 1" },
    { name: "slow", outcome: "failed", durationMs: 2000, reason: "it timed out after 2s" },
  ];
  const result = { state: "failure", description: "2 checks failed: e2e, slow", checks };
  storeRun(world, db, { id: "c", result, logs: { "0.log": log } });
  await using dashboard = await startDashboard(world);
  const page = await dashboard.page();
  const button = (name) => page.getByRole("button", { name, exact: true });
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  /** Waits until the log's box is scrolled to these words. */
  const inSight = (words) =>
    page.waitForFunction((words) => {
      const view = document.querySelector("[role=log]");
      const texts = document.createTreeWalker(view ?? document.head, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        const at = texts.currentNode.data.indexOf(words);
        if (at < 0) continue;
        const range = new Range();
        range.setStart(texts.currentNode, at);
        range.setEnd(texts.currentNode, at + words.length);
        const [own, box] = [range, view].map((part) => part.getBoundingClientRect());
        return own.top >= box.top && own.bottom <= box.bottom;
      }
    }, words);

  expect(await page.locator(".card").textContent()).toContain(title);
  await page.locator(".card").click();
  expect(await page.locator("aside").innerText()).toContain(title);
  await page.getByRole("link", { name: "Checks" }).click();
  for (const cause of ["No signing certificate", "it timed out after 2s", "Too hard", "gave up", problem])
    await page.getByText(cause).waitFor();
  await inSight(`(fail) adds up ${HOSTILE}`);

  await button("Start").press("Enter");
  await inSight("the start");
  await button("Later").press("Enter");
  await page.getByText(/^128 to 256 of/).waitFor();
  expect(await focused()).toBe("Later");
  await button("Earlier").press("Enter");
  await page.getByText(/^0 to 128 of/).waitFor();
  expect([await focused(), await button("Earlier").getAttribute("aria-disabled")]).toEqual(["Earlier", "true"]);
  await button("End").press("Enter");
  await inSight("the end");
  expect(await focused()).toBe("End");

  const search = page.getByLabel("Search the log of e2e");
  await search.fill("THE ");
  for (const [key, line] of [
    ["Enter", "start"],
    ["Enter", "end"],
    ["Shift+Enter", "start"],
  ]) {
    await search.press(key);
    await page.locator(".found", { hasText: `the ${line}` }).waitFor();
    await inSight(line);
  }
  expect([await focused(), await page.locator("mark").innerText()]).toEqual(["Search the log of e2e", "the "]);
  await search.fill("nowhere");
  await search.press("Enter");
  await page.getByText("No line has that.").waitFor();
  await inSight("start");
  await button("Failure").click();
  await inSight("(fail) adds up");

  const [download] = await Promise.all([page.waitForEvent("download"), button("Download").click()]);
  expect(download.suggestedFilename()).toBe("e2e.log");
  expect(download.url()).not.toContain(dashboard.token);
  expect((await Bun.file(await download.path()).text()) === log).toBe(true);
  expect(page.problems).toEqual([]);
});
