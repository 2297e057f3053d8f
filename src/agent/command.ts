import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { wantsSandbox } from "../config/agent-settings.ts";
import { makeHome } from "../system/sandbox/home.ts";
import { confinedEnvironment } from "../system/sandbox/sandbox.ts";
import { type Adapter, type AgentSetup, policyOf, toolsDirOf } from "./adapter.ts";
import { CommandTranscript } from "./command-transcript.ts";
import { confineProgram, ownProgram } from "./own-program.ts";

/** Any program of the user's: the prompt on stdin, one JSON object on stdout. */
export function commandAdapter(setup: AgentSetup): Adapter {
  const { agent, model, cheapModel } = setup;
  const { described, args, userEnv } = ownProgram(setup);
  return {
    ...described,
    launch(attempt) {
      const { role, scratch } = attempt;
      const env = {
        ...userEnv,
        DROVER_ROLE: role,
        DROVER_MODEL: role === "skip" ? (cheapModel ?? model) : model,
        DROVER_BUDGET_USD: String(attempt.limits.budgetUsd),
        DROVER_SCHEMA: join(scratch, "schema.json"),
        DROVER_INPUT: join(scratch, "input.json"),
      };
      writeFileSync(env.DROVER_SCHEMA, JSON.stringify(attempt.jsonSchema));
      writeFileSync(env.DROVER_INPUT, JSON.stringify(attempt.input ?? {}));
      const argv = [attempt.program, ...args];
      const transcript = new CommandTranscript(attempt, setup);
      if (!wantsSandbox(agent)) return { argv, env, transcript };

      // Its home lasts for this try, so that no check can leave settings in it.
      const own = {
        ...confinedEnvironment(toolsDirOf(attempt)),
        ...makeHome(scratch),
      };
      return { argv: confineProgram(argv, agent, policyOf(attempt), scratch), env: { ...env, ...own }, transcript };
    },
  };
}
