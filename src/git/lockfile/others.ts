import * as v from "valibot";
import { byName, joined, type LockedPackage, looseText, unreadable } from "./package.ts";

const cargoFile = v.object({
  package: v.array(v.object({ name: v.string(), version: v.string(), source: looseText, checksum: looseText })),
  // The first format kept the checksums here.
  metadata: v.optional(v.record(v.string(), v.string()), {}),
});

export function cargo(text: string): LockedPackage[] {
  const file = v.parse(cargoFile, Bun.TOML.parse(text));
  return file.package.map(({ name, version, source, checksum }) => ({
    name,
    version,
    source,
    integrity: checksum ?? file.metadata[`checksum ${name} ${version} (${source})`],
  }));
}

/** The sum of a module's `go.mod` alone is a package of its own, whose version ends in `/go.mod`. */
export function goSum(text: string): LockedPackage[] {
  return text
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => {
      const [, name = "", version = "", integrity] = /^(\S+) +(v\S+) +(\S+)\s*$/.exec(line) ?? unreadable(line);
      return { name, version, source: name.split("/")[0], integrity };
    });
}

export function bundler(text: string): LockedPackage[] {
  const sections = text.trim().split(/\n(?=\S)/);
  for (const section of sections) if (!/^[A-Z ]+(\n|$)/.test(section)) unreadable(section);
  const sums = new Map([...text.matchAll(/^ {2}(\S+ \(\S+\)) (\w+=\S+)$/gm)].map(([, gem, sum]) => [gem, sum]));
  return sections.flatMap((section) => {
    const values = (field: string): string | undefined =>
      joined([...section.matchAll(new RegExp(`^ {2}${field}: (.+)`, "gm"))].map(([, value]) => value));
    const source = joined([values("remote"), values("revision")], "#");
    return [...section.matchAll(/^ {4}((\S+) \((\S+)\))/gm)].map(([, gem, name = "", version = ""]) => ({
      name,
      version,
      source,
      integrity: sums.get(gem),
    }));
  });
}

const composerOrigin = v.nullish(v.object({ url: looseText, reference: looseText, shasum: looseText }), {});
const composerList = v.array(
  v.object({ name: v.string(), version: v.string(), source: composerOrigin, dist: composerOrigin }),
);
const composerFile = v.object({ packages: composerList, "packages-dev": v.nullish(composerList, []) });

export function composer(text: string): LockedPackage[] {
  const file = v.parse(composerFile, JSON.parse(text));
  return [...file.packages, ...file["packages-dev"]].map(({ name, version, source, dist }) => ({
    name,
    version,
    source: joined([dist.url, source.url]),
    integrity: dist.shasum ?? dist.reference ?? source.reference,
  }));
}

const podOrigins = v.optional(byName(v.record(v.string(), looseText)), {});
const podFile = v.object({
  PODS: v.optional(v.array(v.union([v.string(), v.record(v.string(), v.unknown())])), []),
  "SPEC REPOS": v.optional(v.record(v.string(), v.array(v.string())), {}),
  "EXTERNAL SOURCES": podOrigins,
  "CHECKOUT OPTIONS": podOrigins,
  "SPEC CHECKSUMS": v.optional(byName(looseText), {}),
  COCOAPODS: v.union([v.string(), v.number()]),
});

export function cocoapods(text: string): LockedPackage[] {
  const file = v.parse(podFile, Bun.YAML.parse(text));
  const repos = new Map(Object.entries(file["SPEC REPOS"]).flatMap(([url, pods]) => pods.map((pod) => [pod, url])));
  return file.PODS.flatMap((pod) => (typeof pod === "string" ? pod : Object.keys(pod))).map((line) => {
    const [, name = "", pod = "", version = ""] = /^(([^/ (]+)(?:[/ ][^(]*)?) \((.+)\)$/.exec(line) ?? unreadable(line);
    const origin = { ...file["EXTERNAL SOURCES"][pod], ...file["CHECKOUT OPTIONS"][pod] };
    const source = joined(Object.values(origin)) ?? repos.get(pod);
    return { name, version, source, integrity: file["SPEC CHECKSUMS"][pod] };
  });
}

const flakeInput = v.object({
  ...{ type: v.string(), host: looseText, owner: looseText, repo: looseText, url: looseText, path: looseText },
  ...{ rev: looseText, narHash: looseText },
});
const flakeFile = v.object({ nodes: byName(v.object({ locked: v.optional(flakeInput) })) });

export function nix(text: string): LockedPackage[] {
  return Object.entries(v.parse(flakeFile, JSON.parse(text)).nodes).flatMap(([name, { locked }]) => {
    if (!locked) return [];
    const { type, host, owner, repo, url, path, rev = "", narHash } = locked;
    const source = url ?? path ?? `${type}:${joined([host, owner, repo], "/")}`;
    return [{ name, version: rev, source, integrity: narHash }];
  });
}
