import { digest } from "../system/hash.ts";
import { oneLine, printable } from "../system/text.ts";
import { linkable } from "./notifier.ts";

const MOST_LOG = 6000;

export interface FlakeReport {
  repo: string;
  signature: string;
  /** Names the failed try. */
  occurrence: string;
  title: string;
  check: string;
  url?: string;
  excerpt?: string;
}

export function occurrenceKey({ repo, signature, occurrence }: FlakeReport): string {
  return digest(repo, signature, occurrence).slice(0, 20);
}

export function trimmed(flake: FlakeReport): FlakeReport {
  const excerpt = printable(flake.excerpt ?? "");
  // Whole lines only: half of a secret would no longer be recognised as one.
  const end = excerpt.length > MOST_LOG ? excerpt.slice(-MOST_LOG).replace(/^(.*\n|\S*)/, "") : excerpt;
  return { ...flake, url: linkable(flake.url), excerpt: end };
}

export function issueTitle({ repo, title }: FlakeReport): string {
  return oneLine(`Flaky in ${repo.split("/").slice(-2).join("/")}: ${title}`, 200);
}

/** Markdown, with all that others wrote in a code block that it cannot close. */
export function occurrenceText(flake: FlakeReport): string {
  const facts = `${oneLine(flake.repo, 200)}: ${oneLine(flake.check, 200)}\n${oneLine(flake.title, 500)}`;
  const quoted = `${facts}\n\n${flake.excerpt ?? ""}`.trim();
  const fence = "`".repeat(Math.max(2, ...(quoted.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const check = flake.url ? `[A check](${flake.url})` : "A check";
  return `${check} failed, then passed on the same commit.\n\n${fence}\n${quoted}\n${fence}\n\ndrover ${occurrenceKey(flake)}`;
}
