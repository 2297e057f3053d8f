import { dirname, join, relative } from "node:path";
import * as v from "valibot";
import { dependenciesOf, type Manifest, readManifest } from "../manifest.ts";
import type { RepoFiles } from "../repo-files.ts";

export interface Package {
  name: string;
  folder: string;
  manifest: Manifest;
  /** The workspace's packages that it depends on, directly or not. */
  uses: Set<Package>;
}

export interface PackageWorkspace {
  /** In the order in which they are listed. */
  packages: Package[];
}

const globs = v.array(v.string());
const listing = v.union([
  globs,
  v.pipe(
    v.object({ packages: globs }),
    v.transform(({ packages }) => packages),
  ),
]);

export function readWorkspace(files: RepoFiles, root: string, manager: string): PackageWorkspace | undefined {
  const [rootPath, pnpmPath] = [join(root, "package.json"), join(root, "pnpm-workspace.yaml")];
  const top = readManifest(files, rootPath);
  const listed = v.safeParse(listing, manager === "pnpm" ? files.yaml(pnpmPath) : top?.workspaces);
  if (!top || !listed.success) return undefined;
  const patterns = (negated: boolean): string[] =>
    listed.output
      .filter((pattern) => pattern.startsWith("!") === negated)
      .map((pattern) => join(root, pattern.replace(/^!/, ""), "package.json"));
  const matching = (pattern: string): string[] =>
    files.named("package.json").filter((path) => new Bun.Glob(pattern).match(path));
  // What lies behind a link or in a submodule is not among the files.
  const mayHoldOne = (link: string): boolean =>
    patterns(false).some(
      (pattern) =>
        pattern.startsWith(`${link}/`) ||
        ["", "any/"].some((more) => new Bun.Glob(pattern).match(`${link}/${more}package.json`)),
    );
  if (files.links.some(mayHoldOne)) return undefined;
  const excluded = new Set(patterns(true).flatMap(matching));
  const paths = [...new Set(patterns(false).flatMap(matching))].filter((path) => !excluded.has(path));

  const packages: Package[] = [];
  for (const path of paths) {
    const manifest = readManifest(files, path);
    // The package managers disagree on a root that is its own member.
    if (!manifest || path === rootPath) return undefined;
    packages.push({ name: manifest.name || dirname(path), folder: dirname(path), manifest, uses: new Set() });
  }
  const named = (manifest: Manifest, folder: string): Package[] =>
    Object.entries(dependenciesOf(manifest)).flatMap(([name, range]) => {
      const [, target = ""] = /^(?:workspace|file|link|portal):(.+?)(?:@[^@/]*)?$/.exec(range) ?? [];
      return packages.filter((one) => [name, target].includes(one.name) || one.folder === join(folder, target || "\0"));
    });
  const direct = new Map(packages.map((one) => [one, named(one.manifest, one.folder)]));
  for (const one of packages) {
    // What the root depends on can be imported from anywhere.
    for (const used of [...(direct.get(one) ?? []), ...named(top, root)]) one.uses.add(used);
    for (const used of one.uses) for (const next of direct.get(used) ?? []) one.uses.add(next);
    one.uses.delete(one);
  }
  return { packages };
}

/** Each package after those that it names as dependencies. */
export function dependenciesFirst(packages: Package[]): Package[] {
  const [seen, sorted] = [new Set<Package>(), [] as Package[]];
  function visit(one: Package): void {
    if (seen.has(one)) return;
    seen.add(one);
    for (const used of one.uses) if (used.name in dependenciesOf(one.manifest)) visit(used);
    sorted.push(one);
  }
  packages.forEach(visit);
  return sorted;
}

function folderGlobs(folders: string[]): string[] {
  return [...Map.groupBy(folders, (folder) => dirname(folder))].map(([parent, some]) => {
    const names = some.map((folder) => relative(parent, folder));
    return join(parent, names.length > 1 ? `{${names.join(",")}}` : names.join(), "**");
  });
}

/** Globs of the packages that this one does not depend on. */
export function unrelatedTo(one: Package, { packages }: PackageWorkspace): string[] {
  const own = [one, ...one.uses].map(({ folder }) => folder);
  const nested = (a: string, b: string): boolean => `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);
  const all = packages.map(({ folder }) => folder);
  const others = all.filter((folder) => /^[\w@./-]+$/.test(folder) && !own.some((mine) => nested(folder, mine)));
  const parents = [...new Set(others.map((folder) => dirname(folder)))];
  const isLong = others.length > 30 && others.length > own.length && others.length + own.length === all.length;
  if (!isLong || parents.includes(".")) return folderGlobs(others);
  return [...parents.map((parent) => `${parent}/*/**`), ...folderGlobs(own).map((glob) => `!${glob}`)];
}
