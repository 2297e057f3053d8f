import { Hosted } from "../../repo/hosted.ts";
import { openProject } from "../../repo/repo.ts";
import { isClear } from "../../pull/decision.ts";
import { isStopped, originOf } from "../../pull/events.ts";
import { itemsOf } from "../../status/pull-inbox.ts";
import { markNamed } from "../../pull/merge/shown.ts";
import type { Choices } from "../../pull/policy.ts";
import { Session } from "../../pull/session.ts";
import { type Look, look } from "../../pull/step.ts";
import { DEFAULT_WAIT_MS, watch } from "../../pull/watch.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { watchSignals } from "../../system/interrupt.ts";
import { shortSha } from "../../system/text.ts";
import { allTasks, pullOf } from "../../task/task.ts";
import { printJson } from "../command.ts";
import { Output } from "../render/output.ts";
import { narrator, printItem, STATE_STYLES } from "../render/pull.ts";

export interface BabysitFlags extends Choices {
  once?: boolean;
  timeout?: number;
  autoApprove?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

const APPROVED = {
  state: "waiting",
  reason: 'you have approved it, so "drover merge" or the service takes it from here',
} as const;

/** An approval may stand from an earlier command, but babysit itself never merges or marks ready. */
function mergesNext({ decision }: Look): boolean {
  return decision.action?.type === "merge" || decision.action?.type === "mark-ready";
}

/** With `unseen`, naming the head does not count as showing it: the user has had no chance to look at a new one. */
export function reportLook(
  output: Output,
  { view, decision, scene }: Look,
  flags: { json?: boolean; dryRun?: boolean; unseen?: boolean },
): void {
  const { repo, number, url, sha, base, state, reason } = view;
  const items = itemsOf(view);
  // A task knows which commits are its own, and its commands show those.
  const isTasks = allTasks().some((task) => task.repo === repo && pullOf(task) === number);
  const history = scene?.history ?? [];
  const isOwnWork = (shown: string): boolean => originOf(history, sha) === originOf(history, shown);
  if (!flags.dryRun && !flags.unseen && !isTasks) markNamed(view, { sha, base }, isOwnWork);
  const headline =
    flags.dryRun && decision.action
      ? `would ${reason}`
      : items.length > 0 && state === "needs-you"
        ? "it needs you"
        : reason;
  output.line(
    output.paint(
      STATE_STYLES[state],
      `#${number} at ${shortSha(sha)}${state === "merged" ? "" : `, into ${base}`}: ${state === "left-alone" ? `left alone, because ${reason}` : headline}.`,
    ),
  );
  for (const item of items) printItem(output, item);
  if (flags.json)
    printJson({ repo, pr: number, url, sha, base, state, reason, action: decision.action?.type, needs: items });
}

export async function babysit(number: number | undefined, flags: BabysitFlags): Promise<ExitCode> {
  if (flags.autoApprove)
    throw new DroverError('babysit never approves what it has repaired. Use "drover review --auto-approve" for that.');
  const output = Output.for(flags);
  const hosted = await Hosted.of(await openProject());
  const options = { command: "babysit", choices: flags, interrupt: watchSignals(), say: narrator(output) };
  const session = await Session.open(hosted, number ?? (await hosted.pull(undefined)).number, options);
  if (flags.provider) await session.agent();
  if (!flags.dryRun && isStopped(session.history())) session.record({ type: "resumed" });

  const deadline = flags.once ? 0 : Date.now() + (flags.timeout ?? DEFAULT_WAIT_MS);
  const last = flags.dryRun ? await look(session, true) : await watch(session, deadline, mergesNext);
  reportLook(output, mergesNext(last) ? { ...last, view: { ...last.view, ...APPROVED } } : last, flags);
  const { state } = last.decision;
  return flags.dryRun || isClear(state) || state === "merged" ? ExitCode.ok : ExitCode.needsYou;
}
