import { posix } from "node:path";
import { type FileDiff, linesOf } from "../../git/diff.ts";
import { regeneratorFor } from "../../repair/conflicts/lockfiles.ts";
import { plural } from "../../system/text.ts";
import { protection } from "./protected.ts";
import { gainedSecret, type SecretOptions } from "./secrets.ts";
import { weakenedSetup } from "./test-setup.ts";
import { weakenedTests } from "./weakened-tests.ts";

export interface GuardOptions extends SecretOptions {
  /** Globs, on top of the default ones. */
  protectedPaths: string[];
  /** Exact paths. */
  configFiles: string[];
  mostLines: number;
  mostFiles: number;
}

export interface Trip {
  guard: "protected" | "conflict-marker" | "secret" | "test" | "size";
  path?: string;
  /** A whole sentence that names the file. It never quotes the file's content. */
  message: string;
}

const OTHER_LOCKFILES =
  /\.lock$|\.lockfile$|^(Package\.resolved|packages\.lock\.json|go\.work\.sum|\.terraform\.lock\.hcl)$/;
const PROSE = /\.(mdx?|markdown|rst|adoc|txt)$|(^|\/)[A-Z]+$/;

function hasMarker({ path, patch }: FileDiff): boolean {
  // In prose, a row of equals signs underlines a heading.
  const isMarker = (line: string): boolean =>
    /^(<{7,}|>{7,}|\|{7,}) \w|^(<{7}|>{7}|\|{7})(\s|$)/.test(line) || (/^={7}\r?$/.test(line) && !PROSE.test(path));
  return linesOf(patch, "+").some(isMarker);
}

async function secretsIn(files: FileDiff[], options: SecretOptions): Promise<Trip[]> {
  const trips: Trip[] = [];
  for (const file of files) {
    const message = await gainedSecret(file, options);
    if (message) trips.push({ guard: "secret", path: file.path, message });
  }
  return trips;
}

function oversize(files: FileDiff[], { mostLines, mostFiles }: GuardOptions): Trip[] {
  const counted = files.filter(({ path }) => !regeneratorFor(path, "") && !OTHER_LOCKFILES.test(posix.basename(path)));
  const lines = counted.reduce((sum, { patch }) => sum + linesOf(patch, "+").length + linesOf(patch, "-").length, 0);
  const over = (count: number, most: number, noun: string): Trip[] =>
    count > most
      ? [{ guard: "size", message: `The change touches ${plural(count, noun)}; the limit is ${most}.` }]
      : [];
  return [...over(lines, mostLines, "line"), ...over(counted.length, mostFiles, "file")];
}

/** Every reason to hold an agent's change for the user instead of pushing it. */
export async function checkGuards(files: FileDiff[], options: GuardOptions): Promise<Trip[]> {
  const whyProtected = protection(options.protectedPaths, options.configFiles);
  const each = (guard: Trip["guard"], reason: (file: FileDiff) => string | undefined): Trip[] =>
    files.flatMap((file) => {
      const message = reason(file);
      return message ? [{ guard, path: file.path, message }] : [];
    });
  return [
    ...each("protected", whyProtected),
    ...each("conflict-marker", (file) => (hasMarker(file) ? `${file.path} has a conflict marker.` : undefined)),
    ...(await secretsIn(files, options)),
    ...weakenedTests(files).map((found): Trip => ({ guard: "test", ...found })),
    ...each("test", weakenedSetup),
    ...oversize(files, options),
  ];
}
