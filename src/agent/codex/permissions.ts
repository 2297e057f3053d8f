import { readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AgentSettings } from "../../config/agent-settings.ts";
import { foldersAbove, rulesFor, type SandboxAccess, type SandboxRule } from "../../system/sandbox/rules.ts";
import { confinedEnvironment } from "../../system/sandbox/sandbox.ts";
import { type AgentAttempt, policyOf } from "../adapter.ts";
import type { CodexConfig } from "./config.ts";

const ACCESS: Record<SandboxAccess, string> = { writable: "write", readable: "read", hidden: "deny" };

/** codex reads a denied path with brackets, such as `[id].tsx`, as a pattern that does not match it. */
function entries({ path, access }: SandboxRule): [string, string][] {
  const pattern = access === "hidden" ? path.replace(/[[\]]/g, "?") : path;
  return (pattern === path ? [path] : [pattern, `${pattern}/**`]).map((key) => [key, ACCESS[access]]);
}

/** codex cannot reopen a path below a hidden folder for reading, so everything around that path is hidden instead. */
function withoutNesting(rules: SandboxRule[]): SandboxRule[] {
  const ruled = new Map(rules.map(({ path, access }) => [path, access]));
  const leadsToReadable = new Set<string>();
  for (const { path } of rules.filter(({ access }) => access === "readable")) {
    const folders = foldersAbove(path);
    const nearest = folders.findIndex((folder) => ruled.has(folder));
    if (ruled.get(folders[nearest] ?? "") !== "hidden") continue;
    for (const folder of folders.slice(0, nearest + 1)) leadsToReadable.add(folder);
  }
  const hide = (path: string): SandboxRule[] =>
    leadsToReadable.has(path)
      ? readdirSync(path, { withFileTypes: true })
          .filter((entry) => !entry.isSymbolicLink() && !ruled.has(join(path, entry.name)))
          .flatMap(({ name }) => hide(join(path, name)))
      : [{ path, access: "hidden" }];
  return rules.flatMap((rule) => (rule.access === "hidden" ? hide(rule.path) : [rule]));
}

/**
 * drover's sandbox rules as a permission profile. Wrapping codex itself would leave its login readable to its
 * commands, and macOS allows no sandbox inside another.
 */
export function confinement(attempt: AgentAttempt, agent: AgentSettings): CodexConfig {
  const writes = attempt.access === "write";
  const set = confinedEnvironment((writes && attempt.caches) || attempt.scratch);
  const policy = policyOf(attempt);
  // codex starts its commands through its own program.
  const readable = [...policy.readable, dirname(realpathSync(attempt.program))];
  const rules = withoutNesting(rulesFor({ ...policy, readable })).flatMap(entries);
  const hosts = (writes && agent.allow_hosts) || [];
  const network = { enabled: hosts.length > 0, domains: Object.fromEntries(hosts.map((host) => [host, "allow"])) };
  return {
    default_permissions: "drover",
    permissions: { drover: { filesystem: { ":root": "read", ...Object.fromEntries(rules) }, network } },
    // Without the proxy, an enabled network is open to every host.
    "features.network_proxy": network.enabled,
    shell_environment_policy: { include_only: [...Object.keys(set), "DROVER_*", attempt.marker.split("=")[0]], set },
  };
}
