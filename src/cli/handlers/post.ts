import { openProject } from "../../repo/repo.ts";
import { Publisher } from "../../repo/publish.ts";
import { recoverDeadRuns } from "../../run/recover.ts";
import { resolveCommit } from "../../git/clone.ts";
import { statusesOf } from "../../store/statuses.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { shortSha } from "../../system/text.ts";
import { printJson } from "../command.ts";
import { describeDelivery } from "../render/check-summary.ts";
import { Output } from "../render/output.ts";

export interface PostFlags {
  wait: number;
  dryRun?: boolean;
  json?: boolean;
}

export async function post(revision: string, flags: PostFlags): Promise<ExitCode> {
  const project = await openProject();
  const { sha } = await resolveCommit(project.clone, revision);
  if (!flags.dryRun) await recoverDeadRuns();
  const statuses = statusesOf(project.scope, sha).map(({ context, state, description }) => ({
    context,
    state,
    description,
  }));
  if (statuses.length === 0) {
    throw new DroverError(
      `${shortSha(sha)} has no result to post. Run "drover check ${shortSha(sha)}".`,
      ExitCode.failed,
    );
  }
  const output = Output.for(flags);
  for (const { context, state, description } of statuses)
    output.line(output.paint(undefined, `${context}: ${state} · ${description}`));
  if (flags.dryRun) {
    const { base } = project.remotes;
    output.line(base?.address ? `Would post to ${base.identity}.` : "Would post nothing.");
    if (flags.json) printJson({ sha, statuses, posted: false, dryRun: true });
    return ExitCode.ok;
  }

  const publisher = new Publisher(project);
  let delivery = await publisher.publish(sha, true);
  if (!delivery.posted && delivery.failure === "unknown-commit" && flags.wait > 0) {
    output.line(`Waiting up to ${flags.wait}s for the commit to be pushed...`);
    delivery = await publisher.publishWhenPossible(sha, {
      waitMs: flags.wait * 1000,
      retryOn: ["unknown-commit"],
      again: true,
    });
  }
  output.line(output.paint(undefined, describeDelivery(delivery, sha)));
  if (flags.json) printJson({ sha, statuses, posted: delivery.posted });
  if (delivery.posted) return ExitCode.ok;
  return delivery.failure === "unknown-commit" ? ExitCode.failed : ExitCode.couldNotRun;
}
