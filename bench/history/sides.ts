// The three ways to learn whether a commit passes.
import assert from "node:assert/strict";
import { basename, join } from "node:path";
import { Repo } from "../../test/support/world.ts";
import { DROVER } from "../harness/drover.ts";
import { watchReads } from "./reads.ts";
import { type Attempt, emptied, inOrder, type Job, lastLines, type Run, Runner } from "./runner.ts";

export interface Commit {
  sha: string;
  /** The commit that was replayed before it. */
  base: string;
  /** The paths in which the two differ. */
  changed: string[];
}

export interface Verdict extends Attempt {
  /** It gave neither a pass nor a failure. */
  isError: boolean;
  /** Its checks' outcomes, counted. */
  outcomes: string;
}

const MANIFEST =
  /(^|\/)(package\.json|package-lock\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|bun\.lockb|[^/]+\.lock|go\.(mod|sum)|Cargo\.toml|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|Gemfile|[^/]+\.gemspec)$/;

export const changesManifest = ({ changed }: Commit) => changed.some((path) => MANIFEST.test(path));

/** `drover check`, in the clone whose HEAD is the commit. */
export async function withDrover(repo: Repo, { sha }: Commit): Promise<Verdict> {
  const startedAt = performance.now();
  const { code, stdout, stderr } = await repo.world.run([DROVER, "check", "--json"], { cwd: repo.dir });
  const ms = performance.now() - startedAt;
  const result = stdout ? JSON.parse(stdout) : {};
  const checks: { outcome: string }[] = result.checks ?? [];
  const outcomes = Array.from(
    Map.groupBy(checks, ({ outcome }) => outcome),
    ([outcome, { length }]) => `${length} ${outcome}`,
  ).join(", ");
  const passed = code === 0 && result.state === "success";
  const failed = code === 1 && result.state === "failure" && checks.some(({ outcome }) => outcome === "failed");
  if (passed || failed) assert.equal(result.sha, sha, "drover checked another commit");
  if (passed) return { ms, outcomes, isError: false };
  const why = result.problem ?? result.description ?? stdout;
  const log = failed ? (await repo.drover(["log"])).stdout : stderr;
  return { ms, outcomes, isError: !failed, failure: `exit code ${code}: ${why}\n${lastLines(log)}` };
}

/** Its `origin` is the scratch clone: CI's checkout has that remote too, and some tools refuse to run without it. */
async function cloneInto(repo: Repo, folder: string): Promise<Repo> {
  const checkout = new Repo(repo.world, join(folder, "work", basename(repo.dir)));
  await repo.git("clone", "-q", "--shared", ".", checkout.dir);
  return checkout;
}

function startRun({ sha, base }: Commit, folder: string): Run {
  return { sha, base, shared: emptied(join(folder, "shared")), outputs: {} };
}

/** Each job in turn, in a new checkout and a new home. Making those is not timed. */
export async function inCleanCheckouts(repo: Repo, jobs: Job[], commit: Commit, side = "ci") {
  const folder = repo.world.path(side);
  const run = startRun(commit, folder);
  const read = new Set<string>();
  const attempt = await inOrder(jobs, async (job) => {
    const machine = emptied(join(folder, "job"));
    const checkout = await cloneInto(repo, machine);
    const opened = await watchReads(checkout);
    const attempt = await new Runner(repo.world, machine, checkout.dir, join(folder, "tmp")).run(job, run);
    for (const path of opened()) read.add(path);
    return attempt;
  });
  return { ...attempt, read: [...read] };
}

/** Each job up to its last install. Of jobs that install alike, one is enough. */
export function installsOf(jobs: Job[]): Job[] {
  const cut = jobs.map((job) => ({
    ...job,
    needs: [],
    steps: job.steps.slice(0, job.steps.findLastIndex(({ install }) => install) + 1),
  }));
  const commands = ({ tools, steps }: Job) => JSON.stringify([tools, steps.map(({ argv, cwd }) => [argv, cwd])]);
  return [...new Map(cut.map((job) => [commands(job), job])).values()];
}

/** One working tree and one home for the whole history. An install runs once for all jobs, after a manifest changed. */
export async function byHand(repo: Repo, jobs: Job[]): Promise<(commit: Commit) => Promise<Attempt>> {
  const folder = emptied(repo.world.path("hand"));
  const tree = await cloneInto(repo, folder);
  const runner = new Runner(repo.world, folder, tree.dir, join(folder, "tmp"));
  const installed = new Set<string>();
  const commandOf = ({ argv, cwd }) => JSON.stringify([argv, cwd]);

  return (commit) => {
    if (changesManifest(commit)) installed.clear();
    const run = startRun(commit, folder);
    return inOrder(jobs, async (job) => {
      await tree.git("-c", "core.hooksPath=/dev/null", "reset", "-q", "--hard", commit.sha);
      const steps = job.steps.filter((step) => !(step.install && installed.has(commandOf(step))));
      const attempt = await runner.run({ ...job, steps }, run);
      for (const step of steps.slice(0, attempt.passed)) if (step.install) installed.add(commandOf(step));
      return attempt;
    });
  };
}
