import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { secretsIn } from "../config/withheld.ts";
import { confine, confinedEnvironment } from "../system/sandbox/sandbox.ts";
import { type Adapter, type AgentSetup, policyOf } from "./adapter.ts";
import { CommandTranscript } from "./command-transcript.ts";
import { agentEnvironment } from "./environment.ts";

function isFile(argument: string): boolean {
  return /^\/.{0,250}$/.test(argument) && statSync(argument, { throwIfNoEntry: false })?.isFile() === true;
}

/** Any program of the user's: the prompt on stdin, one JSON object on stdout. */
export function commandAdapter(setup: AgentSetup): Adapter {
  const { settings, agent, account, model, cheapModel } = setup;
  const [program = "", ...args] = agent.command ?? [];
  const userEnv = { ...agentEnvironment(settings, account, model), ...(account && { [account.key_env]: account.key }) };
  return {
    program,
    install: "Correct agent.command in your settings.",
    model,
    ownLogin: "whatever your agent command uses",
    variant: agent.command,
    secrets: secretsIn(userEnv),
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
      if (agent.sandbox === false) return { argv, env, transcript };

      const own = confinedEnvironment((attempt.access === "write" && attempt.caches) || scratch);
      const policy = policyOf(attempt);
      const confined = confine(argv, { ...policy, readable: [...policy.readable, ...argv.filter(isFile)] });
      return { argv: confined, env: { ...env, ...own }, transcript };
    },
  };
}
