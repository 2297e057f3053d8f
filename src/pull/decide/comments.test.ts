import { expect, test } from "bun:test";
import { policyFor } from "../policy.ts";
import { onComments } from "./comments.ts";

const HEAD = "1".repeat(40);
const HOUR = 3_600_000;
const remark = (key, size = 10) => ({ key, fromBot: key.startsWith("bot"), messages: [{ body: "x".repeat(size) }] });
const [BOT, ANN] = [remark("bot"), remark("ann")];
const tried = (keys, problems = keys) => ({ type: "attempted", origin: HEAD, keys, problems });
const rounds = (count) => Array.from({ length: count }, (_, index) => tried([`gone-${index}`]));
const STUCK = Array(3).fill(tried(["bot-stuck"]));
const SLOW = [...rounds(1), { type: "ended", attempt: 1, at: 1.6 * HOUR }];

test.each([
  ["both fit", [BOT, ANN], {}, ["ann", "bot"], []],
  ["the rest waits", [remark("bot", 30_000), remark("bot2", 30_000), ANN], {}, ["ann", "bot"], []],
  ["a long one goes alone", [remark("bot", 90_000), remark("bot2")], {}, ["bot"], []],
  ["a long one waits for a person", [remark("bot", 90_000), ANN], {}, ["ann"], []],
  ["a person's second try is alone", [BOT, ANN], { history: [tried(["ann", "bot"])] }, ["ann"], []],
  ["bots have a round left", [BOT], { history: rounds(8) }, ["bot"], []],
  ["bots have had their rounds", [BOT], { history: rounds(9) }, [], ["cap:rounds"]],
  ["a person has the other rounds", [BOT, ANN], { history: rounds(11) }, ["ann"], ["cap:rounds"]],
  ["and no more", [ANN], { history: rounds(12) }, [], ["cap:rounds"]],
  ["a person has the rest of the time", [BOT, ANN], { history: SLOW }, ["ann"], ["cap:time"]],
  ["a person has the rest of the money", [BOT, ANN], { spentUsd: 15 }, ["ann"], ["cap:pull-money"]],
  [
    "no progress on a bot's",
    [remark("bot-stuck"), BOT, ANN],
    { history: STUCK },
    ["ann"],
    ["cap:bot-stuck", "cap:progress"],
  ],
])("comments for the agent: %s", (_name, remarks, { history = [], spentUsd = 0 }, given, limits) => {
  const money = [{ name: "pull", limitUsd: 20, spentUsd, reservedUsd: 0, calls: 0 }];
  const facts = {
    seen: { pull: { labels: [], head: { sha: HEAD, repo: {} } }, own: true, gate: "own", remarks, money },
    history: history.map((event, index) => ({ at: 0, id: index + 1, ...event })),
    policy: policyFor("host/acme/app", undefined, {}, {}),
  };
  const keysOf = (items = []) => items.map(({ key }) => key);
  const { action, needs } = onComments(facts, keysOf(remarks));
  expect([keysOf(action?.remarks), action?.attempt.keys ?? [], keysOf(needs)]).toEqual([given, given, limits]);
});
