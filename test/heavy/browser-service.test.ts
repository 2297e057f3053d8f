// Whole journeys in real Chromium, with the service running, the sandbox on, the real claude and a merge queue.
import { expect } from "bun:test";
import { join } from "node:path";
import { appendSettings, ModelServer, realClaude } from "../support/agents.ts";
import { openedPull } from "../support/babysit.ts";
import { sh, tomlOf } from "../support/checks.ts";
import { startDashboard } from "../support/dashboard.ts";
import { testWith } from "../support/programs.ts";
import { taskRepo } from "../support/tasks.ts";
import { projectRoot, until, World } from "../support/world.ts";

const inBrowser = testWith("chromium", "bwrap");
const [STEP_MS, JOURNEY_MS] = [90_000, 400_000];
const DONE = { answer: { outcome: "done", summary: "Did it" } };
const button = (page, name) => page.getByRole("button", { name });
const tab = (page, name) => page.getByRole("link", { name, exact: true }).click();

function startService(world) {
  appendSettings(world, '[service]\ninterval = "2s"');
  const { child, done } = world.start([join(projectRoot, "bin/drover"), "service", "run", "--all-hours"]);
  return {
    async [Symbol.asyncDispose]() {
      child.kill();
      await done;
    },
  };
}

/** CI passes on a branch at once. In the queue, it waits for the test. */
function withQueue(hosted) {
  hosted.requireQueue(["Validate (local)", "test"]);
  hosted.ci((sha) => (hosted.queue().some((entry) => entry.sha === sha) ? [] : [{}]));
}

/** A command that succeeds only in a sandbox, which hides drover's store. */
const isConfined = (world) => `test ! -e ${join(world.env.XDG_STATE_HOME, "drover/drover.db")}`;

/** Its check is slow enough for the page to show it running. */
const appIn = (world) => ({
  "app.txt": "fine\n",
  ...tomlOf([{ name: "Tests", run: sh(`sleep 2; ${isConfined(world)} && ! grep bug app.txt`) }]),
});

/** A model that makes one edit, but not before `release()`. */
function slowModel(command) {
  const { promise, resolve } = Promise.withResolvers();
  const server = new ModelServer(async ({ prompt, turn }) => {
    if (prompt.includes("# Plan a task")) return { answer: { plan: "Build it", tokens: 9000, title: "Add it" } };
    server.edits += turn === 0 ? 1 : 0;
    await promise;
    return [{ run: command }, DONE][turn];
  });
  return Object.assign(server, { edits: 0, release: resolve });
}

/** Opens the page, whose `shown` is each "column: status [badges]" that its one card has had, on the board or opened. */
async function watchedPage(dashboard) {
  const page = await dashboard.page();
  page.setDefaultTimeout(STEP_MS);
  const shown = [];
  await page.exposeFunction("note", (text) => text !== shown.at(-1) && shown.push(text));
  await page.evaluate(() => {
    function note() {
      const card = document.querySelector(".card, .detail");
      if (!card) return;
      const column = card.closest(".column")?.ariaLabel ?? card.querySelector("aside h3").textContent;
      const badges = [...card.querySelector(".badges").children].map((badge) => badge.textContent);
      window.note(`${column}: ${card.querySelector(".status").textContent} [${badges.join(", ")}]`);
    }
    new MutationObserver(note).observe(document.body, { subtree: true, childList: true, characterData: true });
    note();
  });
  async function says(pattern) {
    await until(() => pattern.test(shown.at(-1)), pattern, STEP_MS).catch(() => {});
    expect(shown.at(-1)).toMatch(pattern);
  }
  return Object.assign(page, { shown, says, forget: () => shown.splice(0, shown.length - 1) });
}

inBrowser(
  "the service repairs a red pull request, which is then approved, withdrawn, thrown out of the queue and merged",
  async () => {
    using world = new World();
    using pull = await openedPull("github", world, {
      base: appIn(world),
      change: { "app.txt": "bug\n" },
      script: null,
    });
    const { hosted } = pull;
    withQueue(hosted);
    await hosted.job(pull.sha);
    using model = slowModel(`${isConfined(world)} && echo mended > app.txt`);
    realClaude(world, model);
    await using dashboard = await startDashboard(world);
    const page = await watchedPage(dashboard);
    // The dashboard only looks. The hosted job has passed, and the local checks have not begun.
    await page.says(/^Needs you: nothing is running; next is to run the checks on \w+ \[checks pending\]/);

    await using _service = startService(world);
    await page.says(/^Working: /);
    page.forget();
    await until(() => model.edits, "the agent", STEP_MS);
    await page.says(/^Working: repair Tests \[checks failed\]/);
    expect(page.shown.filter((text) => text.includes("checks passed"))).toEqual([]);
    await page.locator(".card").click();
    await tab(page, "Checks");
    await page.getByRole("heading", { name: /^Agent .* running/ }).waitFor();
    await page.getByRole("heading", { name: /^Checks .* failure/ }).waitFor();
    await tab(page, "← Board");
    model.release();

    await page.says(/^Ready to merge: .*\[checks passed\]/);
    const { sha } = await hosted.pull(pull.number);
    expect(await pull.show("app.txt")).toBe("mended");
    await page.locator(".card").click();
    async function approve() {
      await button(page, new RegExp(`^Merge.*: approve ${sha.slice(0, 7)}`)).click();
      await page.says(/^Waiting: waiting for the merge queue \[checks passed, merge approved\]/);
      expect(hosted.queue()).toMatchObject([{ number: pull.number }]);
    }

    await approve();
    await button(page, "Withdraw the approval").click();
    await page.getByText("The approval is withdrawn. It is out of the merge queue.").waitFor();
    await page.says(/^Ready to merge: .*\[checks passed\]/);
    expect({ queue: hosted.queue(), merges: hosted.merges }).toEqual({ queue: [], merges: [] });
    expect(page.shown.filter((text) => /^(Needs you|Stopped|Left alone)/.test(text))).toEqual([]);

    await approve();
    await hosted.job(hosted.queue()[0].sha, { conclusion: "failure", log: "AssertionError: expected 1 to be 2" });
    await page.says(/^Needs you: Not merged: test failed in the merge queue \[checks passed\]/);
    expect(await page.getByRole("region", { name: "Waits for you" }).innerText()).toContain("expected 1 to be 2");

    await approve();
    await hosted.job(hosted.queue()[0].sha);
    await page.says(/^Done: it is merged into main \[checks passed\]/);
    expect(hosted.merges).toMatchObject([{ head: sha, by: "queue" }]);
    expect(await page.locator(".detail").getByRole("button").allInnerTexts()).toEqual([]);
    await tab(page, "History");
    await page.getByText("You withdrew the approval").waitFor();
    expect(await page.getByText(`add ${sha.slice(0, 7)} to its merge queue: accepted`).count()).toBe(3);
    expect({ edits: model.edits, problems: page.problems }).toEqual({ edits: 1, problems: [] });
  },
  JOURNEY_MS,
);

inBrowser(
  "a task from the page outlives two dashboards, and the service sees it merged",
  async () => {
    using world = new World();
    using app = await taskRepo("github", world, { base: appIn(world), script: null });
    const { hosted } = app;
    withQueue(hosted);
    using model = slowModel(`${isConfined(world)} && echo built > feature.txt`);
    realClaude(world, model);
    await using _service = startService(world);
    {
      await using dashboard = await startDashboard(world);
      const page = await watchedPage(dashboard);
      await button(page, "New task").click();
      await page.getByLabel("What should be done?").fill("Add a feature");
      await button(page, "Plan it").click();
      await page.says(/^Needs you: .*\[planning\]/);
      await button(page, "Advance: approve this plan").click();
      await until(() => model.edits === 1, "the agent", STEP_MS);
      await page.says(/^Working: .*implementing.*\[iterating\]/);
      expect(page.shown.filter((text) => text.startsWith("Stopped"))).toEqual([]);
    }
    {
      await using dashboard = await startDashboard(world);
      const page = await watchedPage(dashboard);
      await page.says(/^Needs you: nothing is running; next is to implement it/);
      await page.locator(".card").click();
      await button(page, "Resume").waitFor();
      await tab(page, "Checks");
      await page.getByRole("heading", { name: /^Agent .* interrupted/ }).waitFor();

      expect(await app.task("resume", "--detach")).toMatchObject({ code: 0 });
      await until(() => model.edits === 2, "the service's agent", STEP_MS);
      await page.says(/^Working: .*implementing/);
      expect(await button(page, "Resume").count()).toBe(0);
      page.forget();
      model.release();
      await page.says(/^Ready to merge: .*is green.*\[iterating, checks passed, draft\]/);
      await tab(page, "Diff");
      await page.locator(".line.added").getByText("built").waitFor();
      await button(page, /^Advance: approve/).click();
      await page.says(/the merge queue.*\[merging, checks passed, merge approved\]/);
      expect(page.shown.filter((text) => /^(Needs you|Stopped)/.test(text))).toEqual([]);
    }
    // Closing the dashboard withdraws nothing, even if it was checking the queue's commit.
    await using dashboard = await startDashboard(world);
    const page = await watchedPage(dashboard);
    await page.says(/^Waiting: waiting for the merge queue .*approved/);
    await hosted.job(hosted.queue()[0].sha);
    await page.says(/^Done: .*\[complete, checks passed\]/);
    expect(hosted.merges).toMatchObject([{ by: "queue" }]);
    expect(await app.onBranch("main", "feature.txt")).toBe("built");
    await page.locator(".card").click();
    await tab(page, "History");
    await page.getByText("You left it to the service").waitFor();
    expect(page.shown.filter((text) => /^(Needs you|Stopped)/.test(text))).toEqual([]);
    expect(page.problems).toEqual([]);
  },
  JOURNEY_MS,
);
