import * as v from "valibot";
import { byName, joined, type LockedPackage, looseText } from "./package.ts";

const download = v.object({ url: looseText, hash: looseText });
const downloads = v.optional(v.array(download), []);

const uvFile = v.object({
  version: v.number(),
  package: v.array(
    v.object({
      name: v.string(),
      version: looseText,
      source: v.record(v.string(), v.string()),
      sdist: v.optional(download, {}),
      wheels: downloads,
    }),
  ),
});

export function uv(text: string): LockedPackage[] {
  return v.parse(uvFile, Bun.TOML.parse(text)).package.map(({ name, version = "", source, sdist, wheels }) => {
    const files = [sdist, ...wheels];
    // The files are fetched from where each says, whichever index listed them.
    const origins = files.map(({ url }) => url?.match(/^\w+:\/\/[^/]*/)?.[0]);
    const sources = new Set([...Object.values(source), ...origins]);
    return { name, version, source: joined([...sources]), integrity: joined(files.map(({ hash }) => hash)) };
  });
}

const poetryFile = v.object({
  package: v.optional(
    v.array(
      v.object({
        name: v.string(),
        version: v.string(),
        source: v.optional(v.object({ url: looseText, resolved_reference: looseText }), {}),
        files: v.optional(v.array(download)),
      }),
    ),
    [],
  ),
  // Poetry kept the files here before 1.3.
  metadata: v.object({ files: v.optional(byName(downloads), {}) }),
});

export function poetry(text: string): LockedPackage[] {
  const file = v.parse(poetryFile, Bun.TOML.parse(text));
  return file.package.map(({ name, version, source, files }) => ({
    name,
    version,
    source: joined([source.url, source.resolved_reference], "#"),
    integrity: joined((files ?? file.metadata.files[name] ?? []).map(({ hash }) => hash)),
  }));
}

const pipenvGroup = byName(
  v.object({
    ...{ version: looseText, index: looseText, git: looseText, ref: looseText, file: looseText, path: looseText },
    hashes: v.optional(v.array(v.string()), []),
  }),
);
const pipenvFile = v.objectWithRest(
  { _meta: v.object({ sources: v.array(v.object({ name: looseText, url: v.string() })) }) },
  pipenvGroup,
);

export function pipenv(text: string): LockedPackage[] {
  const { _meta, ...groups } = v.parse(pipenvFile, JSON.parse(text));
  return Object.values(groups)
    .flatMap((group) => Object.entries(group))
    .map(([name, { version = "", index, git, ref, file, path, hashes }]) => ({
      name,
      version: version.replace(/^==/, ""),
      source:
        joined([git ?? file ?? path, ref], "#") ??
        (_meta.sources.find((source) => source.name === index) ?? _meta.sources[0])?.url,
      integrity: joined(hashes),
    }));
}
