// The dashboard in real Chromium.
import { expect } from "bun:test";
import { APP, openedPull, repairing } from "../support/babysit.ts";
import { sh, tomlOf } from "../support/checks.ts";
import { openStore, startDashboard, storeView } from "../support/dashboard.ts";
import { testWith } from "../support/programs.ts";
import { tasking, taskRepo } from "../support/tasks.ts";
import { until, World } from "../support/world.ts";

const inBrowser = testWith("chromium", "bwrap");
const HOSTILE = '<img src="http://127.0.0.1:1/x" onerror="throw new Error(1)">';
const button = (page, name) => page.getByRole("button", { name });

inBrowser("the board updates live, is driven by keys, and keeps other people's words as text", async () => {
  using world = new World();
  using db = await openStore(world);
  await using dashboard = await startDashboard(world);
  const page = await dashboard.page();
  await page.getByText("Nothing here yet").waitFor();

  storeView(db, {
    number: 1,
    title: HOSTILE,
    url: "javascript:throw 1",
    state: "needs-you",
    needs: [{ key: "k", kind: "notice", title: HOSTILE }],
  });
  storeView(db, { number: 2, title: "Speed up the search" });
  await page.getByRole("region", { name: "Ready to merge" }).getByText("Speed up the search").waitFor();
  expect(await page.getByRole("region", { name: "Needs you" }).locator("strong").textContent()).toBe(HOSTILE);

  const focused = () => page.evaluate(() => document.activeElement.dataset.key);
  for (const key of "jjkp") await page.keyboard.press(key);
  expect([await focused(), page.context().pages().length]).toEqual(["example.test/acme/app#1", 1]);
  await page.keyboard.press("a");
  await page.getByText("Only a task has a plan.").waitFor();
  await button(page, "Discard").click();
  await until(async () => (await world.drover(["inbox", "--json"])).json.items.length === 0);
  await page.keyboard.press("?");
  await page.getByRole("dialog", { name: "Keys" }).waitFor();
  await button(page, "Close").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.keyboard.type("/speed");
  await until(async () => (await page.locator(".card").allInnerTexts()).length === 1);
  await page.getByRole("link", { name: "Trends" }).click();
  await page.getByText("No checks have run.").waitFor();
  expect(page.problems).toEqual([]);
});

inBrowser(
  "a task is planned, reviewed and advanced on the page, which approves only the commit on screen",
  async () => {
    using world = new World();
    const wait = `echo '${HOSTILE} live output'; until test -e feature.txt -a -e ${world.path("go")}; do sleep 0.05; done`;
    const finding = {
      path: "feature.txt",
      line: 1,
      severity: "minor",
      title: "A small thing",
      scenario: "s",
      fix: "f",
    };
    const script = `async (job) => job.role === "review" ? { summary: "", findings: [${JSON.stringify(finding)}] } : (${tasking()})(job)`;
    using app = await taskRepo("github", world, {
      base: { ...APP, ...tomlOf([{ name: "Tests", run: sh(wait) }]) },
      script,
    });
    const { hosted } = app;
    world.settings(
      `${await Bun.file(`${world.env.XDG_CONFIG_HOME}/drover/config.toml`).text()}\n[repos."acme/app"]\nsandbox = false\nlocal = true`,
    );
    await using dashboard = await startDashboard(world);
    const page = await dashboard.page();

    await page.getByText("Nothing here yet").waitFor();
    await page.keyboard.press("n");
    await page.getByLabel("What should be done?").fill(`Add **it** ${HOSTILE} [link](javascript:alert(1))`);
    await button(page, "Plan it").click();
    expect(await page.locator(".prose").innerText()).toContain(`Add it ${HOSTILE} [link](javascript:alert(1))`);
    await button(page, "Advance: approve this plan").click();
    await page.getByRole("link", { name: "Checks" }).click();
    await page.getByRole("log").getByText("live output").waitFor();
    await Bun.write(world.path("go"), "");
    await page.getByText("is green and ready for your review").waitFor();

    await page.reload();
    await page.getByRole("link", { name: "Diff", exact: true }).click();
    await page.locator(".line.added + .finding").getByText("A small thing").waitFor();
    const { branch, sha } = await app.task("show");
    const other = await world.clone(hosted.url, "other", "-b", branch);
    const newer = await other.commit({ "late.txt": "late\n" });
    await other.git("push", "-q");
    await button(page, `Advance: approve ${sha.slice(0, 7)}`).click();
    await page.getByText("Nothing was approved: there is a newer commit").waitFor();
    expect(hosted.merges).toEqual([]);

    await button(page, "Resume").click();
    await page.getByText(`${newer.slice(0, 7)} is green`).waitFor();
    await button(page, `Show ${newer.slice(0, 7)}`).click();
    await button(page, `Advance: approve ${newer.slice(0, 7)}`).click();
    await page.getByRole("heading", { name: "Done" }).waitFor();
    expect([hosted.merges, page.problems]).toMatchObject([[{ head: newer }], []]);
  },
);

inBrowser("a held change can be accepted only beside its own diff, which hides no mode or direction mark", async () => {
  using world = new World();
  const script = repairing(
    'fs.writeFileSync("AGENTS.md", "a\\u202eb", { mode: 0o755 }); fs.writeFileSync("app.txt", "ok")',
  );
  using pull = await openedPull("github", world, { change: { "app.txt": "bug\n" }, script });
  await pull.babysit();
  await using dashboard = await startDashboard(world);
  const page = await dashboard.page();

  await page.locator(".card").click();
  await button(page, "Accept").waitFor();
  expect(await page.locator(".file").first().innerText()).toMatch(/AGENTS.md added, now executable.*a<U\+202E>b/s);
  expect(await button(page, "Merge").count()).toBe(0);
  await page.getByRole("link", { name: "History" }).click();
  await button(page, "Accept").waitFor({ state: "detached" });
});
