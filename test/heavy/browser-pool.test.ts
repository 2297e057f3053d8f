// The Pool page, in real Chromium.
import { expect } from "bun:test";
import { sh, tomlOf } from "../support/checks.ts";
import { startDashboard } from "../support/dashboard.ts";
import { Pool } from "../support/pool.ts";
import { testWith } from "../support/programs.ts";

testWith(
  "chromium",
  "bwrap",
  "nats-server",
)("the page follows the workers, the queues and what passes save", async () => {
  await using pool = await Pool.start();
  const mine = await pool.member(tomlOf([{ name: "Tests", run: sh("true"), inputs: ["drover.toml"] }]));
  await using dashboard = await startDashboard(mine.world);
  const page = await dashboard.page();
  await page.getByRole("link", { name: "Pool" }).click();
  await page.getByText("No worker has joined").waitFor();

  await pool.worker("mac", { labels: ["xcode"] });
  await mine.drover(["check", "--pool"]);
  await (await pool.member(mine, { name: "mate" })).drover(["check"]);
  await page.getByText("in 1 check").waitFor();

  await mine.commit(tomlOf(["A", "B"].map((name) => ({ name, run: sh("sleep 60"), needs: [], runs_on: ["xcode"] }))));
  const { child, done } = mine.start(["check"]);
  await page.getByText("xcode 1 waiting, 1 taken").waitFor();
  expect(await page.locator(".bar-row").textContent()).toMatch(/^mac .*xcode.*1 of 1 busy$/);
  child.kill("SIGINT");
  await done;

  await pool.stopServer();
  await page.getByRole("alert").getByText("can't be reached").waitFor();
  expect(page.problems).toEqual([]);
});
