import { connect } from "../../forge/connect.ts";
import type { Forge, RepoAddress } from "../../forge/forge.ts";
import type { Comment } from "../../forge/pulls.ts";
import { reportedStatus, reportOf, updateReport } from "../../store/reports.ts";
import { type Status, statusesOf } from "../../store/statuses.ts";
import { messageOf } from "../../system/errors.ts";
import { digest } from "../../system/hash.ts";
import { lockPath, waitForLock } from "../../system/lock.ts";
import { formatDuration, shortSha } from "../../system/text.ts";
import type { Repo } from "../repo.ts";
import { reportComment } from "./comment.ts";
import { reportsIn } from "./marks.ts";

/** What became of a report. With neither field, no open pull request has the commit as its head. */
export interface Reported {
  url?: string;
  /** Why it is not up to date, as a whole message. */
  trouble?: string;
}

/** The comment on each pull request that took it, and what went wrong with the others. */
interface Written {
  urls: string[];
  errors: unknown[];
}

/** The commit's next status waits for its report, so a slow one goes on unwatched after this. */
const WAIT_MS = { pending: 5000, result: 30_000 };

function givingUpAfter(ms: number): Promise<never> {
  const error = new Error(`The forge did not take it within ${formatDuration(ms)}.`);
  return new Promise((_, reject) => setTimeout(reject, ms, error).unref());
}

/** Puts the body in the pull request's report, which it makes if there is none. Returns its address. */
async function writeOn(forge: Forge, number: number, status: Status, body: string): Promise<string> {
  const viewer = await forge.viewer();
  const find = async (): Promise<Comment[]> => reportsIn(await forge.discussion(number), viewer, status);
  const known = await find();
  // Two machines of one user can each make one at the same moment. Neither may then go stale.
  for (const comment of known) if (comment.body !== body) await forge.editComment(comment, body);
  if (known[0]) return known[0].url;
  // A request that fails may have taken effect all the same.
  const failure = await forge.addComment(number, body).catch((error: unknown) => error);
  const [made] = await find();
  if (made) return made.url;
  throw failure ?? new Error(`#${number} took the comment, and does not show it yet.`);
}

/** Keeps the comment that `report = true` asks for in step with a status, and links the status to it. */
export class Reporter {
  constructor(
    private readonly repo: Repo,
    private readonly address: RepoAddress,
    private forge?: Forge,
  ) {}

  /** For a status that has been posted, under the lock on its commit's statuses. A failure is returned, not thrown. */
  async report(status: Status): Promise<Reported> {
    const limit = givingUpAfter(WAIT_MS[status.state === "pending" ? "pending" : "result"]);
    const { urls, errors } = await Promise.race([this.write(status.sha), limit]).catch(
      (error): Written => ({ urls: [], errors: [error] }),
    );
    const { url: linked, problem } = reportOf(this.repo.store, status.run) ?? {};
    const url = urls.find((one) => one === linked) ?? urls[0];
    if (url && url !== linked) await this.link(status, url).catch((error) => errors.push(error));
    const sha = shortSha(status.sha);
    const troubles = [
      ...errors
        .slice(0, 1)
        .map(
          (error) =>
            `The report on ${sha} is not up to date, though its status is posted. ${messageOf(error)}\n"drover post ${sha}" tries again.`,
        ),
      ...(problem ? [`The report on ${sha} lists no checks: ${problem}`] : []),
    ];
    return { url, trouble: troubles.join("\n") || undefined };
  }

  private async write(sha: string): Promise<Written> {
    const { store, id } = this.repo;
    // Finding the head and writing are one step, so that an older commit's report cannot land after the head's.
    using _lock = await waitForLock(lockPath(`report-${digest(id).slice(0, 12)}`));
    this.forge ??= await connect(this.address);
    const written: Written = { urls: [], errors: [] };
    const pulls = await this.forge.openPullsAt(sha);
    // Read now, since the run may have ended while this waited.
    const status = reportedStatus(store, statusesOf(this.repo, sha));
    if (!status || pulls.length === 0) return written;
    const body = await reportComment(status, reportOf(store, status.run)?.evidence, await this.forge.viewer());
    for (const { number } of pulls) {
      await writeOn(this.forge, number, status, body).then(
        (url) => written.urls.push(url),
        (error) => written.errors.push(error),
      );
    }
    return written;
  }

  /** A status cannot be edited, so a result is posted again. A `pending` is soon replaced by one that has the link. */
  private async link(status: Status, url: string): Promise<void> {
    if (status.state !== "pending") await this.forge?.postStatus(status.sha, { ...status, url });
    updateReport(this.repo.store, status.run, { url });
  }
}
