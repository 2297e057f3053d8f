import { Hosted } from "../../repo/hosted.ts";
import { openProject } from "../../repo/repo.ts";
import type { MergeMethod } from "../../forge/progress.ts";
import { describeApproval } from "../../pull/describe.ts";
import type { Approval } from "../../pull/event-schema.ts";
import { approvalIn } from "../../pull/events.ts";
import { approve, hasConfig } from "../../pull/merge/approve.ts";
import { markShown } from "../../pull/merge/shown.ts";
import { endApproval, withdrawWhenStopped } from "../../pull/merge/withdraw.ts";
import type { Choices } from "../../pull/policy.ts";
import { AgentUnreachable } from "../../pull/act/repair.ts";
import { Session } from "../../pull/session.ts";
import { type Look, look } from "../../pull/step.ts";
import { DEFAULT_WAIT_MS, watch } from "../../pull/watch.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { watchSignals } from "../../system/interrupt.ts";
import { shortSha } from "../../system/text.ts";
import { printJson } from "../command.ts";
import { Output } from "../render/output.ts";
import { narrator } from "../render/pull.ts";
import { reportLook } from "./babysit.ts";
import { showDifference } from "./difference.ts";
import { cancelMerge } from "./merge-cancel.ts";

export interface MergeFlags extends Choices {
  sha?: string;
  base?: string;
  method?: MergeMethod;
  detach?: boolean;
  cancel?: boolean;
  timeout?: number;
  dryRun?: boolean;
  json?: boolean;
}

function stillStands(number: number, { sha }: Approval): string {
  return `Your approval of ${shortSha(sha)} stands. "drover merge ${number} --cancel" withdraws it.`;
}

async function seeItMerged(session: Session, flags: MergeFlags): Promise<Look> {
  // It stops when the approval has ended, once drover's own entry is out of the queue and its last push has its status.
  const hasEnded = ({ view, decision }: Look): boolean =>
    !view.merging && !["dequeue", "publish"].includes(decision.action?.type ?? "");
  try {
    return await watch(session, Date.now() + (flags.timeout ?? DEFAULT_WAIT_MS), hasEnded);
  } catch (error) {
    if (!(error instanceof AgentUnreachable)) {
      const standing = approvalIn(session.history());
      if (standing) session.options.say(stillStands(session.number, standing));
      throw error;
    }
    endApproval(session.account.repo, session.number);
    throw new DroverError(
      `Not merged: it needs a repair, and the agent could not be reached. ${error.message}`,
      ExitCode.needsYou,
    );
  }
}

export async function merge(number: number | undefined, flags: MergeFlags): Promise<ExitCode> {
  const output = Output.for(flags);
  const project = await openProject();
  const options = { command: "merge", choices: flags, interrupt: watchSignals(), say: narrator(output) };
  if (flags.cancel) return cancelMerge(project, number, options, flags);
  const hosted = await Hosted.of(project);
  const session = await Session.open(hosted, number ?? (await hosted.pull(undefined)).number, options);
  const pull = { repo: session.account.repo, number: session.number };
  await using _stopping = flags.dryRun ? undefined : withdrawWhenStopped(options, pull, async () => session);
  const { scene, view } = await look(session, flags.dryRun);
  const finish = (state: string, message: string, code: ExitCode): ExitCode => {
    const { repo, url, sha, base } = view;
    output.line(output.paint(code === ExitCode.ok ? undefined : "yellow", `#${view.number}: ${message}`));
    if (flags.json) printJson({ repo, pr: view.number, url, sha, base, state, reason: message });
    return code;
  };
  if (!scene) return finish(view.state, `${view.reason}.`, view.state === "merged" ? ExitCode.ok : ExitCode.needsYou);

  const { sha, base, method, dryRun } = flags;
  const answer = await approve(session, scene, { sha, base, method, dryRun });
  if ("refusal" in answer) {
    const { why, difference } = answer.refusal;
    const hint = difference && showDifference(output, { ...pull, command: `merge ${view.number}` }, difference, flags);
    const standing = approvalIn(scene.history);
    if (standing) output.line(output.paint("yellow", stillStands(view.number, standing)));
    return finish("needs-you", `${why}.${hint ? ` ${hint}` : ""}`, ExitCode.needsYou);
  }
  const approved = describeApproval(answer.approval);
  if (flags.testCmd && hasConfig(scene))
    output.line(output.paint("yellow", "--test-cmd is not used here: the drover config's checks are the gate."));
  if (dryRun) return finish("open", `would approve ${approved}.`, ExitCode.ok);
  markShown(pull, { base: answer.approval.base });
  if (flags.detach) {
    const { state, reason } = (await look(session)).view;
    const next =
      state === "needs-you" ? `First it needs you: ${reason}` : "The service or the next sweep will merge it";
    return finish("waiting", `you approved ${approved}. ${next}.`, ExitCode.ok);
  }

  options.say(`You approved ${approved}`);
  const last = await seeItMerged(session, flags);
  const isOver = !last.view.merging && last.scene !== undefined;
  reportLook(
    output,
    isOver ? { ...last, view: { ...last.view, state: "needs-you", reason: "the approval has ended" } } : last,
    { ...flags, unseen: true },
  );
  if (last.view.merging) output.line(stillStands(view.number, answer.approval));
  return last.view.state === "merged" ? ExitCode.ok : ExitCode.needsYou;
}
