import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describeLeftBehind, LEFT_BEHIND } from "../../agent/left-behind.ts";
import type { Settings } from "../../config/settings.ts";
import { DroverError } from "../../system/errors.ts";
import { packageRoot } from "../../system/paths.ts";
import type { Daemon } from "../log.ts";
import { forgeTokensLeft, shellVariables } from "../variables.ts";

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

function lastingPath(): string {
  const folders = (process.env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/"));
  // fnm gives each shell a link of its own, which does not outlive the login.
  const lasting = folders.map((path) =>
    path.includes("fnm_multishells") && existsSync(path) ? realpathSync(path) : path,
  );
  return [...new Set(lasting)].join(":");
}

/** With this shell's programs and folders and, for the service, its login less the secrets. */
export async function currentUnit(settings: Settings, daemon: Daemon): Promise<Unit> {
  const { carried, left } = shellVariables(settings);
  const isService = daemon === "service";
  const leftBehind = isService && describeLeftBehind([...left, ...(await forgeTokensLeft(settings))]);
  const env = { ...carried, HOME: homedir(), PATH: lastingPath(), ...(leftBehind && { [LEFT_BEHIND]: leftBehind }) };
  const argv = [join(packageRoot, "bin/drover"), ...(isService ? ["service", "run"] : ["worker"])];
  const odd = [...Object.entries(env), ["drover's path", packageRoot] as const].find(([, value]) =>
    /\p{Cc}/u.test(value),
  );
  if (odd) throw new DroverError(`${odd[0]} holds a control character, which a unit file cannot.`);
  return { argv, env };
}
