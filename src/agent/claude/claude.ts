import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { secretsIn } from "../../config/withheld.ts";
import { DroverError } from "../../system/errors.ts";
import type { Env } from "../../system/exec.ts";
import { sandboxProblem } from "../../system/sandbox/sandbox.ts";
import { type Adapter, type AgentSetup, keepsConversation } from "../adapter.ts";
import { agentEnvironment } from "../environment.ts";
import { claudeSettingsLogin } from "../login.ts";
import { toRead, toWrite } from "./permissions.ts";
import { type ClaudeSettings, claudeSettings, loginSettings } from "./settings.ts";
import { ClaudeTranscript } from "./transcript.ts";

// Together these keep out the checkout's settings, hooks, MCP servers, skills and CLAUDE.md. No one of them does.
const UNATTENDED: string[] = `-p --output-format stream-json --verbose --restricted --safe-mode --strict-mcp-config
  --disable-slash-commands --permission-prompts none`.split(/\s+/);

function describeLogin({ apiKeyHelper }: ClaudeSettings, env: Env): string {
  const cloud = ["Bedrock", "Vertex", "Foundry"].find((name) => env[`CLAUDE_CODE_USE_${name.toUpperCase()}`]);
  if (cloud) return `your ${cloud} account`;
  return apiKeyHelper || env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN
    ? "the key in your Claude settings"
    : "your Claude login";
}

export function claudeAdapter(setup: AgentSetup): Adapter {
  const { settings, agent, account } = setup;
  const own = claudeSettings();
  const login = loginSettings(own, !account);
  const configured = claudeSettingsLogin(settings, !account);
  const userEnv = agentEnvironment(settings, account, setup.model, configured);
  const model = setup.model ?? userEnv.ANTHROPIC_MODEL ?? (account ? undefined : own.model);
  const cheapModel = setup.cheapModel ?? (userEnv.ANTHROPIC_BASE_URL ? model : "haiku");
  return {
    program: agent.path ?? "claude",
    install: 'Install it with "npm install -g @anthropic-ai/claude-code", or set agent.path in your settings.',
    model,
    ownLogin: describeLogin(login, userEnv),
    variant: login.modelOverrides ? [userEnv.ANTHROPIC_BASE_URL, login.modelOverrides] : userEnv.ANTHROPIC_BASE_URL,
    secrets: secretsIn(userEnv),
    launch(attempt) {
      const writes = attempt.access === "write";
      const problem = writes ? sandboxProblem() : undefined;
      if (problem) throw new DroverError(problem);
      const permissions = writes ? toWrite(attempt, agent, userEnv) : toRead(attempt);
      const settingsFile = join(attempt.scratch, "settings.json");
      writeFileSync(settingsFile, JSON.stringify({ ...login, ...permissions.settings }));
      const transcript = new ClaudeTranscript(setup.prices, keepsConversation(attempt));
      const chosen = attempt.role === "skip" ? cheapModel : model;
      const { budgetUsd } = attempt.limits;
      const argv = [
        ...[attempt.program, ...UNATTENDED, ...permissions.flags],
        ...["--settings", settingsFile, "--json-schema", JSON.stringify(attempt.jsonSchema)],
        ...(chosen ? ["--model", chosen] : []),
        ...(transcript.capsItself && Number.isFinite(budgetUsd) ? ["--max-budget-usd", String(budgetUsd)] : []),
        ...(keepsConversation(attempt) ? [] : ["--no-session-persistence"]),
      ];
      const env = {
        // Its default holds a refused key for three minutes.
        CLAUDE_CODE_MAX_RETRIES: "3",
        ...userEnv,
        ...permissions.env,
        // A proxy or a certificate in its settings comes before the shell's.
        ...Object.fromEntries(Object.keys(configured).map((name) => [name, userEnv[name]])),
        // Otherwise `@path` in a diff sends that file to the model.
        CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
        CLAUDE_CODE_SUBPROCESS_ENV_SCRUB: undefined,
        DISABLE_AUTOUPDATER: "1",
      };
      return { argv, env, transcript };
    },
    resume(session) {
      // The user's own settings could send a provider's key to another address.
      const sources = ["--setting-sources", account ? "" : "user", "--strict-mcp-config"];
      return { argv: ["--resume", session, ...sources, ...(model ? ["--model", model] : [])], env: userEnv };
    },
  };
}
