import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AgentSettings } from "../../config/agent-settings.ts";
import type { Env } from "../../system/exec.ts";
import { isHarmless } from "../../system/sandbox/harmless.ts";
import { layoutFor, type SandboxAccess } from "../../system/sandbox/rules.ts";
import { makeTempFolder } from "../../system/sandbox/temp.ts";
import { shellWord } from "../../system/text.ts";
import { type AgentAttempt, commandsEnvironment, policyOf } from "../adapter.ts";

const READ_TOOLS = "Read,Grep,Glob";

/** What building and testing take. The sandbox is what confines them. */
const COMMANDS: string[] = `
  npm npx pnpm yarn bun bunx node deno tsc python python3 pytest uv poetry tox ruff mypy cargo go gofmt make just cmake
  ctest mvn gradle ./gradlew ./mvnw dotnet swift bundle rake ruby mix composer php sh bash git`
  .trim()
  .split(/\s+/);

export interface Permissions {
  flags: string[];
  settings: object;
  env?: Env;
}

/** `--restricted` keeps the file tools inside these folders. */
export function toRead({ readable }: AgentAttempt): Permissions {
  const folders = readable.flatMap((folder) => ["--add-dir", folder]);
  return { flags: ["--tools", READ_TOOLS, "--permission-mode", "dontAsk", ...folders], settings: {} };
}

/** claude itself keeps the user's home, for its login. It runs this file before each command. */
function variablesFile(attempt: AgentAttempt): string {
  const variables = Object.entries(commandsEnvironment(attempt));
  const file = join(attempt.scratch, "variables.sh");
  writeFileSync(file, variables.map(([name, value = ""]) => `export ${name}=${shellWord(value)}\n`).join(""));
  return file;
}

/** `keys` are the variables that claude itself gets, of which its commands see only the harmless. */
export function toWrite(attempt: AgentAttempt, agent: AgentSettings, keys: Env): Permissions {
  // Its commands reach the allowed hosts through sockets in its TMPDIR, and the usual one is hidden.
  const env = { CLAUDE_ENV_FILE: variablesFile(attempt), TMPDIR: mkdtempSync(`${makeTempFolder(attempt.scratch)}/`) };
  const policy = policyOf(attempt);
  const { rules } = layoutFor({ ...policy, readable: [...policy.readable, env.TMPDIR] }, [attempt.program]);
  const paths = (...kinds: SandboxAccess[]): string[] =>
    rules.filter(({ access }) => kinds.includes(access)).map(({ path }) => path);
  const withheld = Object.entries(keys).filter(([name, value]) => value && !isHarmless(name, value));
  return {
    flags: ["--tools", `${READ_TOOLS},Edit,Write,Bash`, "--permission-mode", "acceptEdits"],
    env,
    settings: {
      permissions: {
        allow: [...COMMANDS, ...(agent.allow_commands ?? [])].map((command) => `Bash(${command}:*)`),
        deny: ["Edit(.git)", "Edit(.git/**)"],
      },
      sandbox: {
        enabled: true,
        failIfUnavailable: true,
        allowUnsandboxedCommands: false,
        autoAllowBashIfSandboxed: false,
        network: { allowedDomains: agent.allow_hosts ?? [], allowLocalBinding: true },
        filesystem: {
          denyRead: paths("hidden"),
          allowRead: paths("readable", "writable"),
          allowWrite: paths("writable"),
          denyWrite: [`${attempt.worktree}/.git`],
        },
        credentials: { envVars: withheld.map(([name]) => ({ name, mode: "deny" })) },
      },
    },
  };
}
