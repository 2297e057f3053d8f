// A card's Diff, Request and History in real Chromium.
import { expect } from "bun:test";
import { startDashboard } from "../support/dashboard.ts";
import { loggedInAs } from "../support/forges.ts";
import { testWith } from "../support/programs.ts";
import { tasking, taskRepo } from "../support/tasks.ts";
import { World } from "../support/world.ts";

const short = (sha) => sha.slice(0, 7);

testWith("chromium", "bwrap")(
  "a task's card shows an answer, someone else's push, and each change that failed",
  async () => {
    using world = new World();
    const script = tasking(`const said = input.messages.at(-1);
      if (said === "Why?") return { outcome: "done", summary: "It is **simpler**." };
      if (said) fs.writeFileSync("app.txt", "bug " + Math.random());
      else for (const name of ["feature.txt", "feature.test.js"]) fs.writeFileSync(name, "check()\\n")`);
    using app = await taskRepo("github", world, { script });
    const { task, hosted } = app;
    await task("new", "Add a feature\n\nMind the <b>second</b> paragraph.");
    const { sha: first, branch } = await task("advance");
    await using dashboard = await startDashboard(world);
    const page = await dashboard.page();
    const open = (name) => page.getByRole("link", { name, exact: true }).click();
    const button = (name) => page.getByRole("button", { name });
    const news = page.getByRole("region", { name: "What is new" });

    await Promise.all([page.waitForResponse("**/api/do"), page.locator(".card").click()]);
    await task("say", "1", "Why?");
    await page.getByRole("region", { name: "The agent's answer" }).getByText("It is simpler.").waitFor();
    await button(`Advance: approve ${short(first)}`).waitFor();

    const other = await world.clone(hosted.url, "other", "-b", branch);
    await other.git("rm", "-q", "feature.test.js");
    await other.git("commit", "-q", "--amend", "-m", "Tidy");
    await other.git(...loggedInAs(hosted, await hosted.person("bob", "write")), "push", "-qf");
    const { sha: second } = await task("resume");
    await Promise.all([page.waitForResponse("**/api/do"), button(`Show ${short(second)}`).click()]);
    await page.reload();
    await news.getByText(`bob force-pushed ${short(second)}`).waitFor();
    expect(await news.innerText()).toMatch(new RegExp(`you had seen ${short(first)}.*feature.test.js deleted`, "s"));
    await button(`Advance: approve ${short(second)}`).waitFor();
    await open("History");
    await page.getByText(`bob force-pushed ${short(second)}`).waitFor();
    await open("Request");
    await page.getByText("Mind the <b>second</b> paragraph.").waitFor();

    const lastDraft = ({ history }) => history.findLast(({ type }) => type === "drafted").sha;
    const failed = lastDraft(await task("say", "1", "Break it"));
    await page.getByText("Stopped after 3 tries").first().waitFor();
    await open("Diff");
    await news.getByText(`What ${short(failed)} changes`).waitFor();
    await task("back");
    await news.getByText(`What ${short(lastDraft(await task("resume")))} changes`).waitFor();
    await open(`${short(failed)} failed its checks`);
    await news.getByText(`What ${short(failed)} changes`).waitFor();
    await page.getByText("Stopped after 3 tries").first().waitFor();
    expect([await button(/^Advance/).count(), page.problems]).toEqual([0, []]);
  },
  180_000,
);
