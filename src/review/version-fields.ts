/** The keys that lead to a value in a parsed document. */
export type Field = string[];

/** A kind of file that records the package's own version. */
export interface VersionFile {
  parse(text: string): unknown;
  fields(document: unknown): Field[];
}

export function valueAt(document: unknown, field: Field): unknown {
  return field.reduce<unknown>((value, key) => (value as Record<string, unknown> | undefined)?.[key], document);
}

/** The `version` of each member of a table or list that `isOwn` accepts. */
function members(document: unknown, table: string, isOwn: (member: unknown, key: string) => boolean): Field[] {
  return Object.entries(valueAt(document, [table]) ?? {})
    .filter(([key, member]) => isOwn(member, key))
    .map(([key]) => [table, key, "version"]);
}

/** Whether a path is the project's own, rather than outside it or in a copy of a dependency. */
export function isOwnPath(path: unknown): boolean {
  return typeof path === "string" && !/^\/|(^|\/)(\.\.|node_modules|vendor(ed)?|third[-_]party)(\/|$)/.test(path);
}

const json = (fields: VersionFile["fields"]): VersionFile => ({ parse: JSON.parse, fields });
const jsonc = (fields: VersionFile["fields"]): VersionFile => ({ parse: (text) => Bun.JSONC.parse(text), fields });
const toml = (fields: VersionFile["fields"]): VersionFile => ({ parse: (text) => Bun.TOML.parse(text), fields });
const topLevel = (): Field[] => [["version"]];

const VERSION_FILES: [name: RegExp, kind: VersionFile][] = [
  [/^(package|plugin|composer|lerna)\.json$/, json(topLevel)],
  [/^(deno|jsr)\.jsonc?$/, jsonc(topLevel)],
  [/^(VERSION|(VERSION|version)\.txt)$/, { parse: (text) => ({ version: text.trim() }), fields: topLevel }],
  [/^\.release-please-manifest\.json$/, json((versions) => Object.keys(versions ?? {}).map((folder) => [folder]))],
  [
    /^marketplace\.json$/,
    json((market) => [
      ["version"],
      ["metadata", "version"],
      ...members(market, "plugins", (plugin) => isOwnPath(valueAt(plugin, ["source"]))),
    ]),
  ],
  [
    /^Cargo\.toml$/,
    toml(() => [
      ["package", "version"],
      ["workspace", "package", "version"],
    ]),
  ],
  [
    /^pyproject\.toml$/,
    toml(() => [
      ["project", "version"],
      ["tool", "poetry", "version"],
    ]),
  ],
  [
    /^(package-lock|npm-shrinkwrap)\.json$/,
    json((lock) => [["version"], ...members(lock, "packages", (_, folder) => isOwnPath(folder))]),
  ],
  [/^bun\.lock$/, jsonc((lock) => members(lock, "workspaces", (_, folder) => isOwnPath(folder)))],
  // Cargo names a source for every crate that it downloads.
  [/^Cargo\.lock$/, toml((lock) => members(lock, "package", (crate) => valueAt(crate, ["source"]) === undefined))],
  [
    /^uv\.lock$/,
    toml((lock) =>
      members(lock, "package", (entry) =>
        ["editable", "virtual"].some((kind) => isOwnPath(valueAt(entry, ["source", kind]))),
      ),
    ),
  ],
];

export function versionFileNamed(name: string): VersionFile | undefined {
  return VERSION_FILES.find(([pattern]) => pattern.test(name))?.[1];
}
