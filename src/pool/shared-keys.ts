// Keys on which all of a pool's machines agree.
import type { CheckRun, LoadedConfig } from "../check/check-run.ts";
import type { PlannedCheck } from "../check/config/plan.ts";
import { Keys, measureInputs } from "../check/reuse/keys.ts";
import { NOTHING_READ, type SeenReads } from "../check/reuse/reads.ts";
import { type Rule, ruleFor } from "../check/reuse/rules.ts";
import { Mode } from "../git/tree.ts";
import type { Memos } from "../store/memos.ts";
import { type History, PROTOCOL } from "./protocol.ts";

/** What workers have seen a check open, and which other checks' outputs. */
export interface Opened {
  opened: string[];
  used: string[];
}

export interface PassSources {
  checkRun: CheckRun;
  config: LoadedConfig;
  memos: Memos;
  wanted: PlannedCheck[];
  history(): Promise<History>;
}

export const union = (...lists: (readonly string[] | undefined)[]): string[] =>
  [...new Set(lists.flatMap((list) => list ?? []))].sort();

/** The files that say which versions of its tools the commit wants. */
async function pinsOf({ checkRun: { tree }, config: { plan } }: PassSources): Promise<unknown> {
  const specs = plan.jobs.flatMap(({ tools }) => Object.values(tools));
  const paths = specs.filter((spec) => !/^[/*]|(^|\/)\.\.(\/|$)/.test(spec)).map((spec) => spec.replace(/^\.\//, ""));
  const pins = (await tree.at([...new Set(paths)])).filter(({ mode }) => mode !== Mode.folder);
  return pins.some(({ mode }) => mode === Mode.symlink) ? tree.treeish : pins;
}

export async function keysWith(
  sources: PassSources,
  opened: Map<PlannedCheck, Opened | undefined>,
  day: number,
): Promise<Keys> {
  const { checkRun, config, memos } = sources;
  const { measurer, repo, commit } = checkRun;
  const { checks } = config.plan;
  const rules = new Map<PlannedCheck, Rule>();
  const of = (check: PlannedCheck): SeenReads => ({ ...NOTHING_READ, ...opened.get(check) });
  const rule = (check: PlannedCheck): Rule =>
    rules.getOrInsertComputed(check, () => ruleFor(check, union(of(check).opened, config.files)));
  const [pins] = await Promise.all([pinsOf(sources), measureInputs([...opened.keys()], measurer, config.file, rule)]);
  async function history(): Promise<unknown> {
    const { branches, tags, shallow } = await sources.history();
    return [commit.sha, branches, tags, shallow];
  }
  const common = [PROTOCOL, repo.id, config.digest, pins];
  const surroundings = checks.map(({ index, runsOn }) => [index, runsOn]);
  return new Keys({ checks, measurer, memos, reads: { of, rule }, common, surroundings, history, portable: { day } });
}
