import type { Tree, TreeChanges, TreeEntry } from "../../git/tree.ts";
import type { Memos } from "../../store/memos.ts";
import { digest } from "../../system/hash.ts";

const LARGEST_BLOB = 100_000;
const FILES_AT_ONCE = 1000;

/** A way to sum a tree up, file by file. `blob` is absent when it was not wanted, or is too large. */
export interface Measure {
  /** The same for two that give the same answers. */
  id: string;
  wantsBlob?(entry: TreeEntry): boolean;
  /** What the file adds to the digest, if anything. */
  weigh(entry: TreeEntry, blob: Buffer | undefined): string | undefined;
  /** Facts that are true of the tree while any file gives them. */
  notes?(entry: TreeEntry, blob: Buffer | undefined): string[];
}

export interface Measured {
  digest: string;
  notes: Set<string>;
}

interface Sum {
  tree: string;
  /** The sum of the files' hashes, in hex. */
  total: string;
  notes: Record<string, number>;
}

function add(sum: Sum, measure: Measure, entries: TreeEntry[], blobs: Map<string, Buffer>, sign: 1 | -1): void {
  let total = BigInt(`0x${sum.total}`);
  for (const entry of entries) {
    const blob = measure.wantsBlob?.(entry) ? blobs.get(entry.oid) : undefined;
    const text = measure.weigh(entry, blob);
    if (text !== undefined) total += BigInt(sign) * BigInt(`0x${Bun.CryptoHasher.hash("sha512", text, "hex")}`);
    for (const note of measure.notes?.(entry, blob) ?? []) sum.notes[note] = (sum.notes[note] ?? 0) + sign;
  }
  sum.total = BigInt.asUintN(512, total).toString(16);
}

async function apply(tree: Tree, { removed, added }: TreeChanges, sums: [Measure, Sum][]): Promise<void> {
  for (let at = 0; at < Math.max(removed.length, added.length); at += FILES_AT_ONCE) {
    const [going = [], coming = []] = [removed, added].map((entries) => entries.slice(at, at + FILES_AT_ONCE));
    const wanted = [...going, ...coming].filter((entry) => sums.some(([measure]) => measure.wantsBlob?.(entry)));
    const blobs = await tree.smallBlobs(wanted, LARGEST_BLOB);
    for (const [measure, sum] of sums) {
      add(sum, measure, going, blobs, -1);
      add(sum, measure, coming, blobs, 1);
    }
  }
}

/** Sums a tree up. Each sum is kept, and the next commit's is found from it at the cost of their difference. */
export class Measurer {
  private readonly known = new Map<string, Measured>();
  private readonly diffs = new Map<string, Promise<TreeChanges | undefined>>();
  private listing: Promise<TreeEntry[]> | undefined;

  /** Without `kept`, sums are neither recalled nor kept. */
  constructor(
    readonly tree: Tree,
    private readonly kept?: { memos: Memos; clone: string },
  ) {}

  /** Every file of the tree. */
  files(): Promise<TreeEntry[]> {
    this.listing ??= this.tree.files();
    return this.listing;
  }

  /** What was worked out from an earlier commit of the clone. */
  recall<T>(question: string): T | undefined {
    return this.kept?.memos.get<T>(digest("sum", this.kept.clone, question));
  }

  remember(question: string, answer: unknown): void {
    this.kept?.memos.set(digest("sum", this.kept.clone, question), answer);
  }

  /** Only after `take`. */
  of({ id }: Measure): Measured {
    return this.known.get(id) as Measured;
  }

  async take(measures: readonly Measure[]): Promise<void> {
    const wanted = new Map(measures.filter(({ id }) => !this.known.has(id)).map((measure) => [measure.id, measure]));
    const recalled = [...wanted.values()].map((measure): [Measure, Sum] => [measure, this.lastSum(measure)]);
    const groups = Map.groupBy(recalled, ([, sum]) => sum.tree);
    await Promise.all([...groups].map(([from, sums]) => this.advance(from, sums)));
  }

  private lastSum({ id }: Measure): Sum {
    return this.recall<Sum>(id) ?? { tree: "", total: "0", notes: {} };
  }

  private async advance(from: string, sums: [Measure, Sum][]): Promise<void> {
    const changes = from ? await this.diffs.getOrInsertComputed(from, () => this.tree.changesSince(from)) : undefined;
    if (!changes) for (const [, sum] of sums) Object.assign(sum, { total: "0", notes: {} });
    await apply(this.tree, changes ?? { removed: [], added: await this.files() }, sums);
    for (const [{ id }, { total, notes }] of sums) {
      const standing = Object.entries(notes).filter(([, count]) => count > 0);
      this.known.set(id, { digest: total, notes: new Set(standing.map(([note]) => note)) });
      if (from === this.tree.treeish) continue;
      this.remember(id, { tree: this.tree.treeish, total, notes: Object.fromEntries(standing) });
    }
  }
}
