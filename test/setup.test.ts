import { expect, test } from "bun:test";
import { existsSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { LinearServer } from "./support/linear.ts";
import { standInManagers, unitPath } from "./support/service.ts";
import { SlackServer } from "./support/slack.ts";
import { projectRoot, until, World, writeFiles } from "./support/world.ts";

function machine() {
  const stack = new DisposableStack();
  const [world, slack, linear] = [new World(), new SlackServer(), new LinearServer()].map((part) => stack.use(part));
  const apis = ["--slack-api", slack.api, "--linear-api", linear.api];
  const file = (name) => join(world.env.XDG_CONFIG_HOME, "drover", name);
  return {
    ...{ world, slack, linear, apis, file, calls: standInManagers(world) },
    read: (name) => readFileSync(file(name), "utf8"),
    setup: (flags = [], env = {}) =>
      world.drover(["setup", "--json", "--slack-channel", "#prs", "--linear-team", "eng", ...apis, ...flags], {
        env: { SLACK_BOT_TOKEN: slack.token, LINEAR_API_KEY: linear.token, ...env },
      }),
    [Symbol.dispose]: () => stack.dispose(),
  };
}

test("saves what works, keeps the user's lines and links, and shows no secret", async () => {
  using it = machine();
  const { world, slack, linear, file, read } = it;
  writeFiles(world.root, { "dotfiles.toml": '# Mine\n[slack]\nchannel = "old" # noisy\n' });
  writeFiles(file(""), { env: "# Keys\nexport SLACK_BOT_TOKEN=old # bot\nGITEA_TOKEN=kept" });
  symlinkSync(world.path("dotfiles.toml"), file("config.toml"));
  const { code, json, output } = await it.setup(["--install-service"]);
  expect([code, json.slack.state, json.linear.state, slack.messages.length]).toEqual([0, "saved", "saved", 1]);
  expect(read("env")).toBe(
    `# Keys\nexport SLACK_BOT_TOKEN=${slack.token} # bot\nGITEA_TOKEN=kept\nLINEAR_API_KEY=${linear.token}\n`,
  );
  expect(statSync(file("env")).mode & 0o777).toBe(0o600);
  expect(lstatSync(file("config.toml")).isSymbolicLink()).toBe(true);
  expect(read("config.toml")).toMatch(/^# Mine\n\[slack\]\n.*channel = "#prs" # noisy\n.*team = "eng"/s);
  const visible = output + readFileSync(unitPath(world)) + read("config.toml") + it.calls();
  for (const secret of [slack.token, linear.token, "only in this shell"]) expect(visible).not.toContain(secret);
});

test.each([
  ["slack", [], { SLACK_BOT_TOKEN: "wrong-token" }, "invalid_auth"],
  ["slack", ["--slack-channel", "nowhere"], {}, "channel_not_found"],
  ["slack", [], { SLACK_BOT_TOKEN: "wrong\ntoken" }, "unusual character"],
  ["linear", [], { LINEAR_API_KEY: "wrong-token" }, "AUTHENTICATION_ERROR"],
  ["linear", [], { LINEAR_API_KEY: "" }, "set LINEAR_API_KEY"],
  ["linear", ["--linear-team", "OPS"], {}, 'no team "OPS"'],
])("saves nothing of %s with %j %j", async (service, flags, env, why) => {
  using it = machine();
  const { code, json, output } = await it.setup([...flags, "--install-service"], env);
  expect([code, json[service].detail, it.calls()]).toEqual([2, expect.stringContaining(why), []]);
  expect((it.read("env") + it.read("config.toml")).toLowerCase()).not.toContain(service);
  expect(output).not.toContain("wrong");
});

test("a dry run posts and writes nothing, and with no terminal nothing is asked", async () => {
  using it = machine();
  const { json } = await it.setup(["--dry-run", "--install-service"]);
  expect(json).toMatchObject({ slack: { state: "valid" }, linear: { state: "valid" }, dryRun: true });
  expect(await it.world.drover(["setup"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
  expect([it.slack.messages, it.calls()]).toEqual([[], []]);
  expect([it.world.env.XDG_CONFIG_HOME, it.world.env.XDG_STATE_HOME].filter(existsSync)).toEqual([]);
});

test("on a terminal it asks, and asks again after a wrong token", async () => {
  using it = machine();
  let screen = "";
  const child = Bun.spawn([join(projectRoot, "bin/drover"), "setup", ...it.apis], {
    env: { ...it.world.env, TERM: "xterm" },
    terminal: {
      cols: 120,
      rows: 40,
      data: (_, bytes) => {
        screen += Buffer.from(bytes);
      },
    },
  });
  using _end = { [Symbol.dispose]: () => child.kill() };
  const dialogue = [
    ...[
      ["Slack channel?", "y"],
      ["Bot token", "wrong-token\r"],
      ["test message", "prs\r"],
      ["Try again?", "y"],
    ],
    ...[
      ["Enter keeps", `${it.slack.token}\r`],
      ["test message", "\r"],
      ["Linear?", "n"],
      ["Install the", "y"],
    ],
  ];
  let seen = 0;
  for (const [question, keys] of dialogue) {
    await until(() => screen.includes(question, seen), question);
    seen = screen.length;
    child.terminal.write(keys);
  }
  expect(await child.exited).toBe(0);
  expect(it.read("env")).toBe(`SLACK_BOT_TOKEN=${it.slack.token}\n`);
  expect(existsSync(unitPath(it.world))).toBe(true);
  expect(screen).not.toContain(it.slack.token);
}, 20_000);
