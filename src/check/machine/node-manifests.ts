// What a commit's manifests and lockfiles say that it installs, and what its scripts and TypeScript ask for.
import { basename } from "node:path";
import type { Tree } from "../../git/tree.ts";

export const PACKAGE_NAME = "(@[a-zA-Z0-9._-]+/)?[a-zA-Z0-9._-]+";

const DEPENDENCIES = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"] as const;
const JSON_FILE = /^(package|package-lock|npm-shrinkwrap|[tj]sconfig(\..*)?)\.json$/;
const TEXT_LOCK = /^(pnpm-lock\.yaml|yarn\.lock|bun\.lock)$/;
/** `name@1`, or `/name/1` as pnpm once had it. A peer that is only wished for has no such entry. */
const LOCKED = new RegExp(`(?:^|[\\s"'/])(${PACKAGE_NAME})(?:@|/\\d)`, "gm");
const MOST_BYTES = 200_000_000;

type Table<Value = unknown> = Record<string, Value>;

interface Package extends Partial<Record<(typeof DEPENDENCIES)[number], Table>> {
  name?: string;
  bin?: string | Table;
  scripts?: Table<string>;
}

interface NpmLock {
  packages?: Table<Package>;
  dependencies?: Table<NpmLock>;
}

interface TypeScriptConfig {
  extends?: string | string[];
  files?: string[];
  include?: string[];
  compilerOptions?: { types?: string[]; typeRoots?: string[] };
}

export interface NodeManifests {
  packages: Set<string>;
  /** Those that are named as some installed package's. */
  programs: Set<string>;
  scripts: string[];
  /** Nothing without a tsconfig. With `all`, one of them takes in whatever is in an `@types` folder. */
  types?: { all: boolean; named: string[] };
}

function parsed<Data>(text: string): Partial<Data> {
  try {
    return Bun.JSONC.parse(text) ?? {};
  } catch {
    // The tool that reads it says what is wrong.
    return {};
  }
}

const keysOf = (table: unknown): string[] => (typeof table === "object" && table ? Object.keys(table) : []);

function lockedBy({ packages, dependencies }: NpmLock): string[] {
  const paths = keysOf(packages).map((path) => path.replace(/^.*node_modules\//, ""));
  const nested = Object.values(dependencies ?? {}).flatMap((one) => lockedBy({ ...one }));
  return [...paths, ...keysOf(dependencies), ...nested];
}

function takesAllTypes(config: TypeScriptConfig): boolean {
  // A base in the commit is judged by itself.
  const hasBase = [config.extends].flat().some((base) => String(base).startsWith("."));
  const hasNoFiles = config.files?.length === 0 && !config.include;
  return !config.compilerOptions?.types && !config.compilerOptions?.typeRoots && !hasBase && !hasNoFiles;
}

export async function readNodeManifests(tree: Tree): Promise<NodeManifests> {
  const files = (await tree.files()).filter(
    ({ path }) => JSON_FILE.test(basename(path)) || TEXT_LOCK.test(basename(path)),
  );
  const blobs = await tree.smallBlobs(files, MOST_BYTES);
  const texts = (name: RegExp): string[] =>
    files.filter(({ path }) => name.test(basename(path))).map(({ oid }) => new TextDecoder().decode(blobs.get(oid)));
  const own = texts(/^package\.json$/).map(parsed<Package>);
  const npmLocks = texts(/^(package-lock|npm-shrinkwrap)/).map(parsed<NpmLock>);
  const configs = texts(/^[tj]sconfig/).map(parsed<TypeScriptConfig>);
  const described = [...own, ...npmLocks.flatMap(({ packages }) => Object.values(packages ?? {}))];
  const named = configs.flatMap(({ compilerOptions }) => compilerOptions?.types ?? []);
  return {
    packages: new Set([
      ...own.flatMap((one) => [String(one.name), ...DEPENDENCIES.flatMap((kind) => keysOf(one[kind]))]),
      ...npmLocks.flatMap(lockedBy),
      ...texts(TEXT_LOCK).flatMap((text) => Array.from(text.matchAll(LOCKED), ([, name = ""]) => name)),
    ]),
    programs: new Set(described.flatMap((one) => keysOf(one?.bin))),
    scripts: own.flatMap(({ scripts }) => Object.values(scripts ?? {}).map(String)),
    types: configs.length > 0 ? { all: configs.some(takesAllTypes), named } : undefined,
  };
}
