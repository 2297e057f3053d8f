import { Mode, type TreeEntry } from "../../git/tree.ts";
import type { Memos } from "../../store/memos.ts";
import { digest } from "../../system/hash.ts";
import { DAY_MS } from "../../system/time.ts";
import { KeyError, type PlannedCheck } from "../config/plan.ts";
import { isPinned } from "./installs.ts";
import { behindLinks } from "./links.ts";
import type { Measured, Measurer } from "./measure.ts";
import { ownFilesOf, weighOwnFiles } from "./own-manifest.ts";
import type { Reads } from "./reads.ts";
import { NAMES, type Rule, RuleNote, ruleFor } from "./rules.ts";
import { mayFloat, runsScripts, TRAITS, type Trait, traitsIn } from "./traits.ts";

/** Raise it when a key would come to mean something else. */
const KEY_FORMAT = 2;
const NAMES_THE_COMMIT = /\$\{\{\s*(sha|base)\s*\}\}|\bGITHUB_SHA\b/;

/** What the keys of one run are made from. */
export interface KeySources {
  checks: PlannedCheck[];
  measurer: Measurer;
  memos: Memos;
  reads: Pick<Reads, "of" | "rule">;
  /** What every check depends on. */
  common: unknown;
  /** By check: its tools, its environment and its `key` function's answer. */
  surroundings: unknown[];
  /** The commit and the refs, for a check that reads git's history. */
  history(): Promise<unknown>;
  /** Every machine is to come to the same keys, so it takes this day for what floats. */
  portable?: { day: number };
}

function rejectEmptyGlobs({ inputs, written }: PlannedCheck, { notes }: Measured, file: string): void {
  const unmatched =
    Array.isArray(inputs) && inputs.find((glob) => glob[0] !== "!" && !notes.has(RuleNote.matched(glob)));
  if (!unmatched) return;
  const message = `expected a glob that matches a tracked file, but "${unmatched}" matches nothing`;
  throw new KeyError(file, [{ path: ["checks", written, "inputs"], message }]);
}

/** Measures for all the checks at once, which is quicker than one by one. A glob that selects nothing is a mistake. */
export async function measureInputs(
  checks: PlannedCheck[],
  measurer: Measurer,
  file: string,
  ruleOf: (check: PlannedCheck) => Rule = (check) => ruleFor(check, []),
): Promise<void> {
  const keyed = checks.filter(({ inputs }) => inputs).map((check) => [check, ruleOf(check)] as const);
  const names = checks.some(({ inputs }) => typeof inputs === "string") ? [NAMES] : [];
  await measurer.take([...names, ...keyed.map(([, rule]) => rule)]);
  for (const [check, rule] of keyed) rejectEmptyGlobs(check, measurer.of(rule), file);
}

function namesTheCommit({ command, definition, variables, cwd, inputs }: PlannedCheck): boolean {
  if (!command) return inputs === "auto" && /\bsha\b/.test(definition);
  return NAMES_THE_COMMIT.test(JSON.stringify([command, variables, cwd]));
}

/** Changes a day after it was first asked for. */
function dayOf(memos: Memos, key: string): number {
  const isRecent = (since?: number): since is number =>
    since !== undefined && since <= Date.now() && Date.now() - since < DAY_MS;
  const known = memos.get<number>(digest("day", key));
  if (isRecent(known)) return known;
  // Runs that begin together have to agree on it.
  return memos.update<number>(digest("day", key), (since) => (isRecent(since) ? since : Date.now()));
}

/** Each check's key, by all that it has been seen to open so far. */
export class Keys {
  private readonly parts = new Map<PlannedCheck, { rule: string; part: Promise<string> }>();
  private readonly lookingFurther = new Set<PlannedCheck>();
  private readonly byEssence = new Set<PlannedCheck>();

  constructor(private readonly sources: KeySources) {}

  /** A key covers those of every check that it waits for or has used, because it may read what they wrote. */
  async of(check: PlannedCheck): Promise<string> {
    const chain = this.chainOf(check);
    const parts = await Promise.all(chain.map((one) => this.partOf(one)));
    // What comes after an install may count on that one's manifest to the letter.
    const manifests = chain.slice(1).map((one) => this.ownFilesIn(one));
    // Nobody has looked whether a check without inputs reads the history.
    const unwatched = typeof check.inputs === "string" && chain.some(({ inputs }) => !inputs);
    const history = unwatched && (await this.sources.history());
    const machine = this.sources.portable ? [] : [process.platform, process.arch];
    return digest(KEY_FORMAT, ...machine, this.sources.common, parts, manifests, history);
  }

  /** Whether its install runs the repository's own code, or builds from its files. Known once it has a key. */
  looksFurther(check: PlannedCheck): boolean {
    return this.lookingFurther.has(check);
  }

  /** The files of which its key holds only what an install depends on. Known once it has a key. */
  countsInPart(check: PlannedCheck): string[] {
    return this.byEssence.has(check) ? ownFilesOf(check) : [];
  }

  /** Those of its command and, if that may run them, of all the repository's scripts. */
  async traitsOf({ command = [], variables }: PlannedCheck): Promise<Trait[]> {
    const { measurer } = this.sources;
    const text = [...command, ...variables.flatMap(Object.keys)].join(" ");
    if (!runsScripts(text)) return traitsIn(text);
    await measurer.take([NAMES]);
    return [...traitsIn(text), ...TRAITS.filter((trait) => measurer.of(NAMES).notes.has(RuleNote.script(trait)))];
  }

  private ownFilesIn(check: PlannedCheck): Pick<TreeEntry, "path" | "oid">[] {
    const { measurer, reads } = this.sources;
    return ownFilesOf(check).flatMap((path) => {
      const start = RuleNote.own(path, "");
      const found = [...measurer.of(reads.rule(check)).notes].find((note) => note.startsWith(start));
      return found ? { path, oid: found.slice(start.length) } : [];
    });
  }

  private chainOf(check: PlannedCheck): PlannedCheck[] {
    const { checks, reads } = this.sources;
    const chain = new Set([check]);
    for (const one of chain) {
      const used = one.mayUse.filter((at) => reads.of(one).used.includes(checks[at]?.name ?? ""));
      for (const at of [...one.waitsFor, ...used]) chain.add(checks[at] as PlannedCheck);
    }
    return [...chain];
  }

  private partOf(check: PlannedCheck): Promise<string> {
    const rule = this.sources.reads.rule(check);
    const known = this.parts.get(check);
    if (known?.rule === rule.id) return known.part;
    const part = this.makePart(check, rule);
    this.parts.set(check, { rule: rule.id, part });
    return part;
  }

  private async makePart(check: PlannedCheck, rule: Rule): Promise<string> {
    const { checks, surroundings, measurer, history, common, memos, portable } = this.sources;
    const { index, name, definition, outputs, command, cwd } = check;
    // Two functions of one name and source can still close over different values.
    const namesakesBefore = checks.slice(0, index).filter((other) => other.name === name).length;
    const content = check.inputs ? await this.contentOf(check, rule) : measurer.tree.treeish;
    const commit = rule.countsHistory || namesTheCommit(check) ? await history() : null;
    const part = digest(name, namesakesBefore, definition, outputs, surroundings[index], content, commit);
    const hasLockfile = (path: string): boolean => measurer.of(NAMES).notes.has(RuleNote.lockfile(path));
    const floats =
      check.inputs === "install"
        ? !isPinned(command?.join(" ") ?? "", cwd ?? ".", hasLockfile)
        : check.inputs === "auto" && mayFloat(await this.traitsOf(check), cwd ?? ".", hasLockfile);
    if (!floats) return part;
    return digest(part, portable?.day ?? dayOf(memos, digest(common, part)));
  }

  private async contentOf(check: PlannedCheck, rule: Rule): Promise<unknown> {
    const { measurer, reads } = this.sources;
    await measurer.take(Array.isArray(check.inputs) ? [rule] : [rule, NAMES]);
    const { digest: content, notes } = measurer.of(rule);
    if (notes.has(RuleNote.selectsLink)) {
      const files = await measurer.files();
      const links = files.filter((entry) => entry.mode === Mode.symlink && rule.counts(entry));
      return [rule.id, content, await behindLinks(measurer.tree, files, links)];
    }
    const files = this.ownFilesIn(check);
    const own = await weighOwnFiles(check, files, measurer.tree, this.sources.memos);
    if (notes.has(RuleNote.looksFurther) || own.looksFurther) this.lookingFurther.add(check);
    // A listing, or a look for a file that is not there, leaves no trace.
    const runsOwnCode = this.looksFurther(check) || reads.of(check).opened.length > 0;
    const essence = this.looksFurther(check) ? undefined : own.essence;
    if (essence) this.byEssence.add(check);
    const countsNames = check.inputs === "auto" || (check.inputs === "install" && runsOwnCode);
    return [rule.id, content, essence ?? files, countsNames && measurer.of(NAMES).digest];
  }
}
