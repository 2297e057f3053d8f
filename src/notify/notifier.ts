import type { Letter } from "../store/outbox.ts";

export const NOTICE_TIMEOUT_MS = 10_000;

/** A channel or a team, and how to reach it. */
export interface NoticeTarget {
  target: string;
  token: string;
  api?: string;
}

export interface Notifier<Payload = unknown> {
  /** Sends a letter, unless it turns out to have arrived already. */
  deliver(letter: Letter<Payload>): Promise<void>;
  /** Throws unless letters would arrive. Returns where they would, in words. With `dryRun` it writes nothing. */
  validate(dryRun: boolean): Promise<string>;
}

export class RateLimited extends Error {
  constructor(readonly until: number) {
    super("rate limited");
  }
}

/** The service works, but will not take this one letter. */
export class Refused extends Error {}

/** A web address that is safe inside Slack's and Markdown's link syntax, or nothing. */
export function linkable(url: string | undefined): string | undefined {
  const href = URL.parse(url ?? "")?.href;
  if (!href || !/^https?:/.test(href) || href.length > 500) return undefined;
  return href.replace(/[|<>()\\]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
}
