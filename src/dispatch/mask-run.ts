import { renameSync, writeFileSync } from "node:fs";
import type { RunResult } from "../config/api.ts";
import { maskData, maskedLog } from "../config/mask.ts";
import type { Clone } from "../git/clone.ts";
import { heldBy } from "../git/holder.ts";
import { logSections } from "../run/logs.ts";
import { newId } from "../system/hash.ts";

/**
 * Takes withheld values out of the logs and the result of a run that did not pass. Only this process knows them: the
 * service, which may later send these texts to a model, has other variables.
 */
export async function maskRun(clone: Clone, runId: string, result: RunResult): Promise<RunResult> {
  const holder = heldBy(clone, result.sha);
  for (const { path } of logSections(runId, result)) {
    const text = await maskedLog(await Bun.file(path).text(), holder);
    if (text === undefined) continue;
    const draft = `${path}.${newId()}`;
    writeFileSync(draft, text, { flag: "wx" });
    renameSync(draft, path);
  }
  return maskData(result, { holder, keys: ["description", "problem", "reason"] });
}
