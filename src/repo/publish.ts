import { connectForStatuses } from "../forge/connect.ts";
import { type Forge, ForgeError, type ForgeFailure } from "../forge/forge.ts";
import { reportedStatus, reportOf } from "../store/reports.ts";
import { markFailed, markPosted, owedStatuses, type StatusRow, statusesOf } from "../store/statuses.ts";
import { lockPath, waitForLock } from "../system/lock.ts";
import { shortSha } from "../system/text.ts";
import type { Backoff } from "../system/time.ts";
import { pauseAfter } from "../system/time.ts";
import type { Repo } from "./repo.ts";
import type { Reported, Reporter } from "./report/reporter.ts";

export type Delivery =
  | { posted: true; to: string; report?: Reported }
  | { posted: false; failure: ForgeFailure | "no-forge" | "not-sent"; message: string };

export const NOT_SENT: Delivery = { posted: false, failure: "not-sent", message: "" };

/** The forge answered, and did not take it. Being offline, not pushed yet or only a reader is no refusal. */
export function wasRefused(delivery: Delivery): boolean {
  return !delivery.posted && (delivery.failure === "refused" || delivery.failure === "unavailable");
}

type Poster = Pick<Forge, "postStatus">;

const RETRY: Backoff = { firstMs: 250, longestMs: 5000, factor: 1.5 };
const MOST_OWED = 20;
/** A push to an address, not to a remote, leaves no sign here that it has ended. */
const PUSH_ENDS_MS = 15_000;

/** The first result that is good enough, or the last that there was time for. */
async function retrying<T>(attempt: () => Promise<T>, isEnough: (result: T) => boolean, waitMs: number): Promise<T> {
  const deadline = Date.now() + waitMs;
  for (let pauses = 0; ; pauses++) {
    const pause = pauseAfter(RETRY, pauses);
    const result = await attempt();
    if (isEnough(result) || Date.now() + pause > deadline) return result;
    await Bun.sleep(pause);
  }
}

/** Sends the statuses that the store holds to the project's forge. */
export class Publisher {
  private forge: Poster | Promise<Poster> | undefined;
  private reporter: Reporter | undefined;

  constructor(
    private readonly repo: Repo,
    private readonly connected?: Forge,
  ) {
    this.forge = connected;
  }

  /** Finds the login and loads the forge's code while the caller waits for something else. */
  connectAhead(): void {
    const address = this.repo.remotes.base?.address;
    if (!address || this.forge) return;
    this.forge = connectForStatuses(address);
    this.forge.catch(() => {});
  }

  /** Posts the commit's statuses that the forge does not have yet; with `again`, all of them. Then it reports. */
  async publish(sha: string, again: boolean = false): Promise<Delivery> {
    const { repo } = this;
    const { base } = repo.remotes;
    if (!base?.address) return { posted: false, failure: "no-forge", message: whyNoForge(this.repo) };
    // Read and post under one lock, so that an older status can never land after a newer one.
    using _lock = await waitForLock(lockPath(`status-${sha.slice(0, 2)}`));
    const statuses = statusesOf(repo, sha);
    for (const status of statuses) {
      if (status.posted_to === base.identity && !again) continue;
      try {
        this.forge ??= connectForStatuses(base.address);
        await (await this.forge).postStatus(sha, { ...status, url: reportOf(repo.store, status.run)?.url });
        markPosted(this.repo.store, status, base.identity);
      } catch (error) {
        if (!(error instanceof ForgeError)) throw error;
        markFailed(this.repo.store, status, error.failure);
        return { posted: false, failure: error.failure, message: error.message };
      }
    }
    const reporting = reportedStatus(repo.store, statuses);
    if (!reporting) return { posted: true, to: base.identity };
    this.reporter ??= new (await import("./report/reporter.ts")).Reporter(repo, base.address, this.connected);
    return { posted: true, to: base.identity, report: await this.reporter.report(reporting) };
  }

  /** Tries until the forge has the commit, or until `retryOn` no longer holds, for at most `waitMs`. */
  async publishWhenPossible(
    sha: string,
    options: { waitMs: number; retryOn: string[]; again?: boolean },
  ): Promise<Delivery> {
    const delivery = await retrying(
      () => this.publish(sha, options.again),
      (tried) => tried.posted || !options.retryOn.includes(tried.failure),
      options.waitMs,
    );
    const foundNoPull = delivery.posted && delivery.report && !delivery.report.url && !delivery.report.trouble;
    if (!foundNoPull || !options.retryOn.includes("unknown-commit")) return delivery;
    // The forge has a commit a moment before the push moves the branch, and only then is it a pull request's head.
    const pushed = (): Promise<string> => this.repo.clone.git.run(["for-each-ref", "--points-at", sha, "refs/remotes"]);
    await retrying(pushed, Boolean, PUSH_ENDS_MS);
    return this.publish(sha);
  }

  /** Sends what earlier runs could not, and returns those commits. `warn` is told of a report that failed. */
  async catchUp(except: string[], warn: (text: string) => void): Promise<string[]> {
    const sent = new Set<string>();
    for (const status of await this.worthTrying(except)) {
      const delivery = await this.publish(status.sha);
      warnOfReport(delivery, warn);
      if (delivery.posted) sent.add(status.sha);
      else if (delivery.failure !== "unknown-commit") break;
    }
    return [...sent];
  }

  /** A commit that the forge did not have is offered again only once a remote branch is known to hold it. */
  private async worthTrying(except: string[]): Promise<StatusRow[]> {
    const { clone } = this.repo;
    const owed = owedStatuses(this.repo, MOST_OWED).filter(({ sha }) => !except.includes(sha));
    const missing = owed.filter(({ failure }) => failure === "unknown-commit").map(({ sha }) => sha);
    if (missing.length === 0) return owed;
    const list = (...args: string[]): Promise<string> => clone.git.run(["rev-list", "--ignore-missing", ...args]);
    const [present, unpushed] = await Promise.all([
      list("--no-walk", ...missing),
      list(...missing, "--not", "--remotes"),
    ]);
    return owed.filter(({ sha }) => !missing.includes(sha) || (present.includes(sha) && !unpushed.includes(sha)));
  }
}

function whyNoForge({ remotes: { base } }: Repo): string {
  if (!base) return "This repository has no remote.";
  return `The remote "${base.name}" is not on github.com or on a forge in your settings; "drover doctor" says how to add it.`;
}

export function warnOfReport(delivery: Delivery, warn: (text: string) => void): void {
  if (delivery.posted && delivery.report?.trouble) warn(delivery.report.trouble);
}

export function describeDelivery(delivery: Delivery, sha: string): string {
  if (delivery.posted) {
    const { url, trouble } = delivery.report ?? {};
    return [`Posted to ${delivery.to}.`, url && `The report: ${url}`, trouble].filter(Boolean).join("\n");
  }
  if (delivery.failure === "not-sent") return "Nothing was posted.";
  if (delivery.failure === "read-only") return `Nothing was posted. ${delivery.message}`;
  const later = `"drover post ${shortSha(sha)}"`;
  if (delivery.failure === "unknown-commit") {
    return `Nothing was posted: the commit is not pushed yet. The pre-push hook, ${later} or the next run will post it.`;
  }
  return `Nothing was posted. ${delivery.message}\nThe result is kept: the pre-push hook, ${later} or the next run will post it when it can.`;
}
