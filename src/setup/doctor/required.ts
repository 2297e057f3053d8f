import { REVIEW_CONTEXT } from "../../config/names.ts";
import type { Project } from "../../repo/repo.ts";
import type { Access } from "../../forge/access.ts";
import { connect } from "../../forge/connect.ts";
import { ForgeError } from "../../forge/forge.ts";
import type { Progress } from "../../forge/progress.ts";
import { baseAddress } from "../../forge/remotes.ts";
import { Tree } from "../../git/tree.ts";
import { satisfies } from "../../pull/decide/checks.ts";
import { statusesOf } from "../../store/statuses.ts";
import { commitAt } from "../head.ts";
import { broken, type Finding, notChecked, optional, working } from "./finding.ts";
import { type Job, mayReport, workflowJobs } from "./workflow-jobs.ts";

const RECENT = 5;

function quoted(names: string[]): string {
  return names.map((name) => `"${name}"`).join(", ");
}

async function jobsAt({ clone }: Project, revision: string): Promise<Job[]> {
  const commit = await commitAt(clone, revision);
  return commit ? workflowJobs(new Tree(clone.git, commit.tree)) : [];
}

/** What others have reported on the default branch's last commits and the newest branches, as last fetched. */
async function recentlyReported({ clone, scope }: Project, progress: Progress, baseRef: string): Promise<string[]> {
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
    const checks = await progress.checksOn(sha).catch((error: unknown) => {
      if (error instanceof ForgeError && error.failure === "unknown-commit") return [];
      throw error;
    });
    // What drover itself posted under a name that the config has since dropped will not come again.
    const own = statusesOf(scope, sha).map(({ context }) => context);
    return checks.map(({ name }) => name).filter((name) => !own.includes(name));
  });
  return (await Promise.all(names)).flat();
}

/** `context` is the config's status: null with no config, and undefined when the config did not load. */
export async function examineRequired(
  project: Project,
  { defaultBranch: branch, empty }: Access,
  context: string | null | undefined,
): Promise<Finding> {
  if (empty) return notChecked(`Push ${branch} first.`);
  if (context === undefined) return notChecked("Mend the config first.");
  const progress = await (await connect(baseAddress(project.remotes))).progress();
  const { requiredChecks } = await progress.rules(branch);
  const baseRef = `refs/remotes/${project.remotes.base?.name}/${branch}`;
  const jobs = (await Promise.all([jobsAt(project, "HEAD"), jobsAt(project, baseRef)])).flat();

  const without = (required: string[], names: string[]): string[] =>
    required.filter((wanted) => !names.some((name) => satisfies(name, wanted)));
  const unknown = without(requiredChecks, [REVIEW_CONTEXT, ...(context ? [context] : [])]).filter(
    (required) => !jobs.some((job) => mayReport(job, required)),
  );
  const orphans = unknown.length > 0 ? without(unknown, await recentlyReported(project, progress, baseRef)) : [];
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
