// What `git add --all && git commit` would change, found without taking a lock or writing in the repository.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { physical } from "../system/files.ts";
import { configEnvironment, Git, outsideAnyRepository, type RunOptions } from "./git.ts";
import { Mode } from "./tree.ts";

/** The mode of a file that is not there. */
export const ABSENT = "000000";

export interface Uncommitted {
  /** As git quotes it, so that a name which is not UTF-8 survives. An untracked folder ends in a slash. */
  quoted: string;
  /** What the index holds; in a conflict, our side. */
  staged?: { mode: string; oid: string };
  /** Nothing where the file is as it is staged, and "untracked" where the index does not know it. */
  modeOnDisk?: string;
  /** It is a submodule with uncommitted changes of its own. */
  hasChangesInside?: boolean;
}

export interface WorktreePlace {
  dir: string;
  gitDir: string;
  /** Where Git LFS stores what it reads. */
  lfsDir: string;
}

export interface WorktreeStatus {
  /** Nothing on an unborn branch. */
  head?: string;
  changes: Uncommitted[];
}

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

export function pathOf({ quoted }: Uncommitted): string {
  if (!quoted.startsWith('"')) return quoted;
  const bytes = quoted
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}

/** Git with the user's settings, less those that start a hook or a daemon. */
export function gitForLooking({ dir, gitDir, lfsDir }: WorktreePlace): Git {
  const settings = {
    "core.hooksPath": "/dev/null",
    "core.fsmonitor": "",
    "core.quotePath": "true",
    "core.safecrlf": "false",
    "lfs.storage": lfsDir,
  };
  const env = { ...outsideAnyRepository(), GIT_DIR: gitDir, GIT_WORK_TREE: dir, GIT_OPTIONAL_LOCKS: "0" };
  return new Git(dir, configEnvironment(settings, env));
}

function changeOn(line: string): Uncommitted {
  if (line.startsWith("? ")) return { quoted: line.slice(2), modeOnDisk: "untracked" };
  const fields = line.split(" ");
  const [kind, states = "", , , mode = ""] = fields;
  const [modeOnDisk, oid = "", ...words] =
    kind === "u" ? [fields[6], fields[8], ...fields.slice(10)] : [fields[5], ...fields.slice(7)];
  return {
    quoted: words.join(" "),
    staged: mode === ABSENT ? undefined : { mode, oid },
    modeOnDisk: states.endsWith(".") ? undefined : modeOnDisk,
  };
}

/** That of the repository at a change's path. */
export function placeInside({ dir, lfsDir }: WorktreePlace, change: Uncommitted): WorktreePlace {
  const inner = join(dir, pathOf(change));
  return { dir: inner, gitDir: join(inner, ".git"), lfsDir };
}

/** Git's own look inside them would run with their settings, and none of `gitForLooking`'s care. */
async function changedSubmodules(place: WorktreePlace, options?: RunOptions): Promise<Uncommitted[]> {
  if (!existsSync(join(place.dir, ".gitmodules"))) return [];
  const listed = await gitForLooking(place).run(["ls-files", "--stage"], options);
  const changed = await Promise.all(
    Array.from(listed.matchAll(/^160000 (\w+) [02]\t(.*)$/gm), async ([, oid = "", quoted = ""]) => {
      const mode = Mode.submodule;
      const change = { quoted, staged: { mode, oid }, modeOnDisk: mode, hasChangesInside: true };
      const inner = placeInside(place, change);
      const isThere = existsSync(inner.gitDir) && physical(inner.dir) === inner.dir;
      return isThere && (await readStatus(inner, "normal", options)).changes.length > 0 ? [change] : [];
    }),
  );
  return changed.flat();
}

/** With `untracked` at "normal", a folder of untracked files is named as a whole. */
export async function readStatus(
  place: WorktreePlace,
  untracked: "all" | "normal",
  options?: RunOptions,
): Promise<WorktreeStatus> {
  const flags = ["--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=dirty"];
  const [text, submodules] = await Promise.all([
    gitForLooking(place).run(["status", ...flags, `--untracked-files=${untracked}`], options),
    changedSubmodules(place, options),
  ]);
  const own = text
    .split("\n")
    .filter((line) => /^[1u?] /.test(line))
    .map(changeOn)
    .filter(({ quoted }) => !submodules.some((submodule) => submodule.quoted === quoted));
  return { head: /^# branch\.oid ([\da-f]+)$/m.exec(text)?.[1], changes: [...own, ...submodules] };
}
