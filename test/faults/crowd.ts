// Twenty drovers at once on one store, which none of them has created yet.
import { Injector } from "./injector.ts";
import { leftovers, wrongOutcome } from "./invariants.ts";
import { SCENARIOS } from "./scenarios.ts";
import { stageFrom } from "./stage.ts";

const times = (count, command) => Array(count).fill(command);

// Each with the exit codes that it may have. A drover that finds its work taken exits 2 and says so.
const COMMANDS = [
  ...times(4, [["check", "harmless"], 0]),
  ...times(2, [["check", "buggy"], 1]),
  ...times(4, [["babysit", "1"], 0]),
  ...times(3, [["merge", "2"], 0]),
  ...times(3, [["sweep"], 0]),
  ...times(2, [["status"], 0]),
  ...times(2, [["inbox"], 0]),
];

const GOAL = {
  approvals: { 2: {} },
  outcome: async (stage) => ({ ...(await SCENARIOS.sweep.outcome(stage)), merges: stage.stored.merges.length }),
  expected: { ...SCENARIOS.sweep.expected, merges: 1 },
};

export async function runCrowd(prepared) {
  await using stage = await stageFrom(prepared);
  using injector = new Injector(stage);
  await SCENARIOS.sweep.arrange(stage);
  const problems = [];

  async function run([args, goal], mayBeBusy) {
    const { code, stderr } = await injector.drover(...args);
    const busy = mayBeBusy && code === 2 && /is being worked on by|Another sweep is under way/.test(stderr);
    if (code !== goal && !busy) problems.push(`unfinished: ${args.join(" ")} exited ${code}`);
  }
  await Promise.all(COMMANDS.map((command) => run(command, true)));
  for (const name of ["babysit", "merge"])
    await run(
      COMMANDS.find(([args]) => args[0] === name),
      false,
    );

  problems.push(...(await leftovers(stage, GOAL)), ...(await wrongOutcome(stage, GOAL)));
  return { problems, log: injector.log.join("\n") };
}
