import { realpathSync } from "node:fs";
import type { AgentSettings } from "../../config/agent-settings.ts";
import { layoutFor, type SandboxAccess, type SandboxRule } from "../../system/sandbox/rules.ts";
import { type AgentAttempt, commandsEnvironment, policyOf } from "../adapter.ts";
import type { CodexConfig } from "./config.ts";
import { hidingAround, showingAround } from "./nesting.ts";

const ACCESS: Record<SandboxAccess, string> = { writable: "write", readable: "read", hidden: "deny" };

/** codex reads a denied path with brackets, such as `[id].tsx`, as a pattern that does not match it. */
function entries({ path, access }: SandboxRule): [string, string][] {
  const pattern = access === "hidden" ? path.replace(/[[\]]/g, "?") : path;
  return (pattern === path ? [path] : [pattern, `${pattern}/**`]).map((key) => [key, ACCESS[access]]);
}

/**
 * drover's sandbox rules as a permission profile. Wrapping codex itself would leave its login readable to its
 * commands, and macOS allows no sandbox inside another.
 */
export function confinement(attempt: AgentAttempt, agent: AgentSettings): CodexConfig {
  const writes = attempt.access === "write";
  const set = commandsEnvironment(attempt);
  const policy = policyOf(attempt);
  // codex starts its commands through its own program.
  const readable = [...policy.readable, realpathSync(attempt.program)];
  const { rules } = layoutFor({ ...policy, readable }, [attempt.program]);
  // On macOS, what codex adds to a profile that starts from nothing would make /tmp writable.
  const [start, flat] =
    process.platform === "darwin" ? [":root", hidingAround(rules)] : [":minimal", showingAround(rules)];
  const filesystem = { [start]: "read", ...Object.fromEntries(flat.flatMap(entries)) };
  const hosts = (writes && agent.allow_hosts) || [];
  const network = { enabled: hosts.length > 0, domains: Object.fromEntries(hosts.map((host) => [host, "allow"])) };
  return {
    default_permissions: "drover",
    permissions: { drover: { filesystem, network } },
    // Without the proxy, an enabled network is open to every host.
    "features.network_proxy": network.enabled,
    shell_environment_policy: { include_only: [...Object.keys(set), "DROVER_*", attempt.marker.split("=")[0]], set },
  };
}
