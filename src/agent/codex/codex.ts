import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { secretsIn } from "../../config/withheld.ts";
import { type Adapter, type AgentSetup, keepsConversation } from "../adapter.ts";
import { agentEnvironment } from "../environment.ts";
import { ASSUMED_PRICES } from "../usage.ts";
import { accountLogin, codexHome, configFlags, distrust, ownLogin, strictSchema, UNATTENDED } from "./config.ts";
import { confinement } from "./permissions.ts";
import { CodexTranscript } from "./transcript.ts";

const EXEC: string[] = ["exec", "--json", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check"];

export function codexAdapter(setup: AgentSetup): Adapter {
  const { settings, agent, account } = setup;
  const home = codexHome();
  const login = account ? accountLogin(account) : ownLogin(home);
  const model = setup.model ?? login.model;
  const ownProvider = account ? undefined : login.model_providers?.[login.model_provider ?? ""];
  const env = agentEnvironment(settings, account);
  return {
    program: agent.path ?? "codex",
    install: 'Install it with "npm install -g @openai/codex", or set agent.path in your settings.',
    model,
    ownLogin: ownProvider ? `the provider "${login.model_provider}" in your Codex settings` : "your Codex login",
    variant: login,
    secrets: secretsIn(env),
    launch(attempt) {
      const schemaFile = join(attempt.scratch, "schema.json");
      writeFileSync(schemaFile, JSON.stringify(strictSchema(attempt.jsonSchema)));
      const config = {
        ...login,
        model: attempt.role === "skip" ? (setup.cheapModel ?? model) : model,
        ...(attempt.role === "skip" && { model_reasoning_effort: "low" }),
        ...UNATTENDED,
        ...distrust(attempt.worktree),
        ...confinement(attempt, agent),
      };
      return {
        argv: [attempt.program, ...EXEC, ...configFlags(config), "--output-schema", schemaFile, "-"],
        env,
        transcript: new CodexTranscript(home, setup.prices ?? ASSUMED_PRICES, keepsConversation(attempt)),
      };
    },
    resume(session, worktree) {
      // The conversation names the job's permission profile, which went with the job.
      const config = { ...login, model, default_permissions: ":workspace", ...distrust(worktree) };
      return { argv: ["resume", ...configFlags(config), session], env };
    },
  };
}
