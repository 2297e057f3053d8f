import { existsSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { AgentSettings } from "../config/agent-settings.ts";
import { secretsIn } from "../config/withheld.ts";
import { DroverError } from "../system/errors.ts";
import { expandHome } from "../system/paths.ts";
import { linkIntoHome, makeHome } from "../system/sandbox/home.ts";
import { confine, confinedEnvironment } from "../system/sandbox/sandbox.ts";
import { type Adapter, type AgentSetup, policyOf, toolsDirOf } from "./adapter.ts";
import { CommandTranscript } from "./command-transcript.ts";
import { agentEnvironment } from "./environment.ts";

function isFile(argument: string): boolean {
  return /^\/.{0,250}$/.test(argument) && statSync(argument, { throwIfNoEntry: false })?.isFile() === true;
}

function grantedFiles({ grant_files = [] }: AgentSettings): string[] {
  const paths = grant_files.map((path) => resolve(expandHome(path)));
  const missing = paths.find((path) => !existsSync(path));
  if (missing) throw new DroverError(`agent.grant_files names ${missing}, which does not exist.`);
  return paths;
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

      // Its home lasts for this try, so that no check can leave settings in it.
      const own = {
        ...confinedEnvironment(toolsDirOf(attempt)),
        ...makeHome(scratch),
      };
      const granted = grantedFiles(agent);
      linkIntoHome(scratch, granted);
      const policy = policyOf(attempt);
      const files = argv.filter(isFile);
      const confined = confine(argv, { ...policy, readable: [...policy.readable, ...files, ...granted] });
      return { argv: confined, env: { ...env, ...own }, transcript };
    },
  };
}
