import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { confine, confinedEnvironment, sandboxProblem } from "../system/sandbox/sandbox.ts";
import {
  type Adapter,
  type AgentAttempt,
  type AgentSetup,
  type Exit,
  exitMessage,
  type FailedAttempt,
  policyOf,
  type Transcript,
} from "./adapter.ts";
import type { Usage } from "./agent.ts";
import { findObjects, ownAnswer } from "./answer.ts";
import { agentEnvironment, secretsIn } from "./environment.ts";
import { NO_USAGE, priced, reportedUsage } from "./usage.ts";

const MOST_OUTPUT = 32 << 20;

class CommandTranscript implements Transcript {
  private text = "";
  private spent: Usage = NO_USAGE;

  constructor(
    private readonly attempt: AgentAttempt,
    private readonly setup: AgentSetup,
  ) {}

  read(text: string): void {
    if (this.text.length <= MOST_OUTPUT) this.text += text;
  }

  finished(): boolean {
    return "answer" in ownAnswer(this.text, this.attempt, this.attempt.jsonSchema);
  }

  usage(): Usage {
    return this.spent;
  }

  outcome(exit: Exit): { text: string } | FailedAttempt {
    const { agent, prices } = this.setup;
    const report = findObjects(this.text).objects.findLast((object) => "usage" in object || "cost_usd" in object);
    this.spent = reportedUsage(report?.usage, report?.cost_usd);
    if (prices && report?.cost_usd === undefined) this.spent = priced(this.spent, prices);

    if (this.text.length > MOST_OUTPUT) return { failure: "no-answer", message: "it printed more than 32 MB" };
    if (!exit.code) return { text: this.text };
    // Asked only now, so that a job that works pays for no probe.
    const problem = agent.sandbox === false ? undefined : sandboxProblem();
    if (problem) return { failure: "unavailable", message: problem };
    const neverRan = exit.code === 126 || exit.code === 127 || exit.stderr.startsWith("bwrap: execvp");
    return { failure: neverRan ? "unavailable" : "no-answer", message: exitMessage(exit) };
  }
}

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
