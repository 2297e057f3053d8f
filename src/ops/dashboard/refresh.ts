import { loadSettings } from "../../config/settings.ts";
import { scheduleOf } from "../../service/schedule.ts";
import { type ForgeHealth, forgeHealth } from "../../status/freshness.ts";
import { Presence, SERVICE } from "../../system/presence.ts";
import { MINUTE_MS } from "../../system/time.ts";
import { callerOf, type OpContext } from "../context.ts";

/** A time in the future is that of a clock which has been put back. */
function isWithin(ms: number, time: number | null): boolean {
  return time !== null && Date.now() >= time && Date.now() - time < ms;
}

/** Looks at the forges as often as the service would, however often it is asked to, and acts on nothing. */
export class Refresher {
  private startedAt: number | null = null;
  private underWay: Promise<void> | undefined;
  /** By host: when the last listing that was this one's own began. */
  private readonly own = new Map<string, number | null>();

  constructor(private readonly context: OpContext) {}

  /** Ends when the summaries are as fresh as they will get. */
  refresh(): Promise<void> {
    this.underWay ??= this.lookIfDue().finally(() => {
      this.underWay = undefined;
    });
    return this.underWay;
  }

  async idle(): Promise<void> {
    await this.underWay?.catch(() => {});
  }

  private async lookIfDue(): Promise<void> {
    const { store } = this.context;
    const settings = await loadSettings();
    const { interval } = scheduleOf(settings);
    if (isWithin(interval, this.startedAt)) return;
    // A service may run and not sweep: outside working hours, or with no token.
    const hasService = new Presence().has(SERVICE);
    const isKeptFresh = ({ host, lookedAt }: ForgeHealth): boolean =>
      hasService && lookedAt !== this.own.get(host) && isWithin(2 * interval + MINUTE_MS, lookedAt);
    const known = forgeHealth(store);
    const skipped = known.filter((one) => isWithin(interval, one.triedAt) || isKeptFresh(one)).map(({ host }) => host);
    if (known.length > 0 && skipped.length === known.length) return;
    this.startedAt = Date.now();
    const { Rounds } = await import("../../service/rounds.ts");
    await new Rounds(callerOf(this.context)).refresh(settings, skipped);
    for (const { host, lookedAt } of forgeHealth(store)) if (!skipped.includes(host)) this.own.set(host, lookedAt);
  }
}
