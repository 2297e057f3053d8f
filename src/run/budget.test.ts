import { afterEach, expect, setSystemTime, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Store } from "../store/store.ts";
import { pullSubject } from "../store/subject.ts";
import { allot, balancesOf, budgetsOf, raiseLimit } from "./budget.ts";
import { Reservation } from "./reservation.ts";

const balance = (name, limitUsd, spentUsd, reservedUsd = 0, calls = reservedUsd ? 1 : 0) => ({
  ...{ name, limitUsd, spentUsd, reservedUsd, calls },
});
const PULL = balance("pull", 20, 0);

test.each([
  ["all that the tightest limit leaves", [PULL, balance("day", 50, 38)], {}, { usd: 12 }],
  ["what others have not reserved", [PULL, balance("day", 50, 0, 40)], {}, { usd: 10 }],
  ["a wait, rather than a crumb", [PULL, balance("day", 50, 6, 40)], {}, "wait"],
  ["a crumb, if that is all there is", [PULL, balance("day", 50, 49.9)], {}, { usd: 0.1 }],
  ["a wait while an estimate may yet fall", [PULL, balance("day", 50, 51, 0, 1)], {}, "wait"],
  ["nothing of a rounding error", [balance("pull", 0.8, 0.7 + 0.1)], {}, { usedUp: balance("pull", 0.8, 0.7 + 0.1) }],
  ["a third, beside two judges", [balance("review", 15, 0, 10)], { among: 3 }, { usd: 5 }],
  ["none of the other judges' money", [balance("review", 15, 3, 10)], { among: 3 }, { usd: 2 }],
  ["enough for a part, if a third is not", [balance("review", 15, 12)], { among: 3, leastUsd: 2 }, { usd: 2 }],
  ["its turn, if the rest is not enough", [balance("review", 15, 12, 2)], { among: 3, leastUsd: 2 }, "wait"],
])("a call gets %s", (_, balances, share, expected) => {
  expect(allot(balances, { among: 1, leastUsd: 0, ...share })).toEqual(expected);
});

const subject = pullSubject("forge.example/acme/app", 1);

function ledger() {
  const folder = mkdtempSync(join(tmpdir(), "drover-ledger-"));
  const store = new Store(folder);
  const balances = () => balancesOf(store, { subject, budgets: budgetsOf({}) });
  return { store, balances, [Symbol.dispose]: () => rmSync(folder, { recursive: true }) };
}

afterEach(() => setSystemTime());

test("a call that runs through midnight is booked on each day, and its reservation holds on the second", () => {
  using it = ledger();
  setSystemTime(new Date(2030, 0, 1, 23, 59));
  using call = new Reservation(it.store, subject, 20);
  call.book("fix", { tokens: 10, costUsd: 6 });
  setSystemTime(new Date(2030, 0, 2, 0, 1));
  expect(it.balances()).toEqual([balance("pull", 20, 6, 14), balance("day", 50, 0, 14)]);
  call.book("fix", { tokens: 20, costUsd: 9 });
  expect(it.balances()).toEqual([balance("pull", 20, 9, 11), balance("day", 50, 3, 11)]);
  // Yesterday's estimate was too high, which is no credit for today.
  call.book("fix", { tokens: 20, costUsd: 4 });
  expect(it.balances()).toEqual([balance("pull", 20, 4, 16), balance("day", 50, 0, 16)]);
});

test("a raise makes good what went past the limit, and that of a day ends at midnight", () => {
  using it = ledger();
  setSystemTime(new Date(2030, 0, 1, 12));
  {
    using call = new Reservation(it.store, subject, 20);
    call.book("fix", { tokens: 0, costUsd: 52 });
  }
  for (const one of it.balances()) raiseLimit(it.store, subject, one, 5);
  expect(it.balances()).toEqual([balance("pull", 57, 52), balance("day", 57, 52)]);
  setSystemTime(new Date(2030, 0, 2, 12));
  expect(it.balances()).toEqual([balance("pull", 57, 52), balance("day", 50, 0)]);
});
