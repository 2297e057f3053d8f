import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as v from "valibot";
import { mask } from "../../config/mask.ts";
import { BoundedLog } from "../../system/bounded-log.ts";
import { remove } from "../../system/files.ts";
import { UNINTERRUPTED } from "../../system/interrupt.ts";
import { formatDuration, oneLine } from "../../system/text.ts";
import type { Adapter, AgentAttempt } from "../adapter.ts";
import { runProcess } from "../process.ts";

/** Launches the program as for a judge, in an empty folder. Says what went wrong, if anything did. */
export async function trial(
  { launch, secrets }: Pick<Adapter, "launch" | "secrets">,
  program: string,
  timeoutMs: number,
): Promise<string | undefined> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "drover-agent-")));
  using _root = { [Symbol.dispose]: () => remove(root) };
  const attempt: AgentAttempt = {
    ...{ role: "review", access: "read", prompt: "", input: {}, schema: v.unknown(), jsonSchema: {}, program },
    ...{ worktree: join(root, "checkout"), scratch: join(root, "scratch"), logPath: join(root, "log") },
    ...{ readable: [], hidden: [], marker: "DROVER_DOCTOR", signal: UNINTERRUPTED.stop },
    limits: { timeoutMs, budgetUsd: 0 },
  };
  for (const folder of [attempt.worktree, attempt.scratch]) mkdirSync(folder);
  const launched = launch(attempt);
  const ended = await runProcess(launched, attempt, new BoundedLog(attempt.logPath), secrets);
  if ("stopped" in ended && ended.stopped) return `it opened no session within ${formatDuration(timeoutMs)}.`;
  const outcome = "failure" in ended ? ended : launched.transcript.outcome(ended);
  return "failure" in outcome ? oneLine(mask(outcome.message, secrets), 1000) : undefined;
}
