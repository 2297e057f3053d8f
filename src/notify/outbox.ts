import { mask, withTexts } from "../config/mask.ts";
import { secret } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import { enqueue, type Letter, markDone, markRefused, markTried, nextLetter, pruneOutbox } from "../store/outbox.ts";
import type { Store } from "../store/store.ts";
import { digest, newId } from "../system/hash.ts";
import { lockPath, tryLock } from "../system/lock.ts";
import { plural } from "../system/text.ts";
import type { Backoff } from "../system/time.ts";
import { pauseAfter } from "../system/time.ts";
import { type FlakeReport, occurrenceKey, trimmed } from "./flake-report.ts";
import { type NoticeTarget, RateLimited, Refused } from "./notifier.ts";
import { describeFailure, SERVICE_NAMES, SERVICES, type ServiceName } from "./services.ts";
import { fitted, type SlackLine } from "./slack-message.ts";

const KEEP_DAYS = 30;
const KEEP_MOST = 1000;
const MOST_REFUSALS = 5;
/** After this no further letter is begun, so that a backlog does not hold up a sweep. */
const FLUSH_MS = 5000;
const RETRY: Backoff = { firstMs: 15_000, longestMs: 900_000 };
const LONGEST_PAUSE_MS = 3_600_000;

interface Pause {
  until: number;
  failures: number;
  /** A digest of the destination: new settings or a new token end the pause. */
  of: string;
  problem?: string;
}

/** When a letter is queued and again when it is sent, which another process with other variables may do. */
function withoutSecrets<Payload>(payload: Payload): Payload {
  return withTexts(payload, mask, ["text", "label", "title", "check", "excerpt", "url"]);
}

export function queueSlack(store: Store, settings: Settings, lines: SlackLine[]): void {
  if (settings.slack?.channel && lines.length > 0) enqueue(store, "slack", newId(), fitted(withoutSecrets(lines)));
}

export function queueFlake(store: Store, settings: Settings, flake: FlakeReport): void {
  if (settings.linear?.team) enqueue(store, "linear", occurrenceKey(flake), trimmed(withoutSecrets(flake)));
}

function pauseFact(service: ServiceName): string {
  return `outbox-pause ${service}`;
}

function retryTime(failures: number): number {
  return Date.now() + pauseAfter(RETRY, failures);
}

/** Sets a letter aside, so that it does not block the ones behind it. */
function setAside(store: Store, { key, refusals }: Letter): string {
  if (refusals + 1 < MOST_REFUSALS) {
    markRefused(store, key, retryTime(refusals));
    return "it will be tried again";
  }
  markDone(store, key);
  return `dropped after ${MOST_REFUSALS} tries`;
}

async function sendDue(
  store: Store,
  service: ServiceName,
  destination: NoticeTarget,
  problems: string[],
): Promise<void> {
  const notifier = await SERVICES[service].open(destination, store.memos);
  const deadline = performance.now() + FLUSH_MS;
  for (
    let letter = nextLetter(store, service);
    letter && performance.now() < deadline;
    letter = nextLetter(store, service)
  ) {
    markTried(store, letter.key);
    try {
      await notifier.deliver({ ...letter, payload: withoutSecrets(letter.payload) });
      markDone(store, letter.key);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      problems.push(`${describeFailure(service, error, destination.token)}; ${setAside(store, letter)}`);
    }
  }
}

async function flush(store: Store, service: ServiceName, settings: Settings): Promise<string[]> {
  const { name, variable } = SERVICES[service];
  const target = SERVICES[service].target(settings);
  if (!target || !nextLetter(store, service)) return [];
  using lock = tryLock(lockPath(`outbox-${service}`));
  if (!lock) return [];
  const dropped = pruneOutbox(store, service, KEEP_DAYS, KEEP_MOST);
  const problems = dropped > 0 ? [`${name}: dropped ${plural(dropped, "old message")} that could not be sent`] : [];

  const destination = { target, token: secret(variable) ?? "", api: settings[service]?.api };
  const fact = pauseFact(service);
  const of = digest(destination);
  const stored = store.memos.get<Pause | null>(fact);
  const { until, failures } = stored?.of === of ? stored : { until: 0, failures: 0 };
  // A longer pause than any that is set means that the clock was put back.
  if (Date.now() < until && until - Date.now() <= LONGEST_PAUSE_MS) return problems;
  try {
    if (!destination.token) throw new Error(`${variable} is not set; run "drover setup"`);
    await sendDue(store, service, destination, problems);
    if (stored) store.memos.keep(fact, null);
    return problems;
  } catch (error) {
    const asked = error instanceof RateLimited && error.until > Date.now() ? error.until : retryTime(failures);
    const problem = `${describeFailure(service, error, destination.token)}; its messages are kept for later`;
    store.memos.keep(fact, {
      until: Math.min(asked, Date.now() + LONGEST_PAUSE_MS),
      failures: failures + 1,
      of,
      problem,
    });
    return [...problems, problem];
  }
}

/** Why messages are waiting. Unlike a flush's answer, it holds between one try and the next. */
export function outboxTrouble(store: Store, settings: Settings): string[] {
  return SERVICE_NAMES.filter((service) => SERVICES[service].target(settings) && nextLetter(store, service)).flatMap(
    (service) => store.memos.get<Pause | null>(pauseFact(service))?.problem ?? [],
  );
}

/** Sends what is due and returns what went wrong. It never throws. */
export async function flushOutbox(store: Store, settings: Settings): Promise<string[]> {
  const flushes = SERVICE_NAMES.map((service) =>
    flush(store, service, settings).catch((error: unknown) => [describeFailure(service, error, undefined)]),
  );
  return (await Promise.all(flushes)).flat();
}
