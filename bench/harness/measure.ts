import assert from "node:assert/strict";

interface Rounds {
  rounds: number;
  /** Rounds that run first and are thrown away. */
  warmUps?: number;
  /** Untimed, before each round. */
  before?(round: number): unknown;
}

/** The order of a round: the next one begins with the next name. */
export function inTurn<Name>(names: Name[], round: number): Name[] {
  const first = round % names.length;
  return [...names.slice(first), ...names.slice(0, first)];
}

/** Takes one sample from each contender per round, so that a busy moment hits them all. They take turns to go first. */
export async function interleave<Name extends string>(
  contenders: Record<Name, () => Promise<number>>,
  { rounds, warmUps = 1, before }: Rounds,
): Promise<Record<Name, number[]>> {
  const names = Object.keys(contenders) as Name[];
  const samples = Object.fromEntries(names.map((name) => [name, [] as number[]])) as Record<Name, number[]>;
  for (let round = 0; round < warmUps + rounds; round++) {
    await before?.(round);
    for (const name of inTurn(names, round)) {
      const sample = await contenders[name]();
      if (round >= warmUps) samples[name].push(sample);
    }
  }
  return samples;
}

/** Runs a program to its end, requires exit code 0, and adds the wall time as `ms`. */
export async function timed({ world, dir }, argv: string[], options = {}) {
  const startedAt = performance.now();
  const result = await world.run(argv, { cwd: dir, ...options });
  const ms = performance.now() - startedAt;
  assert.equal(result.code, 0, `${argv.join(" ")} exited with ${result.code}:\n${result.output}`);
  return Object.assign(result, { ms });
}

/** The wall time of several commands, one after the other. */
export async function timedInOrder(repo, commands: string[][]): Promise<number> {
  let ms = 0;
  for (const command of commands) ms += (await timed(repo, command)).ms;
  return ms;
}

/** A contender that takes the wall time of `work`. */
export function timing(work: () => Promise<unknown>): () => Promise<number> {
  return async () => {
    const start = performance.now();
    await work();
    return performance.now() - start;
  };
}
