import { basename } from "node:path";
import * as v from "valibot";
import type { KeyPath } from "../../config/schema.ts";
import type { Tree } from "../../git/tree.ts";
import { digest } from "../../system/hash.ts";
import type { ValidConfig } from "./schema.ts";

type Check = ValidConfig["checks"][number];
type Whole = Pick<Check, "run" | "script" | "cwd"> & { parts?: unknown };

export const OUTDATED_SPLIT: string =
  "The scripts or packages under [split] have changed, so whole checks ran in order. `drover init --dry-run` shows a new config.";

const texts = v.fallback(v.record(v.string(), v.unknown()), {});
const DEPENDENCIES = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

/** The scripts that a name, or a `/regex/`, stands for. */
export function scriptsNamed(pattern: string, names: string[]): string[] {
  try {
    return names.filter((name) =>
      /^\/.+\/$/.test(pattern) ? RegExp(pattern.slice(1, -1)).test(name) : name === pattern,
    );
  } catch {
    return [];
  }
}

function parsed(text: string, parse: (text: string) => unknown): Record<string, unknown> {
  try {
    return v.parse(texts, parse(text));
  } catch {
    return { unreadable: true };
  }
}

/** Identifies all that a split was worked out from. A new version of a dependency, or another script, is not in it. */
export function splitDigest(checks: Whole[], scripts: string[], files: Map<string, string>): string {
  const sources = [...files.keys()].sort().map((path) => {
    const text = (files.get(path) ?? "").replace(/^\uFEFF|\r/g, "").trim();
    return { path, text, manifest: basename(path) === "package.json" ? parsed(text, JSON.parse) : undefined };
  });
  const packages = sources.map(({ manifest }) => manifest?.name);
  const facts = sources.map(({ path, text, manifest }) => {
    if (basename(path) === "pnpm-workspace.yaml") {
      const settings = Object.entries(parsed(text, Bun.YAML.parse));
      return [path, settings.filter(([name]) => /^packages$|script|WorkspaceRoot/i.test(name))];
    }
    if (!manifest) return [path, text];
    const all = v.parse(texts, manifest.scripts);
    const named = scripts.flatMap((pattern) => scriptsNamed(pattern, Object.keys(all)));
    const stages = named.map((name) => [name, all[`pre${name}`], all[name], all[`post${name}`]]);
    const edges = DEPENDENCIES.flatMap((field) => Object.entries(v.parse(texts, manifest[field])))
      .filter(([name, range]) => packages.includes(name) || /^(workspace|file|link|portal):/.test(String(range)))
      .map(([name]) => name);
    return [path, manifest.name, manifest.workspaces, stages, edges.sort()];
  });
  const wholes = checks.filter(({ parts }) => parts).map(({ run, script, cwd }) => [run, script, cwd]);
  // Digits alone trouble no spell checker or secret scanner.
  return String(Number.parseInt(digest(wholes, facts).slice(0, 13), 16));
}

/** Whether the commit's scripts and packages are still those that the config's parts and needs were made for. */
export async function splitHolds({ split, checks }: ValidConfig, tree: Tree): Promise<boolean> {
  if (!split) return false;
  const globs = split.files.map((glob) => new Bun.Glob(glob));
  const starts = split.files.map((glob) => glob.replace(/[^/]*[*?[{\\].*/, ""));
  const entries = starts.length === 0 ? [] : await tree.files(starts.includes("") ? [] : starts);
  const wanted = entries.filter(({ path }) => globs.some((glob) => glob.match(path)));
  const blobs = await tree.smallBlobs(wanted, Number.POSITIVE_INFINITY);
  const files = new Map<string, string>();
  // A partial clone fetches a missing one when it is asked for by itself.
  for (const entry of wanted) files.set(entry.path, blobs.get(entry.oid)?.toString() ?? (await tree.text(entry)));
  return splitDigest(checks, split.scripts, files) === split.digest;
}

/** The config with each check's parts in its place. */
export function inParts({ split, checks, ...config }: ValidConfig): ValidConfig {
  const partsOf = new Map(checks.map(({ name, parts }) => [name, parts?.map((part) => part.name)]));
  const all = checks.flatMap(({ parts, ...whole }): Check[] => {
    const { run, script, id, outputs, ...inherited } = whole;
    return parts?.map((part) => ({ ...inherited, ...part })) ?? [whole];
  });
  const inPlace = (names?: string[]): string[] | undefined => names?.flatMap((name) => partsOf.get(name) ?? name);
  return { ...config, checks: all.map((one) => ({ ...one, needs: inPlace(one.needs), after: inPlace(one.after) })) };
}

/** Where a key of `inParts`' config stands in the file. */
export function asWritten({ checks }: ValidConfig, path: KeyPath): KeyPath {
  const places = checks.flatMap(({ parts }, at) => parts?.map((_, part) => [at, "parts", part]) ?? [[at]]);
  return path[0] === "checks" ? ["checks", ...(places[Number(path[1])] ?? []), ...path.slice(2)] : path;
}

/** Where a split is not known to hold, checks run as in CI: whole, in order, and with nothing assumed of what they leave. */
export function withoutParts(config: ValidConfig): ValidConfig {
  const { split, checks } = config;
  if (!split && !checks.some(({ parts }) => parts)) return config;
  const wholeOf = new Map(checks.flatMap(({ name, parts = [] }) => parts.map((part) => [part.name, name] as const)));
  const nameOfWhole = (name: string): string => wholeOf.get(name) ?? name;
  const wholes = checks.map(({ parts, outputs, ...check }, at) => {
    const previous = checks.slice(0, at).findLast(({ job }) => job === check.job);
    const needs = check.needs?.map(nameOfWhole).concat(previous?.name ?? []);
    return {
      ...check,
      needs,
      after: check.after?.map(nameOfWhole),
      outputs: outputs === "auto" || outputs?.length === 0 ? undefined : outputs,
    };
  });
  return { ...config, checks: wholes };
}
