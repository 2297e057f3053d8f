// The page's own refresh, in real Chromium.
import { expect } from "bun:test";
import { appendSettings } from "../support/agents.ts";
import { openedPull } from "../support/babysit.ts";
import { startDashboard } from "../support/dashboard.ts";
import { testWith } from "../support/programs.ts";
import { World } from "../support/world.ts";

const setHidden = (page, value) =>
  page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, value);

testWith("chromium")(
  "a visible page keeps the board fresh, and says when it cannot and how old it is",
  async () => {
    using world = new World();
    using pull = await openedPull("github", world, { base: { "app.txt": "fine\n" }, script: null });
    const { server } = pull.hosted;
    appendSettings(world, '[service]\ninterval = "1s"\n[repos."acme/app"]');
    await using dashboard = await startDashboard(world);
    const page = await dashboard.page();
    await page.clock.install();
    await page.reload();
    await page.getByRole("region", { name: "Ready to merge" }).getByText("Merge work").waitFor();
    await page.getByText(`Looked at ${server.host} just now.`).waitFor();

    await setHidden(page, true);
    let asks = 0;
    page.on("request", (request) => request.url().endsWith("/refresh") && asks++);
    await page.clock.runFor(20_000);
    expect(asks, "while it is hidden").toBe(0);

    server.fault({ status: 503, times: 999, message: "<b>Down</b>" });
    await page.clock.fastForward(2 * 3_600_000);
    await setHidden(page, false);
    const alert = page.getByRole("alert").filter({ hasText: `drover last looked at ${server.host} 2 h ago` });
    expect(await alert.textContent()).toMatch(/503.*<b>Down<\/b>/);
    await page.locator(".card").getByText("seen 2 h ago").waitFor();

    server.faults.length = 0;
    await pull.hosted.close(pull.number);
    await page.getByRole("region", { name: "Done" }).getByText("Merge work").waitFor();
    expect([await alert.count(), page.problems]).toEqual([0, []]);
  },
  60_000,
);
