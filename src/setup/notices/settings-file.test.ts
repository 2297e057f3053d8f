import { expect, test } from "bun:test";
import { withSetting } from "./settings-file.ts";

test.each([
  ["", '[slack]\nchannel = "#a"\n'],
  ["# mine", '# mine\n\n[slack]\nchannel = "#a"\n'],
  ["[slack] # chat\r\n[check]\r\n", '[slack] # chat\r\nchannel = "#a"\r\n[check]\r\n'],
  ["[slack]\n# channel = 'x'\nchannel='#b' # why\n", "[slack]\n# channel = 'x'\nchannel=\"#a\" # why\n"],
  ['[b]\nchannel = "x"\n[slack]\nchannel = "x"', '[b]\nchannel = "x"\n[slack]\nchannel = "#a"'],
  ['slack = { api = "x" }', 'slack = { channel = "#a", api = "x" }'],
  ["slack = {}", 'slack = { channel = "#a" }'],
  ['slack.api = "x"', 'slack.channel = "#a"\nslack.api = "x"'],
])("sets one value in %j", (before, after) => {
  expect(withSetting(before, "slack", "channel", "#a")).toBe(after);
});
