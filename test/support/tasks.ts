import { commandAgent } from "./agents.ts";
import { APP, repairing } from "./babysit.ts";
import { hostRepo, untilMainIsKnown } from "./forges.ts";

const PLANS =
  'if (role === "plan") return { plan: ["# Plan", input.task, ...input.messages].join("\\n"), tokens: 5000 };';

/** An agent that plans by echoing what it was told. `edit` implements; by default it writes the task and the feedback down. */
export function tasking(edit = 'fs.writeFileSync("feature.txt", [input.task, ...input.messages].join("|"))') {
  return repairing(edit, PLANS);
}

/** A hosted repository that has opted into a workflow. Use with `using`. */
export async function taskRepo(kind, world, { base = APP, script = tasking(), workflow = [], sandbox = false } = {}) {
  const repo = await world.repo("app", base);
  const hosted = await hostRepo(kind, world, repo);
  await repo.git("push", "-qu", "origin", "main");
  await untilMainIsKnown(hosted);
  const agent = script ? commandAgent(world, script, { sandbox }) : undefined;
  if (workflow) await repo.drover(["task", "enable", ...workflow]);
  return {
    ...{ repo, hosted, agent },
    roles: () => agent.calls().map(({ role }) => role),
    /** Runs `drover task ...` and gives its JSON with the exit code. */
    async task(...args) {
      const { code, stdout, stderr } = await repo.drover(["task", ...args, "--json"]);
      return { code, stderr, ...(stdout && JSON.parse(stdout)) };
    },
    async onBranch(branch, path) {
      await repo.git("fetch", "-q", "origin");
      return repo.git("show", `origin/${branch}:${path}`);
    },
    [Symbol.dispose]: hosted[Symbol.dispose],
  };
}
