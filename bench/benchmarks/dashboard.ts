import assert from "node:assert/strict";
import { join } from "node:path";
import { openStore, startDashboard, storeView } from "../../test/support/dashboard.ts";
import { writeFiles } from "../../test/support/world.ts";
import type { Benchmark } from "../harness/benchmark.ts";
import { interleave, timing } from "../harness/measure.ts";

const STATES = ["needs-you", "working", "waiting", "green", "merged"];
const KEY = encodeURIComponent("example.test/acme/app#1");
// Under this, a response to a key or a click feels instant.
const INSTANT_MS = 100;

export const dashboard: Benchmark = {
  about: "the dashboard with 500 pull requests and a 100 MB log, in Chromium and route by route",
  async *run({ world }) {
    using db = await openStore(world);
    for (let number = 1; number <= 500; number++) {
      const state = STATES[number % 5];
      storeView(db, {
        number,
        state,
        needs: state === "needs-you" ? [{ key: "k", kind: "notice", title: "A notice" }] : [],
      });
    }
    // drover keeps 8 MB of a log, so this one is put in place by hand.
    const result = JSON.stringify({ state: "success", checks: [{ name: "Tests", outcome: "passed", durationMs: 1 }] });
    db.run("INSERT INTO runs VALUES ('big', 'check', 'example.test/acme/app', '', ?, ?, ?)", [
      "a".repeat(40),
      Date.now(),
      result,
    ]);
    writeFiles(join(world.env.XDG_STATE_HOME, "drover/logs/runs/big"), {
      "steps/0.log": `${`${"x".repeat(99)}\n`.repeat(1 << 20)}the end\n`,
    });
    await using served = await startDashboard(world);
    const page = await served.page();
    const cards = (count: number) =>
      page
        .locator(".card")
        .nth(count - 1)
        .waitFor({ state: "attached" });
    const route = (path: string) =>
      timing(async () => {
        const response = await served.api(path);
        assert.equal(response.status, 200);
        await response.json();
      });
    const painted = () => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));

    const routes = await interleave(
      {
        board: route("board"),
        detail: route(`detail?key=${KEY}`),
        log: route("log?run=big&name=0.log"),
        stats: route("stats"),
      },
      { rounds: 21, warmUps: 2 },
    );
    for (const [name, drover] of Object.entries(routes)) {
      yield {
        work: `Dashboard, 500 pull requests: \`/api/${name}\``,
        unit: "ms",
        drover,
        target: { below: INSTANT_MS },
      };
    }

    const samples: Record<string, number[]> = {
      "load the board": [],
      "a key": [],
      "a search": [],
      "open the 100 MB log": [],
    };
    for (let round = 0; round < 5; round++) {
      await page.goto("about:blank");
      samples["load the board"].push(
        await timing(() =>
          page
            .goto(served.url.href)
            .then(() => cards(500))
            .then(painted),
        )(),
      );
      samples["a key"].push(await timing(() => page.keyboard.press("j").then(painted))());
      await page.keyboard.press("/");
      samples["a search"].push(await timing(() => page.keyboard.insertText("#499").then(painted))());
      assert.equal(await page.locator(".card").count(), 1);
      await page.goto(`${served.url}#key=${KEY}&tab=Checks`);
      await page.getByRole("button", { name: "Log: Tests" }).focus();
      samples["open the 100 MB log"].push(
        await timing(() =>
          page.keyboard
            .press("Enter")
            .then(() => page.getByText("the end").waitFor())
            .then(painted),
        )(),
      );
    }
    for (const [name, drover] of Object.entries(samples)) {
      yield {
        work: `Dashboard in Chromium: ${name}`,
        unit: "ms",
        drover,
        target: { below: name.startsWith("a ") ? INSTANT_MS : 1000 },
      };
    }
  },
};
