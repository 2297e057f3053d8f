// Replays a repository's last commits with the config that `drover init` writes, and has each side judge each commit.
import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Repo, type World } from "../../test/support/world.ts";
import { inTurn } from "../harness/measure.ts";
import { type Attempt, emptied, type Job } from "./runner.ts";
import { isProse, SEED_KINDS, type SeedKind, seedFor } from "./seeds.ts";
import {
  byHand,
  type Commit,
  changesManifest,
  inCleanCheckouts,
  installsOf,
  type Verdict,
  withDrover,
} from "./sides.ts";

/** One commit, as each side found it. */
export interface Round {
  kind: "warm-up" | "real" | SeedKind;
  title: string;
  drover: Verdict;
  ci: Attempt & { read: string[] };
  hand: Attempt;
  /** It edits prose and nothing else: no file is added, removed or renamed. */
  onlyProse: boolean;
}

async function cloneAtStart(world: World, source: string, count: number) {
  const repo = new Repo(world, join(emptied(world.path("clone")), basename(source)));
  await new Repo(world, world.root).git("clone", "-q", "--no-checkout", source, repo.dir);
  await repo.git("remote", "remove", "origin");
  const listed = await repo.git("rev-list", "--first-parent", "--reverse", `--max-count=${count + 1}`, "HEAD");
  const [first, ...later] = listed.split("\n");
  assert(later.length > 0, "it has only one commit");
  await repo.git("reset", "-q", "--hard", first);
  return { repo, first, later };
}

async function init(repo: Repo): Promise<{ jobs: Job[]; file: string; text: string }> {
  const result = await repo.drover(["init", "--no-hook", "--json"]);
  assert.equal(result.code, 0, `drover init exited with ${result.code}:\n${result.output}`);
  const { state, jobs, file } = result.json;
  assert.equal(state, "written", "it has a config already, so init wrote none");
  const text = readFileSync(join(repo.dir, file), "utf8");
  const config: any = Bun.TOML.parse(text);
  const withTools = (job: Job) => ({ ...job, tools: { ...config.tools, ...config.jobs?.[job.name]?.tools } });
  return { jobs: jobs.map(withTools), file, text };
}

/** The first round is the commit before the last `count`, where init runs and every side starts cold. */
export async function* replay(world: World, source: string, count: number): AsyncIterable<Round> {
  const { repo, first, later } = await cloneAtStart(world, source, count);
  const { jobs, ...config } = await init(repo);
  const hand = await byHand(repo, jobs);
  let turn = 0;

  /** Commits the files of `original` and the config on top of the last round's commit, and times the sides on it. */
  async function play(kind: Round["kind"], original: string, seed?: { path: string; text: string }): Promise<Round> {
    const base = await repo.git("rev-parse", "HEAD");
    const title = seed?.path ?? (await repo.git("log", "-1", "--format=%h %s", original));
    await repo.git("read-tree", "--reset", "-u", original);
    repo.write({ [config.file]: config.text });
    if (seed) appendFileSync(join(repo.dir, seed.path), seed.text);
    await repo.git("--literal-pathspecs", "add", "-f", "--", config.file, ...(seed ? [seed.path] : []));
    await repo.git("commit", "-q", "--allow-empty", "--allow-empty-message", "--reuse-message", original);
    const differing = async (...flags: string[]) =>
      (await repo.git("diff-tree", "-r", "-z", "--name-only", ...flags, base, "HEAD")).split("\0").filter(Boolean);
    const commit: Commit = { sha: await repo.git("rev-parse", "HEAD"), base, changed: await differing() };
    const edited = await differing("--diff-filter=M");

    // Untimed, so that the side which goes first does not download for the others.
    if (kind === "warm-up") await inCleanCheckouts(repo, jobs, commit, "downloads");
    else if (changesManifest(commit)) await inCleanCheckouts(repo, installsOf(jobs), commit, "downloads");

    const sides = {
      drover: () => withDrover(repo, commit),
      ci: () => inCleanCheckouts(repo, jobs, commit),
      hand: () => hand(commit),
    };
    const onlyProse = edited.length > 0 && edited.length === commit.changed.length && edited.every(isProse);
    const round = { kind, title, onlyProse } as Round;
    for (const name of inTurn(Object.keys(sides), turn++)) round[name] = await sides[name]();
    return round;
  }

  yield await play("warm-up", first);
  const waiting = SEED_KINDS.map((kind, index) => ({
    kind,
    due: ((index + 1) * later.length) / (SEED_KINDS.length + 1),
  }));
  for (const [index, original] of later.entries()) {
    const round = await play("real", original);
    yield round;
    // A fault shows nothing on a commit that fails already, so it waits for one that passes.
    while (!round.ci.failure && waiting.length > 0 && waiting[0].due <= index + 1) {
      const [{ kind }] = waiting.splice(0, 1);
      const seed = seedFor(kind, await plainFiles(repo, original), round.ci.read, original);
      if (seed) yield await play(kind, original, seed);
    }
  }
}

async function plainFiles(repo: Repo, sha: string): Promise<string[]> {
  const entries = (await repo.git("ls-tree", "-r", "-z", sha)).split("\0");
  return entries.filter((entry) => entry.startsWith("100")).map((entry) => entry.slice(entry.indexOf("\t") + 1));
}
