// Search, Trends, plans and large text, in real Chromium.
import { expect } from "bun:test";
import { openStore, startDashboard, storeView } from "../support/dashboard.ts";
import { testWith } from "../support/programs.ts";
import { taskRepo } from "../support/tasks.ts";
import { until, World } from "../support/world.ts";

const inBrowser = testWith("chromium", "bwrap");
const OUT = 'target="_blank" rel="noreferrer"';
const box = (checked) => `<input type="checkbox" disabled=""${checked ? ' checked=""' : ""}>`;

const MARKDOWN = [
  [
    "1. a\n\n```\nx\n```\n\n2. b\n3. c",
    '<ol start="1"><li>a</li></ol><pre>x</pre><ol start="2"><li>b</li><li>c</li></ol>',
  ],
  ["- a\n  - b\n- c", "<ul><li>a<ul><li>b</li></ul></li><li>c</li></ul>"],
  ["* a\n\n  b\n* c", "<ul><li><p>a</p><p>b</p></li><li><p>c</p></li></ul>"],
  ["- [x] a\n- [ ] b", `<ul><li class="to-do">${box(true)}a</li><li class="to-do">${box(false)}b</li></ul>`],
  ["&copy; &#35; &lt;b&gt; &amp;lt; &notit; &copy", "<p>© # &lt;b&gt; &amp;lt; &amp;notit; &amp;copy</p>"],
  ["\\*a\\* \\&copy; `&copy;` ~~b~~", "<p>*a* &amp;copy; <code>&amp;copy;</code> <del>b</del></p>"],
  ["a  \r\nb\\\r\nc\r\nd<br>e", "<p>a<br>b<br>c\nd<br>e</p>"],
  [
    "| a | b |\n|:-:|--:|\n| `x\\|y` | z |",
    '<table><thead><tr><th style="text-align: center;">a</th><th style="text-align: right;">b</th></tr></thead>' +
      '<tbody><tr><td style="text-align: center;"><code>x|y</code></td><td style="text-align: right;">z</td></tr></tbody></table>',
  ],
  [
    "www.example.test, a@example.test",
    `<p><a href="http://www.example.test" ${OUT}>www.example.test</a>, <a href="mailto:a@example.test" ${OUT}>a@example.test</a></p>`,
  ],
  [
    '[a][r]\n\n[r]: http://example.test?a&amp;b "T"',
    `<p><a href="http://example.test?a&amp;b" title="T" ${OUT}>a</a></p><p class="as-written">[r]: http://example.test?a&amp;amp;b "T"</p>`,
  ],
  ["[`a.ts`](a.ts) [*it*](b.ts)", "<p><code>a.ts</code> <em>it</em> (<code>b.ts</code>)</p>"],
  ["[a](javascript&colon;x) ![b](http://example.test)", "<p>[a](javascript&amp;colon;x) ![b](http://example.test)</p>"],
  ["<!-- a\nb -->", '<p class="as-written">&lt;!-- a\nb --&gt;</p>'],
];
const WIDE = `| Function | Why |\n|-|-|\n| deliverWithBackoff | ${"It is a long reason. ".repeat(30)} |\n\n\`\`\`\n${"x".repeat(300)}\n\`\`\``;

/** What sticks out sideways, and the controls that are cut off or covered once they have been scrolled to. */
function outOfReach() {
  const controls = (document.querySelector("dialog") ?? document).querySelectorAll("button, input, select, .tabs a");
  const hidden = [...controls].filter((control) => {
    control.scrollIntoView({ block: "nearest" });
    const { left, right, top, bottom } = control.getBoundingClientRect();
    const isOnTop = control.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
    return (
      left < 0 || right > innerWidth || bottom > innerHeight + 1 || !isOnTop || control.scrollWidth > right - left + 1
    );
  });
  const wide = [document.documentElement, ...document.querySelectorAll("dialog, aside, .panel")].filter(
    (box) => box.scrollWidth > box.clientWidth,
  );
  return [...hidden, ...wide].map((one) => one.outerHTML.slice(0, 80));
}

inBrowser("Search agrees with its box and finds badges, and Trends keeps up", async () => {
  using world = new World();
  using db = await openStore(world);
  storeView(db, { number: 1 });
  storeView(db, { number: 2, conflicting: true });
  storeView(db, { number: 3, review: "changes_requested" });
  await using dashboard = await startDashboard(world);
  const page = await dashboard.page();
  const search = page.getByLabel("Search");
  const shows = (...titles) =>
    until(async () => Bun.deepEquals((await page.locator(".card strong").allTextContents()).sort(), titles));

  await shows("Change 1", "Change 2", "Change 3");
  await search.fill("Changes Requested");
  await shows("Change 3");
  await page.keyboard.press("Escape");
  await shows("Change 1", "Change 2", "Change 3");
  expect(await search.inputValue()).toBe("");
  await page.keyboard.type("/conflicts");
  await shows("Change 2");
  for (const key of ["Enter", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("heading", { name: "Change 2" }).waitFor();
  await page.keyboard.press("Escape");
  await shows("Change 2");
  expect(await search.inputValue()).toBe("conflicts");

  await page.getByRole("link", { name: "Trends" }).click();
  await page.getByText("No cost has been reported.").waitFor();
  await page.waitForResponse((response) => response.url().endsWith("/stats") && response.status() === 304);
  db.run("INSERT INTO spend VALUES (?, 'example.test/acme/app', '#1', 'fix', 0, 1.25)", [Date.now()]);
  await page.locator(".legend").getByText("$1.25").waitFor();
  expect(page.problems).toEqual([]);
});

inBrowser("a plan reads as Markdown, and every view fits a narrow window with large text", async () => {
  using world = new World();
  using app = await taskRepo("github", world);
  await app.task("new", "Add it");
  await app.task("advance");
  await app.task("new", [...MARKDOWN.map(([text]) => text), WIDE].join("\n\n***\n\n"));
  using db = await openStore(world);
  const needs = [{ key: "k", kind: "reply", title: "It disagrees", detail: "Why?", draft: "No" }];
  storeView(db, { number: 7, state: "needs-you", needs });
  await using dashboard = await startDashboard(world);
  const page = await dashboard.page();
  const show = async (route, part) => {
    await page.goto(`${dashboard.url}#${route}`);
    await page.locator(part).first().waitFor();
  };

  await show("key=task:2", ".prose");
  const html = await page.locator(".prose").evaluate((prose) => {
    for (const input of prose.querySelectorAll("input")) input.defaultChecked = input.checked;
    return prose.innerHTML;
  });
  expect(html.replace("<h3>Plan</h3>", "").split("<hr>").slice(0, -1)).toEqual(MARKDOWN.map(([, shown]) => shown));

  const settings = await page.context().newCDPSession(page);
  await settings.send("Page.setFontSizes", { fontSizes: { standard: 32 } });
  const views = {
    "": ".card",
    "view=trends": ".plot",
    "key=task:1&tab=Diff": ".file",
    "key=task:1&tab=Checks": ".run",
    "key=task:1&tab=History": ".history",
    "key=example.test/acme/app%237": ".item",
    "key=task:2": ".prose",
  };
  for (const width of [1800, 900, 360]) {
    await page.setViewportSize({ width, height: 780 });
    for (const [route, part] of Object.entries(views)) {
      await show(route, part);
      expect(await page.evaluate(outOfReach), `${route} at ${width}`).toEqual([]);
    }
    for (const key of "n?") {
      await page.keyboard.press(key);
      await page.getByRole("dialog").waitFor();
      expect(await page.evaluate(outOfReach), `${key} at ${width}`).toEqual([]);
      await page.keyboard.press("Escape");
      await page.locator("dialog").waitFor({ state: "detached" });
    }
  }
  const word = await page.getByRole("cell", { name: "deliverWithBackoff" }).evaluate((cell) => {
    const range = new Range();
    range.selectNodeContents(cell);
    return { lines: range.getClientRects().length, size: getComputedStyle(cell).fontSize };
  });
  expect(word).toEqual({ lines: 1, size: "28px" });
  expect(page.problems).toEqual([]);
});
