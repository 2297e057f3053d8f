import type { LockedPackage } from "../../git/lockfile/lockfile.ts";

/** What the common ancestor, the pull request, its base and their merge each have. */
export interface Sides<Value> {
  ancestor: Value;
  ours: Value;
  theirs: Value;
  merged: Value;
}

export interface Locked {
  text: string;
  packages: LockedPackage[];
}

/** By name, then by version. */
type Pins = Map<string, Map<string, LockedPackage[]>>;

function pinsOf({ packages }: Locked): Pins {
  const named = [...Map.groupBy(packages, ({ name }) => name)];
  return new Map(named.map(([name, all]) => [name, Map.groupBy(all, ({ version }) => version)]));
}

function versionsOf(pins: Pins, name: string): string[] {
  return [...(pins.get(name)?.keys() ?? [])];
}

function without(versions: string[], others: string[]): string[] {
  return versions.filter((version) => !others.includes(version));
}

/** False for versions that have no order, such as commits. */
function isLater(version: string, than: string): boolean {
  const [one, other] = [version, than].map((text) => /^v?(\d+(\.\d+)+)/.exec(text)?.[1]);
  return !!one && !!other && one.localeCompare(other, "en", { numeric: true }) > 0;
}

/** A lockfile names a package once more for each thing that depends on it. */
function mentions({ text }: Locked): Map<string, string[]> {
  return Map.groupBy(text.match(/@?[\w./~-]+/g) ?? [], (word) => word);
}

/** Whether the merge has the ancestor's source or checksum again, where `ours` changed it for the same version. */
function isRepinned({ ancestor, ours, merged }: Sides<Pins>, name: string, version: string): boolean {
  return (["source", "integrity"] as const).some((field) => {
    const [was = [], own = [], now = []] = [ancestor, ours, merged].map((pins) =>
      pins
        .get(name)
        ?.get(version)
        ?.map((locked) => locked[field] ?? ""),
    );
    return own.length > 0 && without(was, own).some((old) => now.includes(old)) && !own.some((it) => now.includes(it));
  });
}

/**
 * What `ours` changed in a lockfile and the merge lacks, each as a phrase that starts with the package's name. Unless
 * `exactly`, a change may give way to a later version from `theirs`, or to its removal of the package.
 */
export function lostPackages(files: Sides<Locked>, exactly = false): string[] {
  const pins = {
    ancestor: pinsOf(files.ancestor),
    ours: pinsOf(files.ours),
    theirs: pinsOf(files.theirs),
    merged: pinsOf(files.merged),
  };
  const lost: string[] = [];
  const back: { name: string; version: string }[] = [];
  for (const name of new Set([...pins.ancestor.keys(), ...pins.ours.keys()])) {
    const [was = [], own = [], other = [], now = []] = Object.values(pins).map((side) => versionsOf(side, name));
    const replaced = without(was, own);
    const givesWay = (version: string): boolean =>
      !replaced.some((old) => isLater(old, version)) &&
      (without(other, was).some((later) => now.includes(later) && isLater(later, version)) ||
        (replaced.length > 0 && replaced.every((old) => !other.includes(old)) && without(other, was).length === 0));
    const missing = without(without(own, was), now).filter((version) => exactly || !givesWay(version));
    lost.push(...missing.map((version) => `${name} ${version}`.trim()));
    if (missing.length > 0) continue;
    const unwanted = own.length > 0 ? replaced.filter((old) => now.includes(old)) : now;
    back.push(...unwanted.map((version) => ({ name, version })));
    for (const version of own.filter((kept) => isRepinned(pins, name, kept)))
      lost.push(`${name} ${version}'s new source or checksum`);
  }
  if (back.length === 0) return lost;
  // What `theirs` has a new use for has to come back, and brings its own dependencies.
  const [before, after] = [mentions(files.ancestor), mentions(files.theirs)];
  const isNeeded = back.some(({ name }) => (after.get(name)?.length ?? 0) > (before.get(name)?.length ?? 0));
  return isNeeded && !exactly ? lost : [...lost, ...back.map(({ name, version }) => `${name} ${version}'s removal`)];
}

/** Packages that both sides lock alike and the merge has moved, as a tool does that starts afresh. */
export function movedPackages({ ours, theirs, merged }: Sides<Locked>): string[] {
  const [own, other, now] = [pinsOf(ours), pinsOf(theirs), pinsOf(merged)];
  return [...now.keys()].flatMap((name) => {
    const [one, two, versions] = [versionsOf(own, name), versionsOf(other, name), versionsOf(now, name)];
    const isDropped = one.some((version) => two.includes(version) && !versions.includes(version));
    return isDropped ? without(versions, [...one, ...two]).map((version) => `${name} to ${version}`) : [];
  });
}
