// npm run test:faults -- [--runs N] [--seed S] [--jobs J] [--minutes M] [--crowds C] [--only REGEX]
//   [--verbose] [--measure]
// Run i has the seed S + i, so `--runs 1 --seed <its seed>` replays it. `--only` passes over other scenarios' seeds.
import { parseArgs } from "node:util";
import { fewAtOnce } from "../../src/forge/requests.ts";
import { findProgram } from "../support/programs.ts";
import { runCrowd } from "./crowd.ts";
import { canMount } from "./disk.ts";
import { isDisk, planOf } from "./plan.ts";
import { runPlan } from "./run.ts";
import { SCENARIOS } from "./scenarios.ts";
import { prepare } from "./stage.ts";

const text = (value) => ({ type: "string", default: value });
const flag = { type: "boolean" };
const { values: flags } = parseArgs({
  options: {
    ...{ runs: text("100"), seed: text("1"), jobs: text("2"), minutes: text("Infinity") },
    ...{ crowds: { type: "string" }, only: text(""), verbose: flag, measure: flag },
  },
});
const [runs, seed, jobs, minutes] = [flags.runs, flags.seed, flags.jobs, flags.minutes].map(Number);
const crowds = Number(flags.crowds ?? Math.floor(runs / 100));
if (![runs, seed, jobs - 1, minutes, crowds].every((number) => number >= 0)) throw new Error("Expected a number.");

const names = Object.keys(SCENARIOS).filter((name) => new RegExp(flags.only).test(name));
if (names.length === 0) throw new Error(`No scenario matches ${flags.only}.`);

using prepared = await prepare();
const started = Date.now();
const tally = { scenarios: {}, faults: {}, runs: 0, unstruck: 0, skipped: 0, failed: [] };
const count = (counts, name) => Object.assign(counts, { [name]: (counts[name] ?? 0) + 1 });
function canPlay(name) {
  const { forge, pool } = SCENARIOS[name];
  return (forge !== "gitea" || findProgram("gitea")) && (!pool || findProgram("nats-server"));
}
const crashed = (error) => ({ problems: [`the harness threw: ${error.stack}`], struck: [], log: "" });

function report(name, about, { problems, log }) {
  if (problems.length > 0) tally.failed.push(name);
  if (problems.length > 0 || flags.verbose)
    console.log(`\n${problems.length > 0 ? "FAILED" : "passed"} ${name} ${about}\n${[...problems, log].join("\n")}\n`);
}

async function measure() {
  for (const scenario of names) {
    const result = await runPlan(prepared, { scenario, attempts: [] }).catch(crashed);
    console.log(`"${scenario}": ${JSON.stringify(result.ticks)},`);
    report(scenario, "with no fault", result);
  }
}

async function injectFaults() {
  const hasDisk = canMount();
  for (let crowd = 1; crowd <= crowds; crowd++) report(`crowd-${crowd}`, "", await runCrowd(prepared).catch(crashed));
  const plans = [];
  for (let next = seed; plans.length < runs; next++)
    if (names.includes(planOf(next).scenario)) plans.push(planOf(next));
  const runOne = async (plan) => {
    if (Date.now() - started > minutes * 60_000) return;
    if (!canPlay(plan.scenario) || (!hasDisk && plan.attempts.flat().some(isDisk))) return void tally.skipped++;
    const result = await runPlan(prepared, plan).catch(crashed);
    report(plan.seed, JSON.stringify(plan), result);
    count(tally.scenarios, plan.scenario);
    for (const { kind } of result.struck) count(tally.faults, kind);
    if (result.struck.length === 0) tally.unstruck++;
    if (++tally.runs % 10 === 0) console.log(`${tally.runs} runs, ${tally.failed.length} failed`);
  };
  await fewAtOnce(plans, runOne, jobs);

  console.log(`Scenarios: ${JSON.stringify(tally.scenarios)}\nFaults that struck: ${JSON.stringify(tally.faults)}`);
  if (tally.skipped > 0) console.log(`${tally.skipped} skipped: they need gitea, nats-server, or unshare and nsenter.`);
  const seconds = Math.round((Date.now() - started) / 1000);
  console.log(`${tally.runs} runs (${tally.unstruck} ended before their fault) and ${crowds} crowds in ${seconds} s.`);
}

await (flags.measure ? measure() : injectFaults());
console.log(tally.failed.length > 0 ? `Failed: ${tally.failed.join(" ")}` : "None failed.");
process.exitCode = tally.failed.length > 0 ? 1 : 0;
