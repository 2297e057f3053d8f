// Gives a status to every open pull request and merge queue commit of the repositories in `[service] validate`.

import type { Settings } from "../../config/settings.ts";
import { leaseFrom } from "../../dispatch/placing.ts";
import { connect } from "../../forge/connect.ts";
import { identityOf, type RepoAddress } from "../../forge/forge.ts";
import { once } from "../../forge/requests.ts";
import { keyOf, nameOf } from "../../pull/stored.ts";
import { HostedRepo } from "../../repo/hosted.ts";
import { PullBusyError } from "../../repo/lock.ts";
import { recoverDeadRuns } from "../../run/recover.ts";
import type { Store } from "../../store/store.ts";
import { messageOf, unreachableCase } from "../../system/errors.ts";
import { requireRoom } from "../../system/files.ts";
import type { Interrupt } from "../../system/interrupt.ts";
import { shortSha } from "../../system/text.ts";
import { WorkQueue } from "../../system/work-queue.ts";
import { safeText } from "../log.ts";
import type { HeadStanding } from "../presence.ts";
import { memosFor, noteRateLimit, pausedUntil, requireUnpaused } from "../sweep/listing.ts";
import { giveStatus, requirePosted } from "./give-status.ts";
import { addressNamed, type Head, isCurrent, listHeads } from "./heads.ts";
import { type Due, Looker, standingOf } from "./look.ts";
import { keyOfHead, note, noteJudged, noteRest, restingAs, type Standing } from "./notes.ts";

const LOOKS_AT_ONCE = 4;
const GIVE_WAY_MS = 1000;
const HEAD_START_MS = 30_000;
const ELSEWHERE = "Another machine is validating it";

export interface ValidatorOptions {
  store: Store;
  interrupt: Interrupt;
  say(line: string): void;
  /** Whether the sweep is at work on this pull request, and so may be about to validate it. */
  isTended(key: string): boolean;
  onHeads?(heads: HeadStanding[]): void;
}

export interface Round {
  settings: Settings;
  jobs: number;
  dryRun: boolean;
  wants(address: RepoAddress): boolean;
}

export interface Listed {
  /** Whether any repository could be listed. */
  answered: boolean;
  problems: string[];
}

interface Entry {
  head: Head;
  /** Its repository, as the settings have it. */
  written: string;
  standing?: Standing;
  /** Fires when the forge no longer lists it. */
  gone: AbortController;
}

function nameOfHead({ address, number, pull }: Head): string {
  return `${nameOf({ address, number })}${pull ? "" : " in the queue"}`;
}

/** Looks and runs have a queue each, so that an hour's run holds back no stranger's notice. */
export class Validator {
  private readonly entries = new Map<string, Entry>();
  private readonly looks: WorkQueue;
  private readonly runs: WorkQueue;

  constructor(
    private readonly options: ValidatorOptions,
    private round: Round,
  ) {
    this.looks = new WorkQueue(options.interrupt.stop);
    this.looks.limit = LOOKS_AT_ONCE;
    this.runs = new WorkQueue(options.interrupt.stop);
  }

  get heads(): HeadStanding[] {
    return [...this.entries.values()].flatMap(({ head, standing }) => {
      const { address, number: pr, sha, pull } = head;
      return standing
        ? { name: nameOfHead(head), repo: identityOf(address), pr, sha, inQueue: !pull, ...standing }
        : [];
    });
  }

  /** Lists and starts the work, without waiting for it. */
  async start(round: Round): Promise<Listed> {
    this.round = round;
    this.runs.limit = round.jobs;
    const names = [...new Set(round.settings.service?.validate)];
    this.drop(({ written }) => !names.includes(written));
    const problems = (await Promise.all(names.map((written) => this.list(written)))).flat();

    if (!round.dryRun) await recoverDeadRuns(this.options.store);
    await this.startLooks();
    return { answered: problems.length < names.length, problems };
  }

  async finish(): Promise<void> {
    await this.looks.idle();
    await this.runs.idle();
  }

  private async startLooks(): Promise<void> {
    const lookers = new Map<string, Promise<Looker>>();
    const queueLook = ([key, entry]: [string, Entry]): void => {
      const { address, pull } = entry.head;
      const look = async (): Promise<void> => {
        const looker = await once(lookers, identityOf(address), () => this.open(address));
        if (await this.look(entry, looker)) this.queueRun(key, entry);
      };
      this.looks.add(key, () => this.attempt(entry, look).then(() => false), !pull);
    };
    const due = [...this.entries].filter(([key, entry]) => {
      if (this.looks.has(key) || this.runs.has(key)) return false;
      const resting = restingAs(this.options.store, this.round.settings, entry.head);
      entry.standing = resting ?? entry.standing;
      return !resting;
    });
    this.options.onHeads?.(this.heads);
    const queued = due.filter(([, { head }]) => !head.pull);
    queued.forEach(queueLook);
    // Or a pull request could take the last free job while a queue's commit is still being looked at.
    const deadline = Date.now() + HEAD_START_MS;
    while (queued.some(([key]) => this.looks.has(key)) && Date.now() < deadline) await Bun.sleep(20);
    due.filter(([, { head }]) => head.pull).forEach(queueLook);
  }

  /** Returns what went wrong. The repository's heads then stay as they were. */
  private async list(written: string): Promise<string[]> {
    const { store } = this.options;
    const { settings, dryRun, wants } = this.round;
    let address: RepoAddress | undefined;
    try {
      address = addressNamed(written, settings);
      if (!wants(address)) return [];
      requireUnpaused(store, address.host);
      const heads = await listHeads(await connect(address, memosFor(store, dryRun)));
      const listed = new Map(heads.map((head) => [keyOfHead(head), head]));
      this.drop((entry, key) => entry.written === written && !listed.has(key));
      for (const [key, head] of listed)
        this.entries.set(
          key,
          Object.assign(this.entries.get(key) ?? { written, gone: new AbortController() }, { head }),
        );
      return [];
    } catch (error) {
      if (address && !dryRun) noteRateLimit(store, address.host, error);
      return [`Cannot validate ${written}: ${messageOf(error)}`];
    }
  }

  private drop(isGone: (entry: Entry, key: string) => boolean): void {
    for (const [key, entry] of this.entries) {
      if (!isGone(entry, key)) continue;
      entry.gone.abort();
      this.entries.delete(key);
    }
  }

  private async open(address: RepoAddress): Promise<Looker> {
    const [{ store }, { settings, dryRun }] = [this.options, this.round];
    return new Looker(await HostedRepo.open(store, address, settings, undefined, memosFor(store, dryRun)));
  }

  /** What goes wrong with one head is that head's alone. */
  private async attempt(entry: Entry, work: () => Promise<void>): Promise<void> {
    const { store, interrupt } = this.options;
    const { host } = entry.head.address;
    try {
      if (!entry.gone.signal.aborted && !pausedUntil(store, host)) await work();
    } catch (error) {
      if (interrupt.stop.aborted) return;
      if (error instanceof PullBusyError) return this.show(entry, { state: "waiting", detail: ELSEWHERE });
      const standing = { state: "failed", detail: safeText(messageOf(error)) } as const;
      try {
        noteRateLimit(store, host, error);
        this.rest(entry, entry.head, standing);
      } catch {
        // The store itself is at fault, which the next pass reports.
        this.show(entry, standing);
      }
    }
  }

  /** Does whatever takes no run. Returns the run, if one is due. */
  private async look(entry: Entry, looker: Looker): Promise<Due | undefined> {
    const { head } = entry;
    const { store, forge, publisher } = looker.hosted;
    const finding = await looker.look(head);
    const { dryRun } = this.round;
    if (!dryRun && finding.ownContext) note(store, head, { ownContext: finding.ownContext });
    switch (finding.next) {
      case "validate":
        return finding.due;
      case "ask":
        if (!dryRun) await forge.postStatus(head.sha, finding.status);
        break;
      case "post":
        if (!dryRun) requirePosted(await publisher.publish(head.sha));
        break;
      case "rest":
        break;
      default:
        unreachableCase(finding);
    }
    this.rest(entry, head, finding.standing, finding.next === "rest" && finding.standing.state === "done");
    return undefined;
  }

  private queueRun(key: string, entry: Entry): void {
    if (this.round.dryRun) return void this.show(entry, { state: "due", detail: "Would be validated" }, true);
    this.show(entry, { state: "due", detail: "Waits for a free job" }, true);
    const work = async (): Promise<boolean> => {
      const { address, number } = entry.head;
      if (this.options.isTended(keyOf({ repo: identityOf(address), number }))) {
        await Bun.sleep(GIVE_WAY_MS);
        return true;
      }
      await this.attempt(entry, () => this.run(entry));
      return false;
    };
    this.runs.add(key, work, !entry.head.pull);
  }

  /** Who may write, what is allowed and what has a status are all asked again, as the turn may have been long in coming. */
  private async run(entry: Entry): Promise<void> {
    const { store, interrupt, say } = this.options;
    const { head } = entry;
    const looker = await this.open(head.address);
    if (!(await isCurrent(looker.hosted.forge, head)))
      return this.show(entry, { state: "waiting", detail: "It has been replaced" }, true);
    // Of the commit, so that the pull request's own author can go on with it meanwhile.
    await using lease = await leaseFrom(looker.hosted, { subject: head.sha, command: "service", say });
    const due = await this.look(entry, looker);
    if (!due) return;
    requireRoom();
    const { tries, allowedBy, judge } = due;
    const stop = AbortSignal.any([interrupt.stop, entry.gone.signal, ...(lease ? [lease.lost] : [])]);
    this.show(entry, { state: "validating", detail: allowedBy ? `Validating, as ${allowedBy} allowed` : "Validating" });
    // Counted beforehand, so that a commit which kills drover is not tried for ever.
    note(store, head, { tries: { ...tries, count: tries.count + 1, at: Date.now() } });
    const how = { interrupt: { ...interrupt, stop }, say: (line: string) => say(`${nameOfHead(head)}: ${line}`) };
    const { status, delivery, more } = await giveStatus(looker.hosted, head, due, how).catch((error) => {
      note(store, head, { tries });
      throw error;
    });
    if (stop.aborted) note(store, head, { tries });
    if (status.state !== "error") note(store, head, { tries: undefined });
    if (status.state !== "error" && judge) noteJudged(store, head);
    requirePosted(delivery);
    this.rest(entry, head, standingOf(status));
    if (more && !stop.aborted) how.say(more);
  }

  /** `head` is the listing that was acted on; a later one may have come since. */
  private rest(entry: Entry, head: Head, standing: Standing, quietly: boolean = false): void {
    if (!this.round.dryRun) noteRest(this.options.store, this.round.settings, head, standing);
    this.show(entry, standing, quietly);
  }

  private show(entry: Entry, standing: Standing, quietly: boolean = false): void {
    if (Bun.deepEquals(entry.standing, standing)) return;
    entry.standing = standing;
    const { say, onHeads } = this.options;
    if (!quietly && !this.round.dryRun)
      say(`${nameOfHead(entry.head)}: ${shortSha(entry.head.sha)}: ${standing.detail}`);
    onHeads?.(this.heads);
  }
}
