// A lockfile holds more than its packages: install scripts, who depends on what, overrides. A changed line is left out
// only where it is known to repeat the summary.
import type { LockedPackage } from "../../git/lockfile/lockfile.ts";

type Field = keyof LockedPackage;

/** Lines that give one field of a package, and nothing more. */
const PLAIN_LINES: [Field, RegExp][] = [
  ["name", /^"node_modules\/([^"]+)": \{$/],
  ["name", /^name = "([^"]+)"$/],
  ["version", /^"?version"?(?::| =)? "([^"]+)",?$/],
  ["source", /^"?(?:resolved|source)"?(?::| =)? "([^"]+)",?$/],
  ["integrity", /^"?(?:integrity|checksum)"?(?::| =)? "?([^"]+)"?,?$/],
  ["integrity", /^resolution: \{integrity: ([^\s,]+)\}$/],
  ["integrity", /^\S+ v\S+ (h1:\S+)$/],
];
const PUNCTUATION = /^([[\]{},]*|\[\[package\]\])$/;
const HASH = /[\w+/=:-]{20,}/g;

interface Line {
  sign: string;
  number: number;
  text: string;
  /** The field and its value, if it is a plain line. */
  fact?: string;
}

function factOf(text: string): string | undefined {
  for (const [field, pattern] of PLAIN_LINES) {
    const value = pattern.exec(text)?.[1];
    if (value) return `${field} ${value}`;
  }
  return undefined;
}

function readHunk(hunk: string): Line[] {
  const [header = "", ...lines] = hunk.split("\n");
  let [old = 0, now = 0] = header.match(/(?<=[-+])\d+/g)?.map(Number) ?? [];
  return lines
    .filter((line) => !line.startsWith("\\"))
    .map((line) => {
      const [sign, text] = [line.charAt(0), line.slice(1).trimEnd()];
      const number = sign === "-" ? old : now;
      if (sign !== "+") old++;
      if (sign !== "-") now++;
      return { sign, number, text, fact: factOf(text.trim()) };
    });
}

/** The lines that repeat these packages. A value on more lines than packages is also somewhere the parser did not look. */
function repeating(lines: Line[], packages: LockedPackage[]): Line[] {
  const facts = packages.flatMap((one) => Object.entries(one).map(([field, value]) => value && `${field} ${value}`));
  const owners = Map.groupBy(facts, (fact) => fact || "");
  return [...Map.groupBy(lines, ({ fact }) => fact)].flatMap(([fact, same]) =>
    fact && same.length <= (owners.get(fact)?.length ?? 0) ? same : [],
  );
}

/** An unchanged line that helps to place a change. An address or a hash is long, and does not. */
function isLandmark({ sign, fact = "" }: Line): boolean {
  return sign === " " && !/^(source|integrity) /.test(fact);
}

function hashNames(packages: LockedPackage[]): Map<string, string> {
  return new Map(
    packages.flatMap(({ name, version, integrity }) =>
      (integrity?.split(" ") ?? []).map((hash) => [hash, `<hash of ${name} ${version}>`.replace(/\s/g, " ")] as const),
    ),
  );
}

/** The changed lines that the packages which went and came do not account for, with their context. */
export function remainingLines(hunksText: string, gone: LockedPackage[], come: LockedPackage[]): string[] {
  const hunks = hunksText.split("\n@@ ").slice(1).map(readHunk);
  const bySign = Map.groupBy(hunks.flat(), ({ sign }) => sign);
  const told = new Set([...repeating(bySign.get("-") ?? [], gone), ...repeating(bySign.get("+") ?? [], come)]);
  const [oldHashes, newHashes] = [hashNames(gone), hashNames(come)];
  const isNews = (line: Line): boolean => line.sign !== " " && !told.has(line) && !PUNCTUATION.test(line.text.trim());

  function written({ sign, number, text }: Line): string {
    const hashes = sign === "-" ? oldHashes : newHashes;
    return `${sign}${number}: ${text.replace(HASH, (word) => hashes.get(word) ?? word)}`;
  }

  return hunks
    .filter((lines) => lines.some(isNews))
    .flatMap((lines) => {
      const kept = new Set(lines.filter((line) => isLandmark(line) || isNews(line)));
      // A name stays above the lines that are about it.
      const names = new Map<string, Line>();
      for (const line of lines) {
        if (line.fact?.startsWith("name ")) names.set(line.sign, line);
        if (isNews(line)) kept.add(names.get(line.sign) ?? line);
      }
      return lines.filter((line) => kept.has(line)).map(written);
    });
}
