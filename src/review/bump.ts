import { basename } from "node:path/posix";
import { isOwnPath, type VersionFile, valueAt, versionFileNamed } from "./version-fields.ts";

export interface BumpFile {
  path: string;
  status: "added" | "deleted" | "modified" | "renamed";
  modeChanged: boolean;
  regular: boolean;
}

export type ReadSide = (side: "before" | "after", path: string) => Promise<string>;

// Semantic versions, and Python's 1.2rc1 and 1.2.post1.
const VERSION = /^v?\d+(\.\d+){1,3}((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?(-[\da-z.-]{1,40})?(\+[\da-z.-]{1,40})?$/i;
const CHANGELOG = /^(changelog|changes|history|news|releases|release[-_]?notes)\.(md|markdown|rst|txt|adoc)$/i;
// In lower case, a name with no extension is more likely a program.
const BARE_CHANGELOG = /^(CHANGELOG|ChangeLog|CHANGES|HISTORY|NEWS)$/;
// Text in these folders is run, or instructs an agent.
const ACTIVE_FOLDER = /(^|\/)(\.[^/]+|bin|scripts|hooks|commands|skills|agents|prompts)\//;
const CHANGESET = /^\.changeset\/[^/]+\.md$/;

function isChangelog({ path, status }: BumpFile): boolean {
  // A release moves these notes into the changelog.
  if (status === "deleted") return CHANGESET.test(path);
  const name = basename(path);
  return status !== "renamed" && !ACTIVE_FOLDER.test(path) && (CHANGELOG.test(name) || BARE_CHANGELOG.test(name));
}

/** How many version fields differ, or undefined when anything else does. */
function bumpedFields(kind: VersionFile, beforeText: string, afterText: string): number | undefined {
  let before: unknown;
  let after: unknown;
  try {
    before = kind.parse(beforeText);
    after = kind.parse(afterText);
  } catch {
    return undefined;
  }
  let bumped = 0;
  for (const field of kind.fields(before)) {
    const [from, to] = [valueAt(before, field), valueAt(after, field)];
    if (typeof from !== "string" || from === to) continue;
    if (typeof to !== "string" || !VERSION.test(to)) return undefined;
    Object.assign(valueAt(before, field.slice(0, -1)) as object, { [field.at(-1) as string]: to });
    bumped++;
  }
  // As text too, because the order of keys can matter: it does in a package's `exports`.
  return Bun.deepEquals(before, after, true) && JSON.stringify(before) === JSON.stringify(after) ? bumped : undefined;
}

/** Whether a diff changes the package's own version, and otherwise only changelogs. Most are refused by path, unread. */
export async function isReleaseBump(files: readonly BumpFile[], read: ReadSide): Promise<boolean> {
  const versioned = new Map<string, VersionFile>();
  const changelogs: BumpFile[] = [];
  for (const file of files) {
    if (!file.regular || file.modeChanged || !isOwnPath(file.path)) return false;
    const kind = file.status === "modified" ? versionFileNamed(basename(file.path)) : undefined;
    if (kind) versioned.set(file.path, kind);
    else if (isChangelog(file)) changelogs.push(file);
    else return false;
  }

  let bumped = 0;
  for (const [path, kind] of versioned) {
    const fields = bumpedFields(kind, ...(await Promise.all([read("before", path), read("after", path)])));
    if (fields === undefined) return false;
    bumped += fields;
  }
  if (bumped === 0) return false;
  for (const { path, status } of changelogs) {
    if (status !== "deleted" && /^#!|\0/.test(await read("after", path))) return false;
  }
  return true;
}
