import { Hosted } from "../../check/hosted.ts";
import { openProject } from "../../check/project.ts";
import type { MergeMethod } from "../../forge/progress.ts";
import { approvalIn } from "../../shepherd/events.ts";
import { approve, differenceFromSeen, withdraw } from "../../shepherd/landing/approve.ts";
import { markShown } from "../../shepherd/landing/shown.ts";
import type { Choices } from "../../shepherd/policy.ts";
import { AgentUnreachable } from "../../shepherd/repair/repair.ts";
import { Session } from "../../shepherd/session.ts";
import { type Look, look } from "../../shepherd/step.ts";
import { DEFAULT_WAIT_MS, watch } from "../../shepherd/watch.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { watchSignals } from "../../system/interrupt.ts";
import { shortSha } from "../../system/text.ts";
import { printJson } from "../command.ts";
import { Output } from "../render/output.ts";
import { narrator, printDiff } from "../render/pull.ts";
import { reportLook } from "./babysit.ts";

export interface MergeFlags extends Choices {
  sha?: string;
  method?: MergeMethod;
  detach?: boolean;
  cancel?: boolean;
  timeout?: number;
  dryRun?: boolean;
  json?: boolean;
}

async function seeItMerged(session: Session, flags: MergeFlags): Promise<Look> {
  // It stops when the approval has ended, once drover's own entry is out of the queue and its last push has its status.
  const hasEnded = ({ view, decision }: Look): boolean =>
    !view.merging && !["dequeue", "publish"].includes(decision.action?.type ?? "");
  try {
    return await watch(session, Date.now() + (flags.timeout ?? DEFAULT_WAIT_MS), hasEnded);
  } catch (error) {
    const { interrupt, say } = session.options;
    const cancel = `"drover merge ${session.number} --cancel"`;
    if (interrupt.stop.aborted) {
      // Someone who stops a merge does not expect the service, or the queue, to finish it.
      await withdraw(session).then(
        (merged) => say(merged ? "It has merged already" : "The approval is withdrawn"),
        () => say(`The approval is withdrawn, but it may still be in the queue. ${cancel} takes it out`),
      );
    } else if (!(error instanceof AgentUnreachable) && approvalIn(session.history())) {
      say(`Your approval of this commit stands. ${cancel} withdraws it`);
    }
    if (!(error instanceof AgentUnreachable)) throw error;
    session.record({ type: "unapproved" });
    throw new DroverError(
      `Not merged: it needs a repair, and the agent could not be reached. ${error.message}`,
      ExitCode.needsYou,
    );
  }
}

export async function merge(number: number | undefined, flags: MergeFlags): Promise<ExitCode> {
  const output = Output.for(flags);
  const hosted = await Hosted.of(await openProject());
  const options = { command: "merge", choices: flags, interrupt: watchSignals(), say: narrator(output) };
  const session = await Session.open(hosted, number ?? (await hosted.pull(undefined)).number, options);
  // Before the look, which needs the forge and may fail.
  if (flags.cancel && !flags.dryRun) await withdraw(session);
  const first = await look(session, flags.dryRun);
  const { scene, view } = first;
  const finish = (state: string, message: string, code: ExitCode): ExitCode => {
    output.line(output.paint(code === ExitCode.ok ? undefined : "yellow", `#${view.number}: ${message}`));
    if (flags.json)
      printJson({ repo: view.repo, pr: view.number, url: view.url, sha: view.sha, state, reason: message });
    return code;
  };
  if (!scene)
    return finish(
      view.state,
      `${view.reason}.`,
      view.state === "merged" && !flags.cancel ? ExitCode.ok : ExitCode.needsYou,
    );
  if (flags.cancel)
    return finish("open", flags.dryRun ? "would withdraw the approval." : "no approval stands.", ExitCode.ok);

  const difference = await differenceFromSeen(session, scene, flags.sha);
  if (difference) {
    printDiff(output, difference.diff);
    if (!flags.dryRun) markShown(view, view.sha);
    return finish(
      "needs-you",
      `${difference.explanation}. To approve the head: drover merge ${view.number} --sha ${shortSha(view.sha)}`,
      ExitCode.needsYou,
    );
  }
  if (flags.dryRun)
    return finish(
      "open",
      `would approve ${shortSha(view.sha)}, and merge it into ${scene.seen.pull.base.branch}.`,
      ExitCode.ok,
    );
  approve(session, scene, flags.method);
  if (flags.detach) {
    await look(session);
    return finish(
      "waiting",
      `${shortSha(view.sha)} is approved. The service or the next sweep will merge it.`,
      ExitCode.ok,
    );
  }

  const last = await seeItMerged(session, flags);
  const isOver = !last.view.merging && last.scene !== undefined;
  reportLook(
    output,
    isOver ? { ...last, view: { ...last.view, state: "needs-you", reason: "the approval has ended" } } : last,
    { ...flags, unseen: true },
  );
  if (last.view.merging)
    output.line(`Your approval of this commit stands. "drover merge ${view.number} --cancel" withdraws it.`);
  return last.view.state === "merged" ? ExitCode.ok : ExitCode.needsYou;
}
