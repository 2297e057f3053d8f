// Which files count in a check's key.

import { dirname } from "node:path";
import { HISTORY } from "../../git/checkout/watch.ts";
import { Mode, type TreeEntry } from "../../git/tree.ts";
import { digest } from "../../system/hash.ts";
import type { PlannedCheck } from "../config/plan.ts";
import { isKnownLockfile, isPackageJson, looksFurther, steersInstalls } from "./installs.ts";
import type { Measure } from "./measure.ts";
import { ownFilesOf } from "./own-manifest.ts";
import { compile, mayReachInto, selects, within } from "./patterns.ts";
import { holdsScripts, scriptsIn, TRAITS, type Trait, traitsIn } from "./traits.ts";

/** Raise it when a rule of the same id would come to give other answers. */
const RULE_FORMAT = 2;

export interface Rule extends Measure {
  /** Whether the file's content counts, whatever it holds. The others are watched. */
  counts(entry: TreeEntry): boolean;
  /** Whether the check reads git's history, so that the commit itself counts. */
  countsHistory: boolean;
}

type FileRule = Omit<Rule, "id" | "countsHistory">;

export const RuleNote = {
  selectsLink: "link",
  looksFurther: "looks further",
  matched: (glob: string): string => `matched ${glob}`,
  own: (path: string, oid: string): string => `own ${path} ${oid}`,
  lockfile: (path: string): string => `lockfile ${path}`,
  script: (trait: Trait): string => `script ${trait}`,
} as const;

export const PROSE: RegExp = new RegExp(
  [
    /\.(md|markdown|mdx|rst|adoc|asciidoc)$|^\.(github|gitea|forgejo)\/|(^|\/)docs?\/.*\.txt$/,
    /(^|\/)(readme|(un)?licen[cs]e(-\w+)?|copying|notice|authors|contributors|contributing|change(s|log)|history|news)(\.txt)?$/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "i",
);

const whole = ({ mode, oid, path }: TreeEntry): string => `${mode} ${oid} ${path}`;

/** Every name and mode. It notes the lockfiles, and what the repository's scripts do. */
export const NAMES: Measure = {
  id: `names ${RULE_FORMAT} ${TRAITS.length}`,
  wantsBlob: holdsScripts,
  weigh: ({ mode, path }) => `${mode} ${path}`,
  notes: ({ path }, blob) => {
    if (blob) return traitsIn(scriptsIn(path, blob.toString())).map(RuleNote.script);
    return isKnownLockfile(path) ? [RuleNote.lockfile(path)] : [];
  },
};

/** Lists the prose, each file as its mode and path. */
export const PROSE_FILES: Measure = {
  id: `prose ${RULE_FORMAT}`,
  weigh: () => undefined,
  notes: ({ mode, path }) => (PROSE.test(path) ? [`${mode} ${path}`] : []),
};

/** A submodule's files are not watched, and `.gitmodules` decides whether they are there. */
function alwaysCounts({ mode, path }: TreeEntry): boolean {
  return mode === Mode.submodule || path === ".gitmodules";
}

/** A look at a file's size leaves no trace, so only one of an ordinary size can be taken for unread. */
function isOrdinaryText(blob: Buffer | undefined): boolean {
  const isPointer = blob?.toString("latin1", 0, 24) === "version https://git-lfs.";
  return blob !== undefined && blob.length > 0 && !blob.includes(0) && !isPointer;
}

function autoRule(ignore: string[], opened: Set<string>): FileRule {
  const patterns = ignore.map(compile);
  const counts = (entry: TreeEntry): boolean => {
    const { path, mode } = entry;
    if (!(selects(patterns, path) ?? PROSE.test(path))) return true;
    return opened.has(path) || mode === Mode.symlink || alwaysCounts(entry) || path.endsWith(".gitattributes");
  };
  return {
    counts,
    wantsBlob: (entry) => !counts(entry),
    weigh: (entry, blob) => (isOrdinaryText(blob) ? undefined : whole(entry)),
  };
}

/** `own` are only noted, and the key weighs them itself. */
function installRule(opened: Set<string>, own: string[]): FileRule {
  const counts = (entry: TreeEntry): boolean =>
    steersInstalls(entry.path) ||
    opened.has(entry.path) ||
    alwaysCounts(entry) ||
    entry.path.endsWith(".gitattributes");
  const isOwn = (path: string): boolean => own.includes(path);
  return {
    counts,
    wantsBlob: ({ path }) => isPackageJson(path) && !isOwn(path),
    weigh: (entry) => (counts(entry) && !isOwn(entry.path) ? whole(entry) : undefined),
    notes: ({ path, oid }, blob) => {
      if (isOwn(path)) return [RuleNote.own(path, oid)];
      return looksFurther(path, blob?.toString()) ? [RuleNote.looksFurther] : [];
    },
  };
}

function writtenRule(globs: string[], opened: Set<string>): FileRule {
  const patterns = globs.map(compile);
  const includes = patterns.filter((pattern) => !pattern.excludes);
  const roots = [...includes.map(({ prefix }) => prefix), ...opened];
  const counts = (entry: TreeEntry): boolean => {
    const { path, mode } = entry;
    if (opened.has(path) || alwaysCounts(entry)) return true;
    // Attributes decide how the same object is written out.
    if (path.endsWith(".gitattributes")) {
      const folder = dirname(path).replace(/^\.$/, "");
      return roots.some((root) => within(root, folder) || within(folder, root));
    }
    return selects(patterns, path) ?? (mode === Mode.symlink && includes.some((one) => mayReachInto(one, path)));
  };
  return {
    counts,
    weigh: (entry) => (counts(entry) ? whole(entry) : undefined),
    notes: (entry) => [
      ...includes.filter((pattern) => pattern.matches(entry.path)).map(({ text }) => RuleNote.matched(text)),
      ...(entry.mode === Mode.symlink && counts(entry) ? [RuleNote.selectsLink] : []),
    ],
  };
}

/** `opened` is what the check has been seen to open. One without `inputs` is expected to read what "auto" counts. */
export function ruleFor(check: PlannedCheck, opened: readonly string[]): Rule {
  const { inputs = "auto", ignore } = check;
  const own = ownFilesOf(check);
  const id = digest(RULE_FORMAT, inputs, inputs === "auto" && ignore, opened, own);
  const paths = new Set(opened);
  const common = { id, countsHistory: paths.has(HISTORY) };
  if (inputs === "auto") return { ...common, ...autoRule(ignore, paths) };
  return { ...common, ...(inputs === "install" ? installRule(paths, own) : writtenRule(inputs, paths)) };
}
