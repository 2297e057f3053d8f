import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { DroverError } from "../../system/errors.ts";
import { packageRoot } from "../../system/paths.ts";

export interface Unit {
  argv: string[];
  env: Record<string, string>;
}

export interface UnitCommand {
  argv: string[];
  /** It fails when there is nothing to do. */
  mayFail?: boolean;
  tries?: number;
}

export type ServiceVerb = "install" | "uninstall" | "start" | "stop";

/** The system's service manager, as data: nothing here runs anything. */
export interface Manager {
  name: "systemd" | "launchd";
  path: string;
  render(unit: Unit): string;
  /** Reads what `render` wrote. */
  parse(text: string): Unit;
  /** Run while the unit's file exists. */
  commands: Record<ServiceVerb, UnitCommand[]>;
  afterRemoval: UnitCommand[];
  advice: string[];
}

const PLACES = [
  ...["XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "LOCAL_CHECK_CACHE_DIR"],
  ...["GH_CONFIG_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"],
];
const PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]);
const PLAIN = ["LANG", "TZ", "CI_REVIEW_PROVIDER", ...PROXIES];

function lastingPath(): string {
  const folders = (process.env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/"));
  // fnm gives each shell a link of its own, which does not outlive the login.
  const lasting = folders.map((path) =>
    path.includes("fnm_multishells") && existsSync(path) ? realpathSync(path) : path,
  );
  return [...new Set(lasting)].join(":");
}

/** The service with this shell's programs and folders. Variables are taken by name, so no secret comes along. */
export function currentUnit(): Unit {
  const env: Unit["env"] = { HOME: homedir(), PATH: lastingPath() };
  for (const name of [...PLACES, ...PLAIN]) {
    const value = process.env[name];
    // A proxy's address may hold a password.
    if (!value || (PROXIES.includes(name) && value.includes("@"))) continue;
    env[name] = PLACES.includes(name) ? resolve(value) : value;
  }
  const argv = [join(packageRoot, "bin/drover"), "service", "run"];
  const odd = [...Object.entries(env), ["drover's path", packageRoot] as const].find(([, value]) =>
    /\p{Cc}/u.test(value),
  );
  if (odd) throw new DroverError(`${odd[0]} holds a control character, which a unit file cannot.`);
  return { argv, env };
}
