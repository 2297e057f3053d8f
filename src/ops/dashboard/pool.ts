import { loadSettings } from "../../config/settings.ts";
import type { PoolView } from "./types.ts";

export async function hasPool(): Promise<boolean> {
  return (await loadSettings()).pool !== undefined;
}

export async function readPoolView(): Promise<PoolView> {
  return (await import("../pool.ts")).readPool();
}
