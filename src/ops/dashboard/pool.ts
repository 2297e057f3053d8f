import { loadSettings } from "../../config/settings.ts";
import { requirePool } from "../../dispatch/placing.ts";
import type { PoolView } from "./types.ts";

export async function hasPool(): Promise<boolean> {
  return (await loadSettings()).pool !== undefined;
}

export async function readPoolView(): Promise<PoolView> {
  return (await import("../../pool/status.ts")).readPoolState(requirePool({ settings: await loadSettings() }));
}
