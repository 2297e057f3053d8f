// The runner keeps a file for each teardown that has yet to run. However it ends, those that are left were lost.

import { namesIn, writeText } from "../system/files.ts";
import { lostTeardownsLog, stepLogsIn } from "./logs.ts";

const OWED = /^teardown-(\d+)\.owed$/;

/** Setups count from 1. */
export function owedFile(setup: number): string {
  return `teardown-${setup}.owed`;
}

/** Once the runner has ended: logs which teardowns it did not finish, and returns that. */
export function noteLostTeardowns(logDir: string, why: string): string | undefined {
  const setups = namesIn(stepLogsIn(logDir))
    .flatMap((name) => OWED.exec(name)?.[1] ?? [])
    .sort((a, b) => Number(a) - Number(b));
  if (setups.length === 0) return undefined;
  const lost =
    setups.length === 1
      ? `The teardown of setup ${setups[0]} was lost`
      : `The teardowns of setups ${setups.join(", ")} were lost`;
  const text = `${lost}, because ${why}. Undo by hand what is left.`;
  writeText(lostTeardownsLog(logDir), `${text}\n`);
  return text;
}
