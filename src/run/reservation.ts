import { dirname, join } from "node:path";
import type { Spend, SpendScope } from "../store/spend.ts";
import { deleteReservation, openSpend, reservationsIn, saveReservation, setSpend } from "../store/spend.ts";
import type { Store } from "../store/store.ts";
import type { Subject } from "../store/subject.ts";
import { remove } from "../system/files.ts";
import { newId } from "../system/hash.ts";
import { tryLock } from "../system/lock.ts";
import { startOfDay } from "../system/time.ts";

/** Held for as long as the reservation's process lives. */
function lockOf(store: Store, id: string): string {
  return join(dirname(store.path), "locks", `money-${id}`);
}

function release(store: Store, id: string): void {
  deleteReservation(store, id);
  remove(lockOf(store, id));
}

/** What each live process has yet to spend. A dead one's reservation is released, and what it booked stays booked. */
export function liveReservations(store: Store, scope: SpendScope): number[] {
  return reservationsIn(store, scope).flatMap(({ id, usd }) => {
    using lock = tryLock(lockOf(store, id));
    if (lock) release(store, id);
    return lock ? [] : [usd];
  });
}

/** Money that is set aside for one call of the agent. Make it in the transaction that found the money free. */
export class Reservation implements Disposable {
  private readonly id = newId();
  private readonly alive: Disposable | undefined;
  /** The call's rows in the ledger: one for each day on which it spent. */
  private readonly rows: { id: number; day: number; costUsd: number }[] = [];
  private booked: Spend | undefined;

  constructor(
    private readonly store: Store,
    private readonly subject: Subject,
    readonly usd: number,
  ) {
    saveReservation(store, this.id, subject, usd);
    this.alive = tryLock(lockOf(store, this.id));
  }

  /** Turns reserved money into spent money. `total` is all that the call has cost, and may correct an estimate. */
  book(role: string, total: Spend): void {
    if (Bun.deepEquals(total, this.booked)) return;
    const { store, rows } = this;
    store.transaction(() => {
      const day = startOfDay(Date.now());
      if (rows.at(-1)?.day !== day) rows.push({ id: openSpend(store, this.subject, role), day, costUsd: 0 });
      let rest = total.costUsd;
      for (const row of rows) {
        const isLast = row === rows.at(-1);
        row.costUsd = isLast ? rest : Math.min(row.costUsd, rest);
        rest -= row.costUsd;
        setSpend(store, row.id, { tokens: isLast ? total.tokens : 0, costUsd: row.costUsd });
      }
      saveReservation(store, this.id, this.subject, Math.max(0, this.usd - total.costUsd));
    });
    this.booked = total;
  }

  [Symbol.dispose](): void {
    using _alive = this.alive;
    release(this.store, this.id);
  }
}
