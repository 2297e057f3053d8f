import * as v from "valibot";
import { byName, joined, type LockedPackage, looseText, unreadable } from "./package.ts";

/** Splits `@scope/name@rest`. */
function nameAndRest(id: string): [name: string, rest: string] {
  const at = id.indexOf("@", 1);
  return at < 0 ? [id, ""] : [id.slice(0, at), id.slice(at + 1)];
}

const npmFields = { name: looseText, version: looseText, resolved: looseText, integrity: looseText };
const npmFlat = v.record(v.string(), v.object(npmFields));
const npmNested = byName(v.object({ ...npmFields, dependencies: v.optional(v.unknown()) }));
const npmFile = v.object({
  lockfileVersion: v.number(),
  packages: v.optional(npmFlat),
  dependencies: v.optional(v.unknown()),
});

function npmVersionOne(dependencies: unknown): LockedPackage[] {
  return Object.entries(v.parse(npmNested, dependencies ?? {})).flatMap(([name, entry]) => {
    const { version = "", resolved, integrity } = entry;
    // A package from git or a URL has that for its version.
    const source = resolved ?? (version.includes(":") ? version : undefined);
    return [{ name, version, source, integrity }, ...npmVersionOne(entry.dependencies)];
  });
}

export function npm(text: string): LockedPackage[] {
  const { packages, dependencies } = v.parse(npmFile, JSON.parse(text));
  if (!packages) return npmVersionOne(dependencies);
  return Object.entries(packages).flatMap(([place, { name, version = "", resolved, integrity }]) => {
    const folder = place.split(/(?:^|\/)node_modules\//);
    return folder.length > 1 ? [{ name: name ?? folder.at(-1) ?? "", version, source: resolved, integrity }] : [];
  });
}

const pnpmResolution = v.object({
  integrity: looseText,
  tarball: looseText,
  repo: looseText,
  commit: looseText,
  directory: looseText,
});
const pnpmFile = v.object({
  lockfileVersion: v.union([v.string(), v.number()]),
  packages: v.nullish(
    v.record(v.string(), v.object({ name: looseText, version: looseText, resolution: pnpmResolution })),
    {},
  ),
});

export function pnpm(text: string): LockedPackage[] {
  // pnpm may lock itself in a document of its own, ahead of the project's.
  return v.parse(v.array(pnpmFile), [Bun.YAML.parse(text)].flat()).flatMap(({ lockfileVersion, packages }) =>
    Object.entries(packages).map(([key, entry]) => {
      // Keys end in their peers: `/name/1.0.0_peer@2.0.0` before format 6, and then `/name@1.0.0(peer@2.0.0)`.
      const id = Number(lockfileVersion) < 6 ? key.replace(/\/(\d[^/_]*)(_[^/]*)?$/, "@$1") : key.replace(/\(.*/, "");
      const [name, version] = nameAndRest(id.replace(/^\//, ""));
      const { integrity, tarball, repo, commit, directory } = entry.resolution;
      const source = tarball ?? directory ?? joined([repo, commit], "#");
      return { name: entry.name ?? name, version: entry.version ?? version, source, integrity };
    }),
  );
}

const berryFile = v.record(v.string(), v.object({ version: looseText, resolution: looseText, checksum: looseText }));

function yarnBerry(text: string): LockedPackage[] {
  const { __metadata, ...entries } = v.parse(berryFile, Bun.YAML.parse(text));
  return Object.entries(entries).flatMap(([key, { version = "", resolution, checksum }]) => {
    const [name, source] = nameAndRest(resolution ?? unreadable(key));
    if (source.startsWith("workspace:")) return [];
    return [{ name, version, source: source === `npm:${version}` ? undefined : source, integrity: checksum }];
  });
}

const YARN_FIELDS = { version: "version", resolved: "source", integrity: "integrity" } as const;

function yarnClassic(text: string): LockedPackage[] {
  const packages: LockedPackage[] = [];
  for (const line of text.split("\n")) {
    const last = packages.at(-1);
    if (/^\s*(#|$)/.test(line)) continue;
    if (/^\S.*:$/.test(line)) {
      const [name, range] = nameAndRest(line.replace(/^"/, ""));
      const aliased = /^npm:(@?[^@",]+)@/.exec(range)?.[1];
      packages.push({ name: aliased ?? name, version: "" });
    } else if (!last || !line.startsWith("  ")) unreadable(line);
    else {
      const [, field, value = ""] = /^ {2}"?(version|resolved|integrity)"?:? +"?([^"]*)/.exec(line) ?? [];
      if (field) last[YARN_FIELDS[field as keyof typeof YARN_FIELDS]] = value;
    }
  }
  return packages;
}

export function isBerryLockfile(text: string): boolean {
  return /^__metadata:/m.test(text);
}

export function yarn(text: string): LockedPackage[] {
  return isBerryLockfile(text) ? yarnBerry(text) : yarnClassic(text);
}

const bunFile = v.object({
  lockfileVersion: v.number(),
  packages: v.optional(byName(v.tupleWithRest([v.string()], v.unknown())), {}),
});

export function bun(text: string): LockedPackage[] {
  return Object.values(v.parse(bunFile, Bun.JSONC.parse(text)).packages).flatMap(([id, ...rest]) => {
    const [name, version] = nameAndRest(id);
    if (/^(workspace|root):/.test(version)) return [];
    // Only a registry's package has its URL next. Any other has its source for a version.
    const source = typeof rest[0] === "string" ? rest[0] || undefined : version;
    return [{ name, version, source, integrity: joined(rest.slice(1).filter((part) => typeof part === "string")) }];
  });
}

const ranges = v.optional(v.record(v.string(), v.string()));
const bunNeeds = v.object({ dependencies: ranges, devDependencies: ranges, optionalDependencies: ranges });
const bunWorkspaces = v.object({
  workspaces: v.record(v.string(), v.object({ name: looseText, ...bunNeeds.entries })),
});

/** The ranges in a `bun.lock` that the package in reach does not meet. An override makes some on purpose. */
export function unmetInBun(text: string): Set<string> {
  const file = Bun.JSONC.parse(text);
  const { packages } = v.parse(bunFile, file);
  const users = [
    ...Object.entries(v.parse(bunWorkspaces, file).workspaces).map(([folder, needs]) => ({
      place: (folder && needs.name) || "",
      needs,
    })),
    ...Object.entries(packages).map(([place, parts]) => ({ place, needs: parts.find((part) => v.is(bunNeeds, part)) })),
  ];
  const unmet = users.flatMap(({ place, needs }) => {
    const above = place.match(/(@[^/]+\/)?[^/]+/g) ?? [];
    const wanted = Object.entries({
      ...needs?.dependencies,
      ...needs?.devDependencies,
      ...needs?.optionalDependencies,
    });
    return wanted.flatMap(([name, range]) => {
      const places = [...above, name].map((_, depth) => [...above.slice(0, depth), name].join("/"));
      const [, version] = nameAndRest(places.map((key) => packages[key]?.[0]).findLast(Boolean) ?? "");
      return Bun.semver.satisfies(version, range) ? [] : `${place} ${name}@${range}`;
    });
  });
  return new Set(unmet);
}
