import type { AgentSettings } from "../../config/agent-settings.ts";
import type { Env } from "../../system/exec.ts";
import { confinedEnvironment, isHarmless } from "../../system/sandbox/environment.ts";
import { rulesFor, type SandboxAccess } from "../../system/sandbox/rules.ts";
import { type AgentAttempt, policyOf } from "../adapter.ts";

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

/** `keys` are the variables that claude itself gets, of which its commands see only the harmless. */
export function toWrite(attempt: AgentAttempt, agent: AgentSettings, keys: Env): Permissions {
  // claude itself needs the user's home, for its login, and keeps sockets in TMPDIR.
  const { HOME, XDG_CONFIG_HOME, XDG_DATA_HOME, TMPDIR, ...env } = confinedEnvironment(
    attempt.caches ?? attempt.scratch,
  );
  const rules = rulesFor(policyOf(attempt));
  const paths = (...kinds: SandboxAccess[]): string[] =>
    rules.filter(({ access }) => kinds.includes(access)).map(({ path }) => path);
  const withheld = Object.entries(keys).filter(([name, value]) => value && !isHarmless(name, value));
  return {
    flags: ["--tools", `${READ_TOOLS},Edit,Write,Bash`, "--permission-mode", "acceptEdits"],
    env: { ...env, GIT_CONFIG_GLOBAL: "/dev/null" },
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
