import { secret } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import { readFact, writeFact } from "../store/facts.ts";
import { enqueue, type Letter, markDone, markRefused, markTried, nextLetter, pruneOutbox } from "../store/outbox.ts";
import { digest, newId } from "../system/hash.ts";
import { lockPath, tryLock } from "../system/lock.ts";
import { plural } from "../system/text.ts";
import { type FlakeReport, occurrenceKey, trimmed } from "./flake-report.ts";
import { type Destination, RateLimited, Refused } from "./notifier.ts";
import { describeFailure, SERVICE_NAMES, SERVICES, type Service } from "./services.ts";
import { fitted, type SlackLine } from "./slack-message.ts";

const KEEP_DAYS = 30;
const KEEP_MOST = 1000;
const MOST_REFUSALS = 5;
/** After this no further letter is begun, so that a backlog does not hold up a sweep. */
const FLUSH_MS = 5000;
const LONGEST_BACKOFF_MS = 900_000;
const LONGEST_PAUSE_MS = 3_600_000;

interface Pause {
  until: number;
  failures: number;
  /** A digest of the destination: new settings or a new token end the pause. */
  of: string;
  problem?: string;
}

export function queueSlack(settings: Settings, lines: SlackLine[]): void {
  if (settings.slack?.channel && lines.length > 0) enqueue("slack", newId(), fitted(lines));
}

export function queueFlake(settings: Settings, flake: FlakeReport): void {
  if (settings.linear?.team) enqueue("linear", occurrenceKey(flake), trimmed(flake));
}

function pauseFact(service: Service): string {
  return `outbox-pause ${service}`;
}

function retryTime(failures: number): number {
  return Date.now() + Math.min(15_000 * 2 ** failures, LONGEST_BACKOFF_MS);
}

/** Sets a letter aside, so that it does not block the ones behind it. */
function setAside({ key, refusals }: Letter): string {
  if (refusals + 1 < MOST_REFUSALS) {
    markRefused(key, retryTime(refusals));
    return "it will be tried again";
  }
  markDone(key);
  return `dropped after ${MOST_REFUSALS} tries`;
}

async function sendDue(service: Service, destination: Destination, problems: string[]): Promise<void> {
  const notifier = await SERVICES[service].open(destination);
  const deadline = performance.now() + FLUSH_MS;
  for (let letter = nextLetter(service); letter && performance.now() < deadline; letter = nextLetter(service)) {
    markTried(letter.key);
    try {
      await notifier.deliver(letter);
      markDone(letter.key);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      problems.push(`${describeFailure(service, error, destination.token)}; ${setAside(letter)}`);
    }
  }
}

async function flush(service: Service, settings: Settings): Promise<string[]> {
  const { name, variable } = SERVICES[service];
  const target = SERVICES[service].target(settings);
  if (!target || !nextLetter(service)) return [];
  using lock = tryLock(lockPath(`outbox-${service}`));
  if (!lock) return [];
  const dropped = pruneOutbox(service, KEEP_DAYS, KEEP_MOST);
  const problems = dropped > 0 ? [`${name}: dropped ${plural(dropped, "old message")} that could not be sent`] : [];

  const destination = { target, token: secret(variable) ?? "", api: settings[service]?.api };
  const fact = pauseFact(service);
  const of = digest(destination);
  const stored = readFact<Pause | null>(fact);
  const { until, failures } = stored?.of === of ? stored : { until: 0, failures: 0 };
  // A longer pause than any that is set means that the clock was put back.
  if (Date.now() < until && until - Date.now() <= LONGEST_PAUSE_MS) return problems;
  try {
    if (!destination.token) throw new Error(`${variable} is not set; run "drover setup"`);
    await sendDue(service, destination, problems);
    if (stored) writeFact(fact, null);
    return problems;
  } catch (error) {
    const asked = error instanceof RateLimited && error.until > Date.now() ? error.until : retryTime(failures);
    const problem = `${describeFailure(service, error, destination.token)}; its messages are kept for later`;
    writeFact(fact, { until: Math.min(asked, Date.now() + LONGEST_PAUSE_MS), failures: failures + 1, of, problem });
    return [...problems, problem];
  }
}

/** Why messages are waiting. Unlike a flush's answer, it holds between one try and the next. */
export function outboxTrouble(settings: Settings): string[] {
  return SERVICE_NAMES.filter((service) => SERVICES[service].target(settings) && nextLetter(service)).flatMap(
    (service) => readFact<Pause | null>(pauseFact(service))?.problem ?? [],
  );
}

/** Sends what is due and returns what went wrong. It never throws. */
export async function flushOutbox(settings: Settings): Promise<string[]> {
  const flushes = SERVICE_NAMES.map((service) =>
    flush(service, settings).catch((error: unknown) => [describeFailure(service, error, undefined)]),
  );
  return (await Promise.all(flushes)).flat();
}
