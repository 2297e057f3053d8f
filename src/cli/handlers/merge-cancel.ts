import { remoteNames } from "../../repo/branch.ts";
import { Hosted } from "../../repo/hosted.ts";
import type { Project } from "../../repo/repo.ts";
import { approvedPulls, endApproval, finishWithdrawal } from "../../pull/merge/withdraw.ts";
import { Session, type SessionOptions } from "../../pull/session.ts";
import { findView } from "../../pull/view.ts";
import { DroverError, ExitCode, messageOf } from "../../system/errors.ts";
import { printJson } from "../command.ts";
import { Output } from "../render/output.ts";

/** The current branch's pull requests. The store is asked first, so that an approval is found with no forge. */
async function ofCurrentBranch(project: Project): Promise<number[]> {
  const branches = (await remoteNames(project)).map(({ branch }) => branch);
  const approved = approvedPulls(project.scope.repo);
  const own = approved.filter(({ branch = "" }) => branches.includes(branch)).map(({ number }) => number);
  if (own.length > 0) return own;
  try {
    return [(await (await Hosted.of(project)).pull(undefined)).number];
  } catch (error) {
    const standing = approved.map(({ number }) => ` Your approval of #${number} stands.`).join("");
    throw new DroverError(`Nothing was withdrawn. ${messageOf(error)}${standing}`);
  }
}

export async function cancelMerge(
  project: Project,
  named: number | undefined,
  options: SessionOptions,
  flags: { dryRun?: boolean; json?: boolean },
): Promise<ExitCode> {
  const output = Output.for(flags);
  const { repo } = project.scope;
  const numbers = named === undefined ? await ofCurrentBranch(project) : [named];
  const stood = numbers.filter((number) => !flags.dryRun && endApproval(repo, number));
  const reports = [];
  for (const pr of numbers) {
    const open = async (): Promise<Session> => Session.open(await Hosted.of(project), pr, options);
    const { state, message } = flags.dryRun
      ? { state: "open", message: "would withdraw the approval." }
      : await finishWithdrawal(stood.includes(pr), open);
    if (state === "unknown") throw new DroverError(`#${pr}: ${message}`);
    output.line(output.paint(state === "open" ? undefined : "yellow", `#${pr}: ${message}`));
    const { url, sha, base } = findView(repo, pr) ?? {};
    reports.push({ repo, pr, url, sha, base, state, reason: message });
  }
  if (flags.json) printJson(reports[0]);
  return reports.every(({ state }) => state === "open") ? ExitCode.ok : ExitCode.needsYou;
}
