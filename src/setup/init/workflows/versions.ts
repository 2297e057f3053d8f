const NODE_RELEASES = [
  "argon",
  "boron",
  "carbon",
  "dubnium",
  "erbium",
  "fermium",
  "gallium",
  "hydrogen",
  "iron",
  "jod",
  "krypton",
];
const UNSTABLE =
  /nightly|beta|alpha|canary|experimental|insiders|preview|snapshot|(^|[^a-z])(rc|dev|head|next|tip|edge|main|master|ea)([^a-z]|$)/i;
const OTHER_RUNTIME = /pypy|graalpy|jruby|truffleruby|^(py)?3\.?\d+t$/i;
const NEWEST = /^(stable|latest|current|node|ruby|lts(\/.*)?|oldstable|\*|x)$/i;

export function isUnstable(version: string): boolean {
  return UNSTABLE.test(version) || OTHER_RUNTIME.test(version);
}

/** Whether a matrix value names a version of something, as `22.x`, `py311`, `g++-13` and `rails_7_1` do. */
export function looksLikeVersion(text: string): boolean {
  return (
    NEWEST.test(text) ||
    isUnstable(text) ||
    /\d[._]\d|^[v^~=<>]*\d+(\.x)?$|(py|node|jdk|django|rails|[@=+c]|clang)-?\d+$/i.test(text)
  );
}

/** The numbers of a version; none for one such as `stable`. */
function numbersOf(version: string): number[] {
  const release = NODE_RELEASES.indexOf(version.toLowerCase().replace("lts/", ""));
  if (release >= 0) return [4 + 2 * release];
  const dotted = version.replace(/^(py)?3(\d\d?)(?![\d.])/, (whole, py, minor) => (py ? `3.${minor}` : whole));
  return /\d+([._]\d+)*/.exec(dotted)?.[0].split(/[._]/).map(Number) ?? [];
}

const magnitude = (numbers: number[]): number =>
  numbers.slice(0, 3).reduce((sum, part, at) => sum + part / 1000 ** at, 0);

/** Larger for a newer version. */
export function recencyOf(version: string): number {
  const numbers = numbersOf(version);
  return numbers.length > 0
    ? magnitude(numbers)
    : /^(stable|latest|current|node|ruby|lts\/\*)$/i.test(version)
      ? 1e6
      : 0;
}

/** 0 when the machine's version is the one wanted. One that names no number comes next, then the others by nearness. */
export function distance(wanted: string, installed: string): number {
  const [asked, here] = [numbersOf(wanted), numbersOf(installed)];
  if (asked.length === 0) return 0.5;
  if (asked.every((part, at) => part === here[at])) return 0;
  return 1 + Math.abs(magnitude(asked) - magnitude(here.slice(0, asked.length)));
}

/** A setup action's version as the config's `tools` takes it. Of several, the nearest to this machine's. */
export function toolVersion(written: string, installed: string | undefined): string {
  const listed = written
    .split(/[\n,]/)
    .map((one) => one.trim())
    .filter(Boolean);
  const version =
    (installed ? listed.toSorted((a, b) => distance(a, installed) - distance(b, installed))[0] : listed.at(-1)) ?? "";
  if (version.includes("$")) return "*";
  if (/^[\^~<>]=? ?\d/.test(version)) return version;
  return numbersOf(version).join(".") || "*";
}
