const ANY_RELEASE = /^(\*|x|latest|stable|oldstable|current|node|system|lts(\/(\*|-\d+))?)$/i;
const NODE_RELEASES: Record<string, string> = { gallium: "16", hydrogen: "18", iron: "20", jod: "22", krypton: "24" };

/** What is asked for as a semver range, from the notations of npm, Python, Ruby and pin files. Nothing for a channel. */
export function rangeOf(wanted: string): string | undefined {
  if (ANY_RELEASE.test(wanted)) return "*";
  if (/^lts\//i.test(wanted)) return NODE_RELEASES[wanted.slice(4).toLowerCase()] ?? "*";
  const range = wanted
    .replace(/^(v|go|(ruby|c?python|temurin|openjdk|zulu|corretto)[-@])(?=\d)/, "")
    .replace(/(\d)(\+.*|-[a-z]+|-p\d+)$/, "$1")
    .replace(/!=\s*[\d.*]+/g, "")
    .replace(/~[=>]\s*(\d+\.\d+\.\d+)/g, "~$1")
    .replace(/~[=>]\s*/g, "^")
    .replace(/===?/g, "")
    .replaceAll(",", " ")
    .trim();
  return /^[\s<>=^~v]*\d/.test(range) ? range : undefined;
}

/** The version in what a program says of itself, with a channel such as "-nightly". */
export function versionIn(tool: string, output: string): string | undefined {
  if (tool === "java") return /version "(?:1\.(?=\d\.))?([\d.]+)/.exec(output)?.[1];
  return /(?<!\d)\d+(\.\d+){1,2}(-(nightly|beta|alpha|rc)[\w.]*)?/.exec(output)?.[0] ?? /\d+/.exec(output)?.[0];
}

export function meetsRange(version: string, wanted: string): boolean {
  const range = rangeOf(wanted);
  if (version === wanted) return true;
  if (!range) return version.includes(`-${wanted}`);
  const [major, minor = "0", patch = "0"] = version.replace(/-.*/, "").split(".");
  return Bun.semver.satisfies([major, minor, patch].map(Number).join("."), range);
}

/** One version or prefix within what is asked for, since mise takes no range. */
export function oneVersionOf(wanted: string): string {
  const range = rangeOf(wanted);
  if (!range || range === "*") return range ? (/^lts/i.test(wanted) ? "lts" : "latest") : wanted;
  const [, sign = "", number = ""] = /^([\s<>=^~v]*)(\d+(?:\.\d+)*)/.exec(range) ?? [];
  if (!/[>^~]/.test(sign)) return number;
  const [major = "", minor] = number.split(".");
  // Python's and Go's releases differ in their second number.
  return minor && (Number(major) < 4 || sign.includes("~")) ? `${major}.${minor}` : major;
}
