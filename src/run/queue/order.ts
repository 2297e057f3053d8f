// Which of the checks that wait on this machine may start.

/** A check that runs, or waits to. */
export interface Claim {
  /** The check's place in its run's plan. */
  index: number;
  key?: string;
  since: number;
  running: boolean;
}

/** What one run holds and asks for. */
export interface Entry {
  run: string;
  pid: number;
  background: boolean;
  /** It starts a check only while the machine runs fewer than this. */
  limit: number;
  /** The runs whose checks started this one. */
  inside: string[];
  claims: Claim[];
  /** When its checks ended whose successors have yet to ask. Background work leaves their shares alone for a moment. */
  freedAt: number[];
}

/** What a check waits for: a share of the machine, or another run's check with its key. */
export type Wait = "share" | "key";

export const HANDOVER_MS = 2000;

const runs = ({ claims }: Entry): boolean => claims.some(({ running }) => running);
const waits = ({ claims }: Entry): boolean => claims.some(({ running }) => !running);

/** Whether no share is sure to come free: each could be held by a check that waits for one which has not started. */
function isStandstill(entries: Entry[]): boolean {
  const waiting = new Set(entries.filter(waits).flatMap(({ run, inside }) => [run, ...inside]));
  return entries.filter(runs).every(({ run }) => waiting.has(run));
}

/** The verdict on each waiting claim. `idle` is a run whose checks have long used no processor. */
export function admit(entries: Entry[], now: number, idle?: string): Map<Claim, Wait | "start"> {
  const all = entries.flatMap((entry) => entry.claims.map((claim) => ({ entry, claim })));
  const started = all.filter(({ claim }) => claim.running);
  const queue = all
    .filter(({ claim }) => !claim.running)
    .sort(
      (a, b) =>
        Number(a.entry.background) - Number(b.entry.background) ||
        a.claim.since - b.claim.since ||
        a.entry.run.localeCompare(b.entry.run),
    );
  const hosts = new Set(entries.flatMap(({ inside }) => inside));
  const handedOver = entries
    .flatMap(({ background, freedAt }) => (background ? [] : freedAt))
    .filter((at) => Math.abs(now - at) < HANDOVER_MS).length;
  let stalled = isStandstill(entries) ? idle : undefined;

  const verdicts = new Map<Claim, Wait | "start">();
  for (const { entry, claim } of queue) {
    const isNested = entry.inside.length > 0;
    // A check that runs drover may be waiting for this very run.
    const holders = started.filter((other) => !(isNested && hosts.has(other.entry.run)));
    const hasRoom = started.length + (entry.background ? handedOver : 0) < entry.limit;
    const usesHostsShare = isNested && !started.some((other) => other.entry === entry);
    if (claim.key && holders.some((other) => other.claim.key === claim.key)) verdicts.set(claim, "key");
    else if (!hasRoom && !usesHostsShare && entry.run !== stalled) verdicts.set(claim, "share");
    else {
      verdicts.set(claim, "start");
      started.push({ entry, claim });
      stalled = undefined;
    }
  }
  return verdicts;
}
