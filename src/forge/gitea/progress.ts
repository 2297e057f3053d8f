import { ForgeError } from "../forge.ts";
import { answered } from "../http/failures.ts";
import type {
  HostedCheck,
  JobFailure,
  MergeMethod,
  MergeOutcome,
  NewPull,
  Progress,
  Rules,
  Snapshot,
} from "../progress.ts";
import type { PullRequest, Thread } from "../pulls.ts";
import { noSuchBranch } from "../repository.ts";
import { outcomeAfter, RestProgress } from "../rest-progress.ts";
import { PULLS, sameRepo } from "../rest-pulls.ts";
import { numbersAt, readFormerBase } from "./bases.ts";
import { readChecks, readJobFailure } from "./checks.ts";
import type { GiteaPulls } from "./pulls.ts";
import { readBranch } from "./rules.ts";
import { realHead, snapshotOf } from "./snapshot.ts";
import { isListedWriter } from "./writers.ts";

const NOTICES_A_BRANCH_WITHIN_MS = 4000;

export class GiteaProgress extends RestProgress<GiteaPulls> implements Progress {
  readonly can = { rerun: false, resolveThreads: false };

  async snapshot(number: number): Promise<Snapshot> {
    return snapshotOf(this.gateway, this.pulls, await this.pulls.json(number));
  }

  checksOn(sha: string): Promise<HostedCheck[]> {
    return readChecks(this.gateway, sha);
  }

  async rules(branch: string): Promise<Rules> {
    const { tip, rules } = await readBranch(this.gateway, branch);
    if (!tip) throw noSuchBranch(this.gateway.address, branch);
    return rules;
  }

  jobFailure(check: HostedCheck): Promise<JobFailure> {
    return readJobFailure(this.gateway, check);
  }

  async rerunFailedJobs(): Promise<void> {
    throw new ForgeError("refused", `${this.gateway.address.host} has no API to re-run a job. Use the job's page.`);
  }

  reply(number: number, thread: Thread, body: string): Promise<void> {
    return this.pulls.reply(number, thread, body);
  }

  async resolve(): Promise<void> {
    throw new ForgeError("refused", `${this.gateway.address.host} has no API to resolve a thread. Use its page.`);
  }

  formerBase(number: number): Promise<string | undefined> {
    return readFormerBase(this.gateway, number);
  }

  async pullsFrom(branch: string, sha: string): Promise<PullRequest[]> {
    const pulls = await Promise.all((await numbersAt(this.gateway, sha)).map((number) => this.pulls.get(number)));
    return pulls.filter(({ head }) => head.branch === branch && sameRepo(this.gateway.address, head.repo));
  }

  async markReady(number: number): Promise<void> {
    const { draft, title } = await this.pulls.get(number);
    if (!draft) return;
    const { data } = await this.gateway.request<{ draft?: boolean }>(`PATCH ${PULLS}/{number}`, { number, title });
    // A server can have draft prefixes of its own.
    if (data.draft) throw new ForgeError("refused", `#${number} is still a draft. Take the prefix off its title.`);
  }

  async merge(number: number, sha: string, method: MergeMethod): Promise<MergeOutcome> {
    // Its success has no body, which the gateway reports as an error, so the state decides either way.
    const error = await this.gateway
      .request(`POST ${PULLS}/{number}/merge`, { number, Do: method, head_commit_id: sha })
      .catch((thrown: unknown) => thrown);
    const pull = await this.pulls.get(number);
    const done = pull.state === "merged";
    if (done && answered(error, 200)) return { outcome: "accepted" };
    const passing = answered(error, 405, /try again later/i) || answered(error, 409, /out of date/i);
    return outcomeAfter(error, sha, { sha: await realHead(this.gateway, pull), done, passing });
  }

  async enqueue(): Promise<MergeOutcome> {
    return { outcome: "refused", reason: `${this.gateway.address.host} has no merge queue.` };
  }

  /** With no queue, nothing is ever in it. */
  async dequeue(): Promise<void> {}

  /** Gitea learns of a pushed branch a moment after the push has ended. */
  protected async openDraft(pull: NewPull): Promise<PullRequest> {
    const deadline = Date.now() + NOTICES_A_BRANCH_WITHIN_MS;
    for (;;) {
      try {
        return await this.create(pull, { title: `WIP: ${pull.title}` });
      } catch (error) {
        if (!answered(error, 404) || Date.now() > deadline) throw error;
        await Bun.sleep(200);
      }
    }
  }

  protected seemsToWrite(login: string): Promise<boolean> {
    return isListedWriter(this.gateway, login);
  }
}
