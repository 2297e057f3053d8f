import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { bunCommand } from "../src/system/exec.ts";
import { linearFailure, withLinear } from "./support/linear.ts";
import { withSlack } from "./support/slack.ts";
import { projectRoot, World, writeFiles } from "./support/world.ts";

const MINUTE = 60_000;
const DRIVER = `
  import { loadSettings } from "${projectRoot}/src/config/settings.ts";
  import { flushOutbox, queueFlake, queueSlack } from "${projectRoot}/src/notify/outbox.ts";
  import { Store } from "${projectRoot}/src/store/store.ts";
  const store = new Store();
  const { messages = [], flakes = [], later = 0 } = await Bun.stdin.json();
  const now = Date.now;
  Date.now = () => now() + later;
  const settings = await loadSettings();
  for (const lines of messages) queueSlack(store, settings, lines);
  for (const flake of flakes) queueFlake(store, settings, flake);
  console.log(JSON.stringify(await flushOutbox(store, settings)));`;

/** Queues and flushes in a process of its own, whose clock is `later` ahead. Returns the problems. */
async function flush(world, job = {}, env = {}) {
  if (!world.driver) writeFiles(world.root, { "driver.ts": DRIVER });
  world.driver = world.path("driver.ts");
  const result = await world.run(bunCommand(world.driver), { stdin: JSON.stringify(job), env });
  expect(result.stderr).toBe("");
  return result.json;
}

const saying = (...texts) => ({ messages: texts.map((text) => [{ text }]) });
const flake = (occurrence, rest = {}) => ({
  ...{ repo: "example.com/acme/app", signature: "abc", title: "login times out", check: "Tests" },
  ...{ occurrence, url: `https://example.com/runs/${occurrence}`, excerpt: "timed out", ...rest },
});

test("nothing is queued for a service that is not set up", async () => {
  using world = new World();
  expect(await flush(world, { ...saying("early"), flakes: [flake("1")] })).toEqual([]);
  using slack = withSlack(world);
  using linear = withLinear(world);
  await flush(world);
  expect([...slack.requests, ...linear.requests]).toEqual([]);
});

test("Slack gets one message, as text, within its limits", async () => {
  using world = new World();
  using slack = withSlack(world);
  const first = { label: "app#1", url: "https://example.com/1?a=b|c", text: "<!channel> *a*\n& b" };
  const rest = Array.from({ length: 99 }, () => ({ text: "<".repeat(5000), url: "javascript:x" }));
  expect(await flush(world, { messages: [[first, ...rest]] })).toEqual([]);
  expect(slack.messages).toMatchObject([{ unfurl_links: "false", unfurl_media: "false", link_names: "false" }]);
  expect(slack.texts[0]).toStartWith("<https://example.com/1?a=b%7Cc|app#1> &lt;!channel&gt; *a* &amp; b\n&lt;");
  expect(slack.texts[0]).toEndWith("and 96 more: drover status");
  expect(slack.messages[0].blocks[0].elements[0].elements[1]).toEqual({ type: "text", text: " <!channel> *a* & b\n" });
});

test("withheld values are masked, whether the process that queues has them or the one that sends", async () => {
  using world = new World();
  using slack = withSlack(world);
  using linear = withLinear(world);
  const text = "madeup7Queued madeup7Sent";
  const job = {
    messages: [[{ label: text, text }]],
    flakes: [flake("1", { title: text, check: text, excerpt: text })],
  };
  await flush(world, job, { FOO: "madeup7Queued", SLACK_BOT_TOKEN: "wrong", LINEAR_API_KEY: "wrong" });
  await flush(world, {}, { FOO: "madeup7Sent" });
  expect(slack.texts).toEqual([Array(4).fill("[redacted]").join(" ")]);
  expect(linear.issues).toHaveLength(1);
  expect(JSON.stringify([slack.messages, linear.issues])).not.toContain("madeup");
});

test("an outage loses nothing, keeps the order and does not stop the other service", async () => {
  using world = new World();
  using slack = withSlack(world);
  using linear = withLinear(world);
  slack.down = true;
  expect(await flush(world, { ...saying("one"), flakes: [flake("1")] })).toEqual([expect.stringMatching(/Slack.*503/)]);
  expect(linear.issues).toHaveLength(1);
  slack.down = false;
  await flush(world, saying("two"));
  expect(slack.requests).toHaveLength(1);
  await Promise.all([flush(world, { later: MINUTE }), flush(world, { later: MINUTE })]);
  expect(slack.texts).toEqual(["one", "two"]);
});

test("both services' rate limits are waited out", async () => {
  using world = new World();
  using slack = withSlack(world);
  using linear = withLinear(world);
  slack.faults.push(new Response("", { status: 429, headers: { "retry-after": "600" } }));
  linear.faults.push(linearFailure("RATELIMITED", { "x-ratelimit-requests-reset": `${Date.now() + 10 * MINUTE}` }));
  expect((await flush(world, { ...saying("one"), flakes: [flake("1")] })).join()).toMatch(/rate limited.*rate limited/);
  await flush(world, { later: 9 * MINUTE });
  expect([slack.messages, linear.issues]).toEqual([[], []]);
  await flush(world, { later: 11 * MINUTE });
  expect([slack.messages.length, linear.issues.length]).toEqual([1, 1]);
});

test.each([
  [["chat:write", "channels:read", "channels:history"], ["one"]],
  [["chat:write"], ["one", "one"]],
])("a post whose answer was lost, with the scopes %j", async (scopes, texts) => {
  using world = new World();
  using slack = withSlack(world);
  slack.scopes = scopes;
  slack.faults.push("lost");
  await flush(world, saying("one"));
  expect(await flush(world, { later: MINUTE })).toEqual([]);
  expect(slack.texts).toEqual(texts);
});

test("a refused message does not block the next, and a new token ends a pause", async () => {
  using world = new World();
  using slack = withSlack(world);
  const problems = await flush(world, saying("one", "two"), { SLACK_BOT_TOKEN: "wrong\u0100token" });
  expect(problems).toEqual([expect.not.stringContaining("wrong")]);
  slack.faults.push(Response.json({ ok: false, error: "invalid_blocks" }));
  expect(await flush(world)).toEqual(["Slack: invalid_blocks; it will be tried again"]);
  expect(slack.texts).toEqual(["two"]);
});

test("the outbox drops its oldest when it is full, and says so", async () => {
  using world = new World();
  using slack = withSlack(world);
  slack.down = true;
  const problems = await flush(world, saying(...Array.from({ length: 1003 }, (_, index) => `${index}`)));
  expect(problems[0]).toBe("Slack: dropped 3 old messages that could not be sent");
});

test("a flake has one issue and each occurrence is on it once, through lost answers and lost state", async () => {
  using world = new World();
  using linear = withLinear(world);
  const flakes = [flake("1"), flake("1"), flake("2"), flake("1", { repo: "example.com/acme/other" })];
  linear.faults.push("lost", "lost");
  for (const later of [0, 5 * MINUTE, 10 * MINUTE]) await flush(world, { flakes, later });
  rmSync(join(world.env.XDG_STATE_HOME, "drover"), { recursive: true });
  linear.issues[0].archivedAt = "2020-01-01";
  Object.assign(linear.issues[1], { archivedAt: "2020-01-01", trashed: true });
  const more = [flake("3"), flake("2", { repo: "example.com/acme/other" })];
  expect(await flush(world, { flakes: [...flakes, ...more] })).toEqual([]);
  expect(linear.issues.map(({ title, comments }) => [title, comments.length])).toEqual([
    ["Flaky in acme/app: login times out", 2],
    ["Flaky in acme/other: login times out", 0],
  ]);
});

test("a log stays text, with no secret in it", async () => {
  using world = new World();
  using linear = withLinear(world);
  const excerpt = `${"old\n".repeat(9000)}\`\`\`\n@everyone \u001b[31m${linear.token}`;
  await flush(world, { flakes: [flake("1", { excerpt, title: "x".repeat(900) })] });
  const { description } = linear.issues[0];
  expect(description).toContain("\n```\n@everyone [redacted]\n````\n");
  expect(description.length).toBeLessThan(7000);
});
