import { existsSync } from "node:fs";
import type { Store } from "../store/store.ts";
import { capture } from "../system/exec.ts";
import { readText } from "../system/files.ts";
import { serviceManager } from "./control.ts";
import { logPath } from "./log.ts";
import { newInShell, unmetNeeds } from "./needs.ts";
import { type HeadStanding, isRunning, readHeartbeat } from "./presence.ts";
import type { Unit } from "./units/unit.ts";

const STUCK_MS = 900_000;

export interface Health {
  manager: string;
  unit: string;
  log: string;
  installed: boolean;
  running: boolean;
  /** These come from the heartbeat, with times in epoch milliseconds. */
  lastPassAt: number | null;
  nextPassAt: number | null;
  workingHours: boolean | null;
  problems: string[];
  /** These are set while it runs with `[service] validate`. */
  validates?: string[];
  heads?: HeadStanding[];
  /** Set where a worker is installed. */
  workerUnit?: string;
}

/** Asks the unit's own drover, in the unit's own environment. */
async function needsOf({ argv, env }: Unit): Promise<string[]> {
  const asking = [...argv.slice(0, argv.lastIndexOf("service")), "service", "needs"];
  const { exitCode, stdout, stderr } = await capture(asking, { env, cwd: "/", timeout: 20_000 });
  if (exitCode === 0) return JSON.parse(stdout);
  return [`The installed unit cannot start drover: ${stderr.trim()}\nRun "drover service install" again.`];
}

export async function serviceHealth(store: Store): Promise<Health> {
  const [manager, worker] = [serviceManager("service"), serviceManager("worker").path];
  const text = readText(manager.path);
  const unit = text === undefined ? undefined : manager.parse(text);
  // Settings that cannot be read are among the unit's own needs.
  const needs = unit
    ? [...(await needsOf(unit)), ...(await newInShell(store, unit).catch(() => []))]
    : await unmetNeeds(store);
  const running = isRunning();
  const last = readHeartbeat();
  const live = running ? last : undefined;
  const stuck = live && Date.now() - (live.nextPassAt ?? live.lastPassAt) > STUCK_MS;
  return {
    manager: manager.name,
    unit: manager.path,
    log: logPath(),
    installed: text !== undefined,
    running,
    lastPassAt: last?.lastPassAt ?? null,
    nextPassAt: live?.nextPassAt ?? null,
    workingHours: live?.workingHours ?? null,
    ...(live?.validates && { validates: live.validates, heads: live.heads ?? [] }),
    ...(existsSync(worker) && { workerUnit: worker }),
    problems: [
      ...new Set([...needs, ...(live?.problems ?? []), ...(stuck ? ["A pass is over 15 minutes late."] : [])]),
    ],
  };
}
