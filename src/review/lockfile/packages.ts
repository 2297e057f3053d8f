import type { LockedPackage } from "../../git/lockfile/lockfile.ts";

function identity({ name, version, source, integrity }: LockedPackage): string {
  return JSON.stringify([name, version, source, integrity]);
}

/** Those of `packages` that `others` does not have with the same version, source and hash. */
export function missingFrom(others: LockedPackage[], packages: LockedPackage[]): LockedPackage[] {
  const known = new Set(others.map(identity));
  return packages.filter((one) => !known.has(identity(one)));
}

function distinct(packages: LockedPackage[]): LockedPackage[] {
  return [...new Map(packages.map((one) => [identity(one), one])).values()];
}

function hostsOf(packages: LockedPackage[]): Set<string> {
  const sources = packages.flatMap(({ source }) => source?.split(" ") ?? []);
  // A URL, git's `user@host:path`, or a bare host.
  const hostOf = (source: string): string | undefined =>
    URL.parse(source.replace(/^\w+\+/, ""))?.host || /^(?:[\w.-]+@)?([\w-]+(?:\.[\w-]+)+)(?::|$)/.exec(source)?.[1];
  return new Set(sources.flatMap((source) => hostOf(source) ?? []));
}

/** Only a path that follows from the name and version is left out. Any other could be another package's. */
function originOf({ name, version, source }: LockedPackage): string {
  const usual = `/${name}/-/${name.split("/").at(-1)}-${version}.tgz`;
  const url = source?.replace(/#[\da-f]{40}$/, "");
  return url?.endsWith(usual) ? url.slice(0, -usual.length) : (source ?? "the default source");
}

function pinned(one: LockedPackage): string {
  return `${one.version} from ${originOf(one)}${one.integrity ? "" : ", with no hash"}`;
}

function atSameVersion(old: LockedPackage, now: LockedPackage): string {
  const hash = now.integrity ? (old.integrity ? "hash changed" : "hash added") : "hash removed";
  const changes = [
    old.integrity !== now.integrity && hash,
    old.source !== now.source && `source changed from ${old.source ?? "the default"} to ${now.source ?? "the default"}`,
  ];
  return `same version: ${now.name} ${now.version}: ${changes.filter(Boolean).join("; ")}`;
}

/** Takes the entries of one name. */
function describeName(before: LockedPackage[], after: LockedPackage[]): string[] {
  const gone = new Set(distinct(missingFrom(after, before)));
  const byVersion = new Map([...before, ...gone].map((one) => [one.version, one]));
  const lines: string[] = [];
  const fresh: LockedPackage[] = [];
  for (const now of distinct(missingFrom(before, after))) {
    const old = byVersion.get(now.version);
    if (old) {
      lines.push(atSameVersion(old, now));
      gone.delete(old);
    } else fresh.push(now);
  }
  const [[old], [now]] = [gone, fresh];
  if (old && now && gone.size === 1 && fresh.length === 1) {
    const was = originOf(old) === originOf(now) ? old.version : pinned(old);
    return [...lines, `updated: ${now.name} ${was} -> ${pinned(now)}`];
  }
  return [
    ...lines,
    ...[...gone].map((one) => `removed: ${one.name} ${pinned(one)}`),
    ...fresh.map((one) => `added: ${one.name} ${pinned(one)}`),
  ];
}

/** A line for each host that came or went, and then for each package that changed. */
export function describePackages(before: LockedPackage[], after: LockedPackage[]): string[] {
  const [oldHosts, hosts] = [hostsOf(before), hostsOf(after)];
  const [old, now] = [Map.groupBy(before, ({ name }) => name), Map.groupBy(after, ({ name }) => name)];
  const names = [...new Set([...old.keys(), ...now.keys()])];
  const lines = [
    ...[...hosts.difference(oldHosts)].map((host) => `new host: ${host}`),
    ...[...oldHosts.difference(hosts)].map((host) => `host no longer used: ${host}`),
    ...names.flatMap((name) => describeName(old.get(name) ?? [], now.get(name) ?? [])),
  ];
  // A line break in a name must not start a line that seems to be drover's.
  return lines.length > 0 ? lines.map((line) => line.replace(/[\r\n]/g, "␊")) : ["no package changed"];
}
