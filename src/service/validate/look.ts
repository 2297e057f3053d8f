// Finds out what one head needs. It changes nothing on the forge, and runs no code of a stranger's.

import type { BaseConfig } from "../../check/config/base.ts";
import { findConfig } from "../../check/config/source.ts";
import { DEFAULT_CONTEXT } from "../../config/names.ts";
import { readBaseConfig } from "../../dispatch/base-config.ts";
import type { CommitStatus, DatedStatus } from "../../forge/forge.ts";
import { once } from "../../forge/requests.ts";
import type { Commit } from "../../git/clone.ts";
import { Tree } from "../../git/tree.ts";
import type { HostedRepo } from "../../repo/hosted.ts";
import { isReportOwed } from "../../repo/report/owed.ts";
import { stackOn } from "../../repo/stack.ts";
import { grantsDigest } from "../../run/grants.ts";
import { asItStands } from "../../run/recover.ts";
import { reportedStatus } from "../../store/reports.ts";
import { unfinishedRuns } from "../../store/runs.ts";
import { statusesOf } from "../../store/statuses.ts";
import { MINUTE_MS } from "../../system/time.ts";
import { allowedBy, howToAllow } from "./allowance.ts";
import type { Head } from "./heads.ts";
import { basesJudgedFor, type Notes, notesOn, type Standing } from "./notes.ts";
import { namesOtherSubmodules, trustIn } from "./trust.ts";

/** After this, whoever posted `pending` is taken to have gone. It leaves time for a run before a queue gives up. */
const STALE_MS = 20 * MINUTE_MS;
/** Before each try, of which there are no more. */
const PAUSES_MS = [0, 0, 5 * MINUTE_MS];

/** The branch whose config is the policy: the base, or a stack's root. */
export interface Root {
  branch: string;
  commit: Commit;
  config: BaseConfig;
}

/** All that a run needs. */
export interface Due {
  commit: Commit;
  context: string;
  /** The root whose checks it has to pass, where its own will not do. */
  judge?: Root;
  /** Set for a stranger's commit. */
  allowedBy?: string;
  tries: NonNullable<Notes["tries"]>;
}

export type Finding = Pick<Notes, "ownContext"> &
  (
    | { next: "rest"; standing: Standing }
    /** Its status is to say why it is not run. */
    | { next: "ask"; standing: Standing; status: CommitStatus }
    /** The store has a result or a report that the forge lacks. */
    | { next: "post"; standing: Standing }
    | { next: "validate"; due: Due }
  );

function rest(state: Standing["state"], detail: string): Finding {
  return { next: "rest", standing: { state, detail } };
}

/** The status is posted only once. */
function held(status: CommitStatus, shown: CommitStatus | undefined): Finding {
  const standing = { state: "waiting", detail: status.description } as const;
  return shown?.description === status.description ? { next: "rest", standing } : { next: "ask", standing, status };
}

function isFinal(status: CommitStatus | undefined): boolean {
  return status?.state === "success" || status?.state === "failure";
}

export function standingOf({ state, description }: CommitStatus): Standing {
  return { state: state === "error" ? "waiting" : "done", detail: `${state}: ${description}` };
}

function fetchHead(hosted: HostedRepo, { pull, number, sha }: Head): Promise<Commit> {
  return hosted.fetchCommit(pull ? "pull" : "queue", number, sha);
}

/** Looks at the heads of one repository. It reads each base once, so it serves one round or one run. */
export class Looker {
  private readonly roots = new Map<string, Promise<Root | undefined>>();

  constructor(readonly hosted: HostedRepo) {}

  async look(head: Head): Promise<Finding> {
    const { hosted } = this;
    const { ownContext: known } = notesOn(hosted.store, head);
    const shown = known === undefined ? undefined : await hosted.forge.status(head.sha, known);
    if (shown && isFinal(shown)) return this.settled(head, shown);

    const trust = head.pull ? await trustIn(hosted, head.pull) : "vouched";
    if (trust === "replaced") return rest("waiting", "Its branch has moved on");
    const ownContext = trust === "vouched" ? await this.contextOf(await fetchHead(hosted, head)) : undefined;
    if (ownContext !== undefined) return { ...(await this.lookUnder(ownContext, head, false)), ownContext };
    const judge = await this.rootOf(head.base);
    if (!judge) return rest("waiting", `${head.base} has no config of drover's`);
    return this.lookUnder(judge.config.context, head, trust === "stranger", judge);
  }

  private async lookUnder(context: string, head: Head, isStrangers: boolean, judge?: Root): Promise<Finding> {
    const { hosted } = this;
    const { forge, store } = hosted;
    const { sha } = head;
    const judgedFor = judge ? basesJudgedFor(store, head) : [];
    // A status goes with the commit, so a pass by a laxer branch's checks would outlast a change of base.
    const isForThisBase = judgedFor.length === 0 || judgedFor.includes(head.base);
    const shown = await forge.status(sha, context);
    if (shown && isFinal(shown) && isForThisBase) return this.settled(head, shown);
    if (judgedFor.includes(head.base) && shown?.description === howToAllow(sha))
      return rest("waiting", "It is also proposed to another base, and has to be allowed there");
    if (this.isRunningHere(sha)) return rest("validating", "In another run on this machine");
    const owed = statusesOf(hosted, sha).find((one) => one.context === context && one.posted_to !== hosted.id);
    if (owed && isFinal(owed) && isForThisBase) return { next: "post", standing: standingOf(owed) };
    // With a status owed, the `pending` is this machine's own.
    if (!owed && isAtWork(shown, sha)) return rest("validating", "On another machine");

    const allower = isStrangers ? await allowedBy(forge, head.number, sha) : undefined;
    if (isStrangers && !allower) return held({ context, state: "pending", description: howToAllow(sha) }, shown);
    const commit = await fetchHead(hosted, head);
    if (isStrangers && judge && (await namesOtherSubmodules(hosted, commit, judge.commit))) {
      const description = `Not run, as its .gitmodules is not the base's. Someone with write access has to push it`;
      return held({ context, state: "error", description }, shown);
    }

    const grants = grantsDigest(hosted);
    const { tries: earlier } = notesOn(store, head);
    const tries = earlier?.grants === grants ? earlier : { count: 0, at: 0, grants };
    const pause = PAUSES_MS[tries.count];
    const why = shown?.description ?? "The checks could not run";
    if (pause === undefined) return rest("stuck", `No verdict in ${tries.count} tries: ${why}`);
    if (Date.now() < tries.at + pause) return rest("waiting", `To be tried again: ${why}`);
    return { next: "validate", due: { commit, context, judge, allowedBy: allower, tries } };
  }

  /** A pull request that was opened after its verdict, or was pushed back to it, has yet to get that report. */
  private async settled({ pull, sha }: Head, shown: CommitStatus): Promise<Finding> {
    const { hosted } = this;
    const { forge, store } = hosted;
    const own = reportedStatus(store, statusesOf(hosted, sha));
    const isOwed =
      pull &&
      own?.state === shown.state &&
      isReportOwed(hosted, pull, await forge.discussion(pull.number), await forge.viewer());
    return { next: isOwed ? "post" : "rest", standing: standingOf(shown) };
  }

  /** The context that validating it would post under; nothing if it has no config. */
  private async contextOf(commit: Commit): Promise<string | undefined> {
    if (!(await findConfig(new Tree(this.hosted.clone.git, commit.tree)))) return undefined;
    // The run then says what is wrong with the config.
    return (await readBaseConfig(this.hosted, commit).catch(() => undefined))?.context ?? DEFAULT_CONTEXT;
  }

  private rootOf(base: string): Promise<Root | undefined> {
    return once(this.roots, base, async () => {
      const { root: branch } = await stackOn(this.hosted, base);
      const commit = await this.hosted.fetchBranch(branch);
      const config = await readBaseConfig(this.hosted, commit);
      return config && { branch, commit, config };
    });
  }

  private isRunningHere(sha: string): boolean {
    const { store } = this.hosted;
    return unfinishedRuns(store).some(
      (run) => run.sha === sha && ["check", "trial"].includes(run.kind) && asItStands(store, run).result === null,
    );
  }
}

function isAtWork(shown: DatedStatus | undefined, sha: string): boolean {
  return shown?.state === "pending" && shown.description !== howToAllow(sha) && Date.now() - shown.at < STALE_MS;
}
