// What a seed stands for. Nothing here reads a clock, so a seed always gives the same plan.
import { SCENARIOS } from "./scenarios.ts";
import { SIZES } from "./sizes.ts";

const KINDS = [
  ...["kill", "kill", "kill", "kill-group", "kill-group", "kill-group"],
  ...["5xx", "error-after", "drop-after", "rate-limit", "hang", "full-state", "full-cache"],
];
// As likely as all the others together, where there is a pool.
const POOL_KINDS = [...Array(7).fill("worker-dies"), ...Array(6).fill("server-dies")];
const FORGE_KINDS = ["5xx", "error-after", "drop-after", "rate-limit"];

export const isKill = ({ kind }) => kind.startsWith("kill");
export const isDisk = ({ kind }) => kind.startsWith("full");
export const isForge = ({ kind }) => FORGE_KINDS.includes(kind);

function dice(seed) {
  let rolls = 0;
  const fraction = () => Buffer.from(Bun.SHA256.hash(`${seed} ${rolls++}`)).readUInt32BE() / 2 ** 32;
  const below = (limit) => Math.floor(fraction() * limit);
  return { fraction, below, pick: (items) => items[below(items.length)] };
}

/** A fault strikes at the `at`th tick of its clock. `reach` is how far into the work that may be. */
function faultOf({ fraction, below, pick }, kind, size, reach) {
  const moment = (...clocks) => {
    const clock = pick(clocks.filter((name) => size[name]));
    return { kind, clock, at: 1 + below(size[clock] * reach) };
  };
  if (kind === "hang") return moment("agent");
  if (kind.endsWith("after")) return moment("write", "write", "request");
  if (isForge({ kind })) return { ...moment("request", "request", "write"), times: pick([1, 1, 2, 5]) };
  const when = moment("git", "git", "git", "ms", "request", "write", "push", "agent", "job", "job");
  // Mostly short, but long enough at times to reach into a check, which ticks no clock.
  const delay = ["git", "job"].includes(when.clock) ? Math.floor(fraction() ** 3 * 150) : 0;
  const fault = { ...when, delay, afterEffect: fraction() < 0.5 };
  if (kind === "server-dies") return { ...fault, downMs: pick([0, 500, 4000]) };
  return isDisk(fault) ? { ...fault, freeKb: pick([0, 0, 4, 16, 64]) } : fault;
}

/** `attempts` has the faults of each go at the scenario. With `patient`, the next go waits for the last one's processes. */
export function planOf(seed) {
  const roll = dice(seed);
  const scenario = roll.pick(Object.keys(SCENARIOS));
  const size = SIZES[scenario];
  const kinds = [
    ...KINDS.filter((kind) => kind !== "hang" || size.agent),
    ...(SCENARIOS[scenario].pool ? POOL_KINDS : []),
  ];
  const first = faultOf(roll, roll.pick(kinds), size, 1);
  const plan = { seed, scenario, patient: roll.fraction() < 0.5 };
  if (roll.fraction() < 0.7) return { ...plan, attempts: [[first]] };

  const others = kinds.filter((kind) => !(isDisk(first) && isDisk({ kind })));
  // After a kill, the second fault strikes the recovery, which has less left to do.
  const second = faultOf(roll, roll.pick(others), size, isKill(first) ? 0.4 : 1);
  return { ...plan, attempts: isKill(first) ? [[first], [second]] : [[first, second]] };
}
