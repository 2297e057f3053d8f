import { join } from "node:path";
import type { Context, SimulatorOptions } from "../../config/api.ts";
import { readText, remove, writeText } from "../../system/files.ts";

/** Each workspace has its own record, so that runs at the same moment don't delete each other's simulator. */
function recordPath(ctx: Context): string {
  return join(ctx.stateDir, ctx.slot ? `simulator-${ctx.slot}` : "simulator");
}

/** Deletes the simulator that this workspace last created, whether in this run or in one that was killed. */
export async function deleteSimulator(ctx: Context): Promise<void> {
  const udid = readText(recordPath(ctx))?.trim();
  if (!udid) return;
  // Shutting down fails harmlessly when the simulator never booted.
  await ctx.capture(["xcrun", "simctl", "shutdown", udid]);
  const deleted = await ctx.capture(["xcrun", "simctl", "delete", udid]);
  if (deleted.exitCode === 0) remove(recordPath(ctx));
  else ctx.log(`Could not delete simulator ${udid}: ${deleted.stderr.trim()}`);
}

/** Creates a fresh simulator and returns its UDID. */
export async function createSimulator(ctx: Context, { name, deviceType, runtime }: SimulatorOptions): Promise<string> {
  await deleteSimulator(ctx);
  const created = await ctx.capture(["xcrun", "simctl", "create", name, deviceType, runtime]);
  const udid = created.stdout.trim().split("\n").at(-1);
  if (created.exitCode !== 0 || !udid) {
    throw new Error(`Could not create the simulator "${name}": ${created.stderr.trim() || "xcrun printed no UDID"}`);
  }
  writeText(recordPath(ctx), udid);
  ctx.log(`Created simulator "${name}" (${udid})`);
  return udid;
}
