import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { DroverError } from "../../system/errors.ts";
import type { Env } from "../../system/exec.ts";
import { readCached } from "../../system/files.ts";
import { sandboxProblem } from "../../system/sandbox/sandbox.ts";
import { type Adapter, type AgentSetup, keepsConversation } from "../adapter.ts";
import { agentEnvironment, secretsIn } from "../environment.ts";
import { toRead, toWrite } from "./permissions.ts";
import { ClaudeTranscript } from "./transcript.ts";

// Together these keep out the checkout's settings, hooks, MCP servers, skills and CLAUDE.md. No one of them does.
const UNATTENDED: string[] = `-p --output-format stream-json --verbose --restricted --safe-mode --strict-mcp-config
  --disable-slash-commands --permission-prompts none`.split(/\s+/);

const LOGIN_VARIABLE =
  /^(ANTHROPIC_|AWS_|CLOUD_ML_|VERTEX_REGION_|GOOGLE_APPLICATION_CREDENTIALS$|CLAUDE_CODE_(USE_|OAUTH_TOKEN$|SKIP_\w+_AUTH$))/;

interface OwnSettings {
  model?: string;
  apiKeyHelper?: string;
  env?: Env;
}

/** `--restricted` also drops the user's own settings, and their login may depend on these. */
function ownSettings(): OwnSettings {
  const folder = process.env.CLAUDE_CONFIG_DIR ?? join(homedir(), ".claude");
  const { model, apiKeyHelper, env } = readCached<OwnSettings>(join(folder, "settings.json")) ?? {};
  const login = Object.entries(env ?? {}).filter(([name]) => LOGIN_VARIABLE.test(name));
  return { model, apiKeyHelper, env: Object.fromEntries(login.map(([name, value]) => [name, String(value)])) };
}

function describeLogin({ apiKeyHelper }: OwnSettings, env: Env): string {
  const cloud = ["Bedrock", "Vertex", "Foundry"].find((name) => env[`CLAUDE_CODE_USE_${name.toUpperCase()}`]);
  if (cloud) return `your ${cloud} account`;
  return apiKeyHelper || env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN
    ? "the key in your Claude settings"
    : "your Claude login";
}

export function claudeAdapter(setup: AgentSetup): Adapter {
  const { settings, agent, account } = setup;
  const own = account ? {} : ownSettings();
  const userEnv = { ...agentEnvironment(settings, account, setup.model), ...own.env };
  const model = setup.model ?? userEnv.ANTHROPIC_MODEL ?? own.model;
  const cheapModel = setup.cheapModel ?? (userEnv.ANTHROPIC_BASE_URL ? model : "haiku");
  return {
    program: agent.path ?? "claude",
    install: 'Install it with "npm install -g @anthropic-ai/claude-code", or set agent.path in your settings.',
    model,
    ownLogin: describeLogin(own, userEnv),
    variant: userEnv.ANTHROPIC_BASE_URL,
    secrets: secretsIn(userEnv),
    launch(attempt) {
      const writes = attempt.access === "write";
      const problem = writes ? sandboxProblem() : undefined;
      if (problem) throw new DroverError(problem);
      const permissions = writes ? toWrite(attempt, agent, userEnv) : toRead(attempt);
      const settingsFile = join(attempt.scratch, "settings.json");
      writeFileSync(settingsFile, JSON.stringify({ apiKeyHelper: own.apiKeyHelper, ...permissions.settings }));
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
