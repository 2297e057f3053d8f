import { HISTORY, type Watch } from "../../git/checkout/watch.ts";
import type { TreeEntry } from "../../git/tree.ts";
import type { PlannedCheck } from "../config/plan.ts";
import type { Measurer } from "./measure.ts";
import type { Reads } from "./reads.ts";
import { PROSE_FILES, type Rule, ruleFor } from "./rules.ts";

/** The time in which what is opened is put down to one check. */
interface Window {
  /** The watched paths that nothing has opened yet. */
  unopened: Map<string, TreeEntry>;
  opened: string[];
  suspected: string[];
  /** Another check's read was put down to that one, and may have hidden this one's. */
  excused: boolean;
}

const HISTORY_ENTRY: TreeEntry = { mode: "", oid: "", path: HISTORY };

const isWritten = ({ inputs }: PlannedCheck): boolean => Array.isArray(inputs);

/** Prose is all that "auto" watches, and costs only a diff to list. An install that runs alone lists the rest at its turn. */
export async function filesToWatch(measurer: Measurer, checks: PlannedCheck[]): Promise<TreeEntry[]> {
  const needsOnlyProse = ({ inputs, ignore, outputs }: PlannedCheck): boolean =>
    !inputs || (inputs === "auto" && ignore.length === 0) || (inputs === "install" && outputs === "auto");
  if (!checks.every(needsOnlyProse)) return measurer.files();
  await measurer.take([PROSE_FILES]);
  return Array.from(measurer.of(PROSE_FILES).notes, (note) => ({
    mode: note.slice(0, 6),
    oid: "",
    path: note.slice(7),
  }));
}

/**
 * Finds out what each check in one checkout opens. An access time does not say who moved it, so checks that would
 * blur each other's reads are kept apart, and a read that could be any of several checks' counts for them all.
 */
export class Observer {
  private readonly windows = new Map<PlannedCheck, Window>();
  private readonly running = new Set<PlannedCheck>();
  private readonly watched = new Map<string, TreeEntry[]>();
  private turn: Promise<unknown> = Promise.resolve();

  /** `mayRun` are the checks of this checkout that this run may start. What a check `overlooks` is not watched. */
  constructor(
    private readonly watch: Watch,
    private readonly measurer: Measurer,
    private files: TreeEntry[],
    private readonly reads: Reads,
    private readonly mayRun: PlannedCheck[],
    private readonly overlooks: (check: PlannedCheck, path: string) => boolean,
  ) {}

  /** Whether the two may run at the same time. */
  allowsBoth(one: PlannedCheck, other: PlannedCheck): boolean {
    return !this.disturbs(one, other) && !this.disturbs(other, one);
  }

  begin(check: PlannedCheck): Promise<void> {
    return this.inTurn(async () => {
      // A service remembers what it has read, for any check that uses it later.
      const sharers = check.services.length > 0 ? this.mayRun.filter(({ services }) => services.length > 0) : [];
      if ([check, ...sharers].some(({ inputs }) => inputs === "install")) {
        this.files = await this.measurer.files();
        this.watched.clear();
      }
      this.collect();
      if (this.running.size === 0) {
        // An install watches nearly every file, and seldom runs.
        const coming = this.mayRun.filter((other) => other === check || other.inputs !== "install");
        await this.watch.cover(new Set(coming.flatMap((other) => this.watchedBy(other).map(({ path }) => path))));
      }
      for (const one of [check, ...sharers]) if (one.inputs && !this.windows.has(one)) await this.open(one);
      this.running.add(check);
    });
  }

  /**
   * With `lingers`, it has left a process, whose later reads are its own too. `inspect` is drover's own look at the
   * checkout, which may read files itself. Returns what the check has newly been seen to open.
   */
  end(
    check: PlannedCheck,
    how: { passed: boolean; lingers: boolean },
    inspect: () => Promise<void>,
  ): Promise<string[]> {
    return this.inTurn(async () => {
      this.collect();
      const own = this.windows.get(check);
      for (const [owner, { opened, suspected, excused }] of this.windows) {
        const verified = owner === check && how.passed && !excused && suspected.length === 0;
        if (owner === check || !this.running.has(owner)) this.reads.add(owner, { opened, suspected, verified });
      }
      if (!how.lingers) this.windows.delete(check);
      await inspect();
      this.collect();
      this.running.delete(check);
      return own?.opened ?? [];
    });
  }

  private inTurn<T>(action: () => Promise<T>): Promise<T> {
    const result = this.turn.then(action);
    this.turn = result.catch(() => {});
    return result;
  }

  private async open(check: PlannedCheck): Promise<void> {
    const watched = this.watchedBy(check).filter(({ path }) => !this.overlooks(check, path));
    const unopened = new Map(watched.map((entry) => [entry.path, entry]));
    const { verified, suspected } = this.reads.of(check);
    await this.watch.arm(suspected, true);
    // Other inputs leave sources out, and new times on those at every run would spoil incremental builds.
    await this.watch.arm([...unopened.keys()], check.inputs === "auto" || !verified);
    this.windows.set(check, { unopened, opened: [], suspected: [], excused: false });
  }

  /** What is only suspected is watched too, so that it can be cleared. */
  private watchedBy(check: PlannedCheck): TreeEntry[] {
    if (!check.inputs) return [];
    const rule = ruleFor(check, this.reads.certain(check));
    const watched =
      this.watched.get(rule.id) ?? [...this.files, HISTORY_ENTRY].filter((one) => !this.expects(rule, one));
    this.watched.set(rule.id, watched);
    return watched;
  }

  private expects(rule: Rule, entry: TreeEntry): boolean {
    return entry === HISTORY_ENTRY ? rule.countsHistory : rule.counts(entry);
  }

  /** Written inputs are the user's word, so once they have been verified, a neighbour's own reads are no doubt. */
  private trustsNeighbours(check: PlannedCheck): boolean {
    return isWritten(check) && this.reads.of(check).verified;
  }

  private disturbs(reader: PlannedCheck, watcher: PlannedCheck): boolean {
    if (this.reads.of(watcher).suspected.length > 0) return true;
    if (this.trustsNeighbours(watcher)) return false;
    const rule = this.reads.rule(reader);
    return this.watchedBy(watcher).some((entry) => this.expects(rule, entry));
  }

  private collect(): void {
    for (const [owner, window] of this.windows) {
      const others = this.running.has(owner) ? [...this.running].filter((other) => other !== owner) : [];
      for (const [path, entry] of window.unopened) {
        if (!this.watch.wasOpened(path)) continue;
        window.unopened.delete(path);
        const isTheirs = (other: PlannedCheck): boolean => this.expects(this.reads.rule(other), entry);
        if (others.length === 0) window.opened.push(path);
        else if (this.trustsNeighbours(owner) && others.some(isTheirs)) window.excused = true;
        else window.suspected.push(path);
      }
    }
  }
}
