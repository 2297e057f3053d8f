import { REVIEW_CONTEXT } from "../../config/names.ts";
import { connect } from "../../forge/connect.ts";
import type { Forge } from "../../forge/forge.ts";
import { ForgeError } from "../../forge/forge.ts";
import { baseAddress } from "../../forge/remotes.ts";
import type { RepoAccess } from "../../forge/repository.ts";
import { commitAt } from "../../git/clone.ts";
import { Tree } from "../../git/tree.ts";
import { satisfies } from "../../pull/decide/checks.ts";
import type { Repo } from "../../repo/repo.ts";
import { statusesOf } from "../../store/statuses.ts";
import { broken, type Diagnosis, notChecked, optional, working } from "./finding.ts";
import { type ListedJob, mayReport, workflowJobs } from "./workflow-jobs.ts";

const RECENT = 5;

function quoted(names: string[]): string {
  return names.map((name) => `"${name}"`).join(", ");
}

async function jobsAt({ clone }: Repo, revision: string): Promise<ListedJob[]> {
  const commit = await commitAt(clone, revision);
  return commit ? workflowJobs(new Tree(clone.git, commit.tree)) : [];
}

/** What others have reported on the default branch's last commits and the newest branches, as last fetched. */
async function recentlyReported(repo: Repo, forge: Forge, baseRef: string): Promise<string[]> {
  const { clone } = repo;
  const lists = await Promise.all([
    clone.git.attempt(["rev-list", "--first-parent", `--max-count=${RECENT}`, baseRef, "--"]),
    clone.git.attempt([
      "for-each-ref",
      "--sort=-committerdate",
      `--count=${RECENT}`,
      "--format=%(objectname)",
      "refs/remotes",
    ]),
  ]);
  const shas = [...new Set(lists.flatMap(({ stdout }) => stdout.split("\n").filter(Boolean)))];
  const names = shas.map(async (sha) => {
    const checks = await forge.checksOn(sha).catch((error: unknown) => {
      if (error instanceof ForgeError && error.failure === "unknown-commit") return [];
      throw error;
    });
    // What drover itself posted under a name that the config has since dropped will not come again.
    const own = statusesOf(repo, sha).map(({ context }) => context);
    return checks.map(({ name }) => name).filter((name) => !own.includes(name));
  });
  return (await Promise.all(names)).flat();
}

/** `context` is the config's status: null with no config, and undefined when the config did not load. */
export async function examineRequired(
  repo: Repo,
  { defaultBranch: branch, empty }: RepoAccess,
  context: string | null | undefined,
): Promise<Diagnosis> {
  if (empty) return notChecked(`Push ${branch} first.`);
  if (context === undefined) return notChecked("Mend the config first.");
  const forge = await connect(baseAddress(repo.remotes));
  const { requiredChecks } = await forge.rules(branch);
  const baseRef = `refs/remotes/${repo.remotes.base?.name}/${branch}`;
  const jobs = (await Promise.all([jobsAt(repo, "HEAD"), jobsAt(repo, baseRef)])).flat();

  const without = (required: string[], names: string[]): string[] =>
    required.filter((wanted) => !names.some((name) => satisfies(name, wanted)));
  const unknown = without(requiredChecks, [REVIEW_CONTEXT, ...(context ? [context] : [])]).filter(
    (required) => !jobs.some((job) => mayReport(job, required)),
  );
  const orphans = unknown.length > 0 ? without(unknown, await recentlyReported(repo, forge, baseRef)) : [];
  if (orphans.length > 0) {
    return broken(
      `${branch} requires ${quoted(orphans)}, which nothing will post.`,
      `Make it the config's context, or stop requiring it: in the branch's rules on the forge or, if drover added it, ` +
        `with: drover protect --remove --context ${Bun.$.escape(orphans[0] ?? "")}`,
    );
  }
  if (context && !requiredChecks.some((required) => satisfies(context, required))) {
    return optional(`${branch} does not require "${context}".`, "Run: drover protect");
  }
  return working(`${branch} requires ${quoted(requiredChecks) || "no status"}`);
}
