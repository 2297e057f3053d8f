import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { loadSettings } from "../config/settings.ts";
import type { Store } from "../store/store.ts";
import { DroverError } from "../system/errors.ts";
import { capture, NOT_STARTED } from "../system/exec.ts";
import { remove, writeText } from "../system/files.ts";
import { eventually } from "../system/processes.ts";
import { type Daemon, logPath } from "./log.ts";
import { installWarnings } from "./needs.ts";
import { isRunning } from "./presence.ts";
import { launchd } from "./units/launchd.ts";
import { systemd } from "./units/systemd.ts";
import { currentUnit, type Manager, type ServiceVerb, type UnitCommand } from "./units/unit.ts";

const COMMAND_MS = 90_000;
const STOP_MS = 5000;
const STILL_RUNNING = 'The service is still running. If you started "drover service run" yourself, end it with Ctrl-C.';
const BY_HAND: Record<Daemon, string> = { service: "drover service run", worker: "drover worker" };

export interface ServiceChange {
  path: string;
  /** The file's text, when it is written. */
  unit?: string;
  commands: string[][];
  notes: string[];
}

export function serviceManager(daemon: Daemon): Manager {
  return process.platform === "darwin" ? launchd(daemon) : systemd(daemon);
}

async function execute(daemon: Daemon, commands: UnitCommand[]): Promise<void> {
  for (const { argv, mayFail, tries = 1 } of commands) {
    let result = await capture(argv, { timeout: COMMAND_MS });
    for (let left = tries - 1; left > 0 && ![0, NOT_STARTED].includes(result.exitCode); left--) {
      await Bun.sleep(500);
      result = await capture(argv, { timeout: COMMAND_MS });
    }
    if (result.exitCode === 0 || mayFail) continue;
    throw new DroverError(
      `"${argv.join(" ")}" failed: ${result.stderr.trim() || `exit code ${result.exitCode}`}\n` +
        `Where there is no service manager for your user, start "${BY_HAND[daemon]}" yourself.`,
    );
  }
}

async function install(store: Store, daemon: Daemon, dryRun: boolean): Promise<ServiceChange> {
  const manager = serviceManager(daemon);
  const { path, commands, advice } = manager;
  const settings = await loadSettings();
  const current = await currentUnit(settings, daemon);
  const notes = [...(daemon === "service" ? await installWarnings(store, settings, current) : []), ...advice];
  const unit = manager.render(current);
  if (!dryRun) {
    const isNew = !existsSync(path);
    mkdirSync(dirname(logPath()), { recursive: true, mode: 0o700 });
    writeText(path, unit);
    await execute(daemon, commands.install).catch(async (error: unknown) => {
      if (isNew) await uninstall(daemon, manager);
      throw error;
    });
  }
  return { path, unit, commands: commands.install.map(({ argv }) => argv), notes };
}

async function uninstall(daemon: Daemon, { path, commands, afterRemoval }: Manager): Promise<void> {
  await execute(daemon, commands.uninstall);
  remove(path);
  await execute(daemon, afterRemoval);
}

/** Returns what was done or, with `dryRun`, would be. Nothing, for uninstalling what is not installed. */
export async function control(
  store: Store,
  daemon: Daemon,
  verb: ServiceVerb,
  dryRun: boolean,
): Promise<ServiceChange | undefined> {
  if (verb === "install") return install(store, daemon, dryRun);
  const manager = serviceManager(daemon);
  // A machine may run other workers beside the installed one.
  const lingers = (): boolean => daemon === "service" && isRunning();
  if (!existsSync(manager.path)) {
    if (verb === "uninstall") return undefined;
    if (verb === "stop" && lingers()) throw new DroverError(STILL_RUNNING);
    const flag = daemon === "worker" ? " --worker" : "";
    throw new DroverError(`The ${daemon} is not installed. Run "drover service install${flag}".`);
  }
  if (!dryRun) await (verb === "uninstall" ? uninstall(daemon, manager) : execute(daemon, manager.commands[verb]));
  if (!dryRun && verb !== "start" && !(await eventually(() => !lingers(), STOP_MS)))
    throw new DroverError(STILL_RUNNING);
  const commands = [...manager.commands[verb], ...(verb === "uninstall" ? manager.afterRemoval : [])];
  return { path: manager.path, commands: commands.map(({ argv }) => argv), notes: [] };
}
