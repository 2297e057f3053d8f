import { existsSync } from "node:fs";
import * as v from "valibot";
import type { Resume } from "../agent/adapter.ts";
import { loadSettings } from "../config/settings.ts";
import { requirePool } from "../dispatch/placing.ts";
import type { Conversation } from "../run/agent-workspace.ts";
import { LAST_CONVERSATION } from "../run/agent-workspace.ts";
import type { ServiceChange } from "../service/control.ts";
import { control } from "../service/control.ts";
import type { Health } from "../service/health.ts";
import { serviceHealth } from "../service/health.ts";
import { type Daemon, LogReader, logPath } from "../service/log.ts";
import { unmetNeeds } from "../service/needs.ts";
import { isRunning } from "../service/presence.ts";
import { DroverError } from "../system/errors.ts";
import type { OpContext } from "./context.ts";
import { checked } from "./context.ts";

export { localTime } from "../service/log.ts";

const controlInput = v.object({
  verb: v.picklist(["install", "uninstall", "start", "stop"]),
  dryRun: v.optional(v.boolean(), false),
  daemon: v.optional(v.picklist(["service", "worker"]), "service"),
});

/** Nothing, where the service is not installed. */
export async function controlService(
  { store }: OpContext,
  input: v.InferInput<typeof controlInput>,
): Promise<ServiceChange | undefined> {
  const { verb, dryRun, daemon } = checked(controlInput, input);
  if (daemon === "worker" && verb === "install")
    (await import("../pool/run-worker.ts")).workersKey(requirePool({ settings: await loadSettings() }));
  return control(store, daemon, verb, dryRun);
}

export function readServiceHealth({ store }: OpContext): Promise<Health> {
  return serviceHealth(store);
}

/** What the service would lack in this process's environment. */
export function readServiceNeeds({ store }: OpContext): Promise<string[]> {
  return unmetNeeds(store);
}

/** Each `read` gives what has been logged since the one before. */
export function openServiceLog(daemon: Daemon): LogReader {
  return new LogReader(logPath(daemon));
}

export interface Resumption extends Resume {
  worktree: string;
  /** The service's next repair may reset that checkout. */
  mayBeReset: boolean;
}

/** The command that takes up an agent's last conversation. */
export async function findLastConversation({ store }: OpContext): Promise<Resumption> {
  const last = store.exists ? store.memos.get<Conversation>(LAST_CONVERSATION) : undefined;
  if (!last) throw new DroverError("No agent has had a conversation yet.");
  const { session, worktree } = last;
  if (!existsSync(worktree)) throw new DroverError(`The last conversation's checkout, ${worktree}, has been removed.`);
  const { resumeCommand } = await import("../agent/open.ts");
  return {
    ...(await resumeCommand(await loadSettings(), session, { store, worktree })),
    worktree,
    mayBeReset: isRunning(),
  };
}
