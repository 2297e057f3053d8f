import { type JobFailure, tellsOfTimeLimit } from "../../forge/progress.ts";
import { isSetupFault } from "./ci-setup.ts";
import { anyPattern, isExpectation, isHarmlessLine, isQuotedCode, namesFailingTest, ownLines } from "./lines.ts";
import { readLog } from "./steps.ts";
import { isWrittenToSumUp, sumsUpOthers } from "./summing.ts";

export type FailureKind = "billing" | "runner" | "setup" | "summary" | "transient" | "real";

const BILLING = /spending limit|payments? (?:have |has )?failed|billing|budget is preventing/i;

const tellsOfLostRunner: (line: string) => boolean = anyPattern(
  /\brunner\b.* (?:lost communication with the server|has received a shutdown signal)/i,
  /not acquired by runner|no (?:matching )?(?:online )?runners? (?:is |was |are )?(?:matching|available|found|online|with)/i,
  /(?:waiting for|awaiting) a runner|runner (?:\S+ )?(?:is|went) offline|failed to be acquired/i,
);

const tellsOfPassingTrouble: (line: string) => boolean = anyPattern(
  // The network
  /\b(?:ECONN(?:RESET|REFUSED|ABORTED)|E(?:SOCKET)?TIMEDOUT|EAI_AGAIN|ENOTFOUND|E(?:NET|HOST)UNREACH|E50[234]|E429)\b/,
  /connection (?:was )?(?:reset|refused|timed out|aborted)|socket hang up|network is unreachable|i\/o timeout/i,
  /could not resolve host|temporary failure (?:in name resolution|resolving)|handshake timeout|read timed out/i,
  /bad gateway|service (?:temporarily )?unavailable|gateway time-?out|too ?many ?requests|rate limit exceeded/i,
  /\b(?:HTTP|status(?: code)?|returned error):? (?:429|50[234])\b|remote end hung up|early EOF/i,
  /too many (?:429|50[0234]) error responses|Max retries exceeded with url/,
  // Locks and resources
  /\b(?:EADDRINUSE|EBUSY|ETXTBSY|EMFILE|ENOSPC|ENOMEM|OOMKilled)\b/,
  /could not (?:get|acquire|obtain) lock|database is locked|deadlock detected|lock wait timeout|waiting to lock/i,
  /\.lock': File exists|address already in use|text file busy|resource temporarily unavailable/i,
  /no space left on device|too many open files|out of memory|cannot allocate memory|exit code 137\b/i,
  // Time
  /timed out (?:after|in|waiting)|exceeded timeout of|timeout (?:of )?\d+ ?ms exceeded|deadline exceeded/i,
  /\bTimeout(?:Error|Exception|::Error)\b|Failed: Timeout|execution expired/,
  /(?:did not|didn't|failed to) (?:complete|finish|respond|start|become ready) (?:in time|within \d)/i,
  /\btests? (?:timeout|timed out)(?:$|[,.!])/i,
);

const WORKSPACE = /^(?:.*\/(?:_?work|__w|workspace)|[A-Z]:\/a)\/[^/]+\/[^/]+\/|^\/github\/workspace\/|^(?:\.\.?\/)+/;
const VENDORED = /(?:^|\/)(?:node_modules|site-packages|\.cargo|gems|pkg\/mod)\//;
// These languages' tools print a file's name without its folder.
const TELLING_NAME =
  /^(?!(?:main|utils?|helpers?|types|client|server|config|app|errors?|test)\.)[^/]+\.(?:go|java|kt|scala|swift)$/i;

function pathsIn(line: string): string[] {
  const words = line.replaceAll("\\", "/").match(/(?:\b[A-Z]:(?=\/))?[\p{L}\d_@+./-]+/gu) ?? [];
  return words.filter((word) => !VENDORED.test(word)).map((word) => word.replace(WORKSPACE, "").replace(/\.$/, ""));
}

/** "a/b/c" gives "b/c" and "c". */
function endingsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(index + 1));
}

function namesAny(lines: string[], changedPaths: string[]): boolean {
  const isTelling = (path: string): boolean => path.includes("/") || TELLING_NAME.test(path);
  const changed = new Set(changedPaths);
  // A tool that runs in one package of many prints paths from there.
  const shortened = new Set(changedPaths.flatMap(endingsOf).filter(isTelling));
  const isChanged = (path: string): boolean =>
    changed.has(path) ||
    shortened.has(path) ||
    (path.startsWith("/") && endingsOf(path).some((ending) => isTelling(ending) && changed.has(ending)));
  return lines.some((line) => pathsIn(line).some(isChanged));
}

/** "transient" only earns a re-run: it is a flake once that passes. */
export function classify(facts: {
  failure: JobFailure;
  description: string;
  /** Of the log alone. */
  excerpt: string;
  changedPaths: string[];
}): FailureKind {
  const { failure, description, excerpt, changedPaths } = facts;
  const notes = [...failure.notes, description].flatMap(ownLines);
  if (!failure.started && notes.some((note) => BILLING.test(note))) return "billing";

  const lines = ownLines(excerpt).filter((line) => !isHarmlessLine(line) && !/^Run |^\S+:$/.test(line));
  const fromRunner = lines.filter((line) => /^(?:Error: )?The (?:hosted |self-hosted )?runner\b/.test(line));
  if ([...notes, ...fromRunner].some(tellsOfLostRunner)) return "runner";

  const log = readLog(failure.log);
  const namesChange = namesAny([...notes, ...lines], changedPaths);
  if (!namesChange && isSetupFault(log, notes, changedPaths)) return "setup";
  if (sumsUpOthers(log) || (failure.definition && isWrittenToSumUp(failure.definition))) return "summary";

  // Notes include warnings from steps that passed, so they count only where there is no log.
  const errors = lines.length > 0 ? lines : notes;
  // A test's name is no evidence, but pytest puts the error after it.
  const messages = errors.map((line) => (namesFailingTest(line) ? (/^[A-Z]+ \S+ - (.*)/.exec(line)?.[1] ?? "") : line));
  const isEvidence = (line: string): boolean =>
    tellsOfPassingTrouble(line) && !isQuotedCode(line) && !isExpectation(line);
  return (messages.some(isEvidence) || notes.some(tellsOfTimeLimit)) && !namesChange ? "transient" : "real";
}
