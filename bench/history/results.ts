// What a replay's rounds come to: disagreements, rows of the table, and lines of progress.
import type { Row } from "../harness/benchmark.ts";
import type { Round } from "./replay.ts";
import type { Attempt } from "./runner.ts";
import { isProse } from "./seeds.ts";

const SLOW_CI_MS = 5000;
const BASELINES = {
  ci: { name: "CI's commands, clean checkout", target: { atMost: 0.5 } },
  hand: { name: "the same by hand, installed", target: { atMost: 0.7 } },
};

const isSeeded = ({ kind }: Round) => kind !== "real" && kind !== "warm-up";
const nameOf = (round: Round) => `${isSeeded(round) ? `seeded ${round.kind}` : round.kind}: ${round.title}`;
const verdictOf = (side: Attempt & { isError?: boolean }) => (side.isError ? "error" : side.failure ? "red" : "green");

const isRealPass = ({ kind, ci }: Round) => kind === "real" && !ci.failure;

/** Both sides' account of a commit on which drover's verdict is not CI's. */
export function disagreement(round: Round): string | undefined {
  const { drover, ci } = round;
  if (verdictOf(drover) === verdictOf(ci)) return undefined;
  const head = `drover says ${verdictOf(drover)} and CI's commands say ${verdictOf(ci)} on ${nameOf(round)}`;
  return [head, drover.failure ?? `drover's checks: ${drover.outcomes}`, ci.failure ?? []].flat().join("\n");
}

/** Why the times are no figure, if they are not. To fail at once on every commit would be fast, and agree with CI. */
export function problemsIn(rounds: Round[]): string[] {
  const problems = rounds.flatMap((round) => disagreement(round) ?? []);
  const real = rounds.filter(({ kind }) => kind === "real");
  const failed = real.filter(({ ci }) => ci.failure);
  if (failed.length * 2 <= real.length) return problems;
  return [
    ...problems,
    `CI's commands fail on ${failed.length} of ${real.length} commits, as in ${failed[0].ci.failure}`,
  ];
}

export function describeRound(round: Round): string {
  const side = (name: string, attempt: Attempt) => `${name} ${(attempt.ms / 1000).toFixed(2)} s ${verdictOf(attempt)}`;
  const sides = [side("drover", round.drover), side("CI", round.ci), side("by hand", round.hand)];
  const line = `${sides.map((text) => text.padEnd(22)).join("")}${nameOf(round).slice(0, 60)} (${round.drover.outcomes})`;
  const failure = round.ci.failure ?? (round.hand.failure && `Only by hand: ${round.hand.failure}`);
  return failure ? `${line}\n    ${failure.split("\n")[0]}` : line;
}

/** What a reader needs in order to weigh the figures. */
export function describeVerdicts(rounds: Round[]): string {
  const real = rounds.filter(({ kind }) => kind === "real");
  const seeded = rounds.filter(isSeeded);
  const count = (some: Round[], holds: (round: Round) => unknown) => `${some.filter(holds).length} of ${some.length}`;
  return [
    `drover gave CI's verdict on ${count(rounds, (round) => !disagreement(round))} commits`,
    `by hand gave it on ${count(rounds, ({ ci, hand }) => verdictOf(ci) === verdictOf(hand))}`,
    `CI passed ${count(real, ({ ci }) => !ci.failure)} real commits`,
    `and failed ${count(seeded, ({ ci }) => ci.failure)} seeded ones`,
  ].join("; ");
}

function rowOf(work: string, rounds: Round[], side: keyof typeof BASELINES): Row {
  const baseline = { name: BASELINES[side].name, samples: rounds.map((round) => round[side].ms) };
  return { work, unit: "ms", total: true, drover: rounds.map(({ drover }) => drover.ms), baseline };
}

/** Only the real commits count: the seeded ones are there for their verdicts. */
export function historyRows(name: string, rounds: Round[]): Row[] {
  const real = rounds.filter(({ kind }) => kind === "real");
  const work = `${name}, ${real.length} commits`;
  return (["ci", "hand"] as const).map((side) => ({ ...rowOf(work, real, side), target: BASELINES[side].target }));
}

/** With no target: the rounds that the totals leave out, and the totals without the commits that fail. */
export function apartRows(name: string, rounds: Round[]): Row[] {
  const groups = {
    "warm-up": rounds.filter(({ kind }) => kind === "warm-up"),
    seeded: rounds.filter(isSeeded),
    // drover stops at the first failure, where the baselines go on with the other jobs.
    "passing commits only": rounds.some(({ kind, ci }) => kind === "real" && ci.failure)
      ? rounds.filter(isRealPass)
      : [],
  };
  return Object.entries(groups)
    .filter(([, some]) => some.length > 0)
    .flatMap(([what, some]) => (["ci", "hand"] as const).map((side) => rowOf(`${name}, ${what}`, some, side)));
}

/** A row for the commits that only edit prose and follow a pass, on which CI passed, opened no prose and was slow. */
export function proseRows(name: string, rounds: Round[]): Row[] {
  const fitting = rounds.filter(
    ({ onlyProse, ci }, index) =>
      onlyProse && !rounds[index - 1].ci.failure && !ci.failure && !ci.read.some(isProse) && ci.ms > SLOW_CI_MS,
  );
  if (fitting.length === 0) return [];
  const row = rowOf(`${name}, a prose-only commit (median of ${fitting.length})`, fitting, "ci");
  return [{ ...row, total: false, target: { atMost: 0.05 } }];
}
