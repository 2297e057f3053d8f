// Validates a head that is due, and posts the result.

import { findConfig } from "../../check/config/source.ts";
import { hasSameConfig } from "../../dispatch/base-config.ts";
import { keepEvidence } from "../../dispatch/evidence.ts";
import { type CheckDisplay, validateUnattended } from "../../dispatch/unattended.ts";
import { statusOf, type Validation } from "../../dispatch/validate.ts";
import type { CommitStatus } from "../../forge/forge.ts";
import type { Commit } from "../../git/clone.ts";
import { Tree } from "../../git/tree.ts";
import type { HostedRepo } from "../../repo/hosted.ts";
import { type Delivery, NOT_SENT } from "../../repo/publish.ts";
import { logDirOf } from "../../run/logs.ts";
import { Run } from "../../run/run.ts";
import { updateReport } from "../../store/reports.ts";
import { DroverError } from "../../system/errors.ts";
import type { Interrupt } from "../../system/interrupt.ts";
import type { Head } from "./heads.ts";
import type { Due, Root } from "./look.ts";

const NO_GRANTS = "The checks need something that a stranger's commit never gets. Push it to a branch if you trust it.";

export interface Given {
  status: CommitStatus;
  delivery: Delivery;
  /** Where to read more of a result that is no pass. */
  more?: string;
}

interface How {
  interrupt: Interrupt;
  background: boolean;
  keepGoing: boolean;
  sends: "preferred";
  display: CheckDisplay;
}

function givenBy({ runId, result, delivery }: Validation): Given {
  const more = result.state === "success" ? undefined : (result.problem ?? `Its logs are in ${logDirOf(runId)}`);
  return { status: statusOf(result), delivery, more };
}

/**
 * A branch cannot lower its own bar, so the root's checks decide. A config that it has changed has to pass as well, or
 * it could break the root unnoticed. Those runs are trials, and an outer one carries the status.
 */
async function judgeByRoot(hosted: HostedRepo, due: Due, root: Root, how: How): Promise<Given> {
  const { commit, context } = due;
  const { publisher } = hosted;
  const isStrangers = due.allowedBy !== undefined;
  const isChanged = !(await hasSameConfig(hosted, root.config, root.commit, commit));
  const hasOwn = isChanged && (await findConfig(new Tree(hosted.clone.git, commit.tree)));

  using run = await Run.start("trial", hosted, commit.sha);
  if (root.config.report) updateReport(hosted.store, run.id, {});
  const checksOf = (from: Commit, onRun?: () => void): Promise<Validation> =>
    validateUnattended(hosted, commit, {
      ...how,
      base: root.commit,
      config: { from },
      onRun,
      ...(isStrangers ? { isStrangers } : { isVouchedFor: true }),
    });
  const roots = await checksOf(root.commit, () => run.showPending(publisher, context, "Validating..."));
  const own = hasOwn && roots.result.state === "success" ? await checksOf(commit) : undefined;
  const deciding = own && own.result.state !== "success" ? own : roots;
  const given = givenBy(deciding);
  const whose = deciding === own ? "its own config" : `the config of ${root.branch}`;
  const status = {
    ...given.status,
    context,
    description: given.status.description + (isChanged ? `, by ${whose}` : ""),
  };
  if (root.config.report) await keepEvidence(hosted, run.id, deciding.result, deciding.runId);
  run.finish({ ...deciding.result, checks: [] }, status);
  // The usual remedy, a grant, would change nothing.
  const more = isStrangers && deciding.result.control?.cause === "sandbox" ? NO_GRANTS : given.more;
  return { status, more, delivery: await run.deliver(publisher) };
}

export function requirePosted(delivery: Delivery): void {
  if (!delivery.posted && delivery !== NOT_SENT)
    throw new DroverError(`Its status was not posted. ${delivery.message}`);
}

export async function giveStatus(
  hosted: HostedRepo,
  head: Head,
  due: Due,
  { interrupt, say }: { interrupt: Interrupt; say(line: string): void },
): Promise<Given> {
  const display: CheckDisplay = { emit: (event) => void (event.type === "notice" && say(event.text)), end() {} };
  // All that is behind it in the queue waits for a queue's commit.
  const how: How = { interrupt, display, background: head.pull !== undefined, keepGoing: true, sends: "preferred" };
  if (due.judge) return judgeByRoot(hosted, due, due.judge, how);
  const [base, { publisher }] = [await hosted.fetchBranch(head.base), hosted];
  return givenBy(await validateUnattended(hosted, due.commit, { ...how, base, publisher, isVouchedFor: true }));
}
