// What `git add --all && git commit` would change, found without taking a lock or writing in the repository.
import { configEnvironment, Git, outsideAnyRepository, type RunOptions } from "./git.ts";

/** The mode of a file that is not there. */
export const ABSENT = "000000";

export interface Uncommitted {
  /** As git quotes it, so that a name which is not UTF-8 survives. An untracked folder ends in a slash. */
  quoted: string;
  /** What the index holds; in a conflict, our side. */
  staged?: { mode: string; oid: string };
  /** Nothing where the index says it all, and "untracked" where it says nothing. */
  modeOnDisk?: string;
  /** It is a submodule with uncommitted changes of its own. */
  hasChangesInside?: boolean;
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

/** Git with the user's settings, less those that start a hook or a daemon. Git LFS stores what it reads in `lfsDir`. */
export function gitForLooking(worktree: string, gitDir: string, lfsDir: string): Git {
  const settings = {
    "core.hooksPath": "/dev/null",
    "core.fsmonitor": "",
    "core.quotePath": "true",
    "core.safecrlf": "false",
    "lfs.storage": lfsDir,
  };
  const env = { ...outsideAnyRepository(), GIT_DIR: gitDir, GIT_WORK_TREE: worktree, GIT_OPTIONAL_LOCKS: "0" };
  return new Git(worktree, configEnvironment(settings, env));
}

function changeOn(line: string): Uncommitted {
  if (line.startsWith("? ")) return { quoted: line.slice(2), modeOnDisk: "untracked" };
  const fields = line.split(" ");
  const [kind, states = "", submodule = "", , mode = ""] = fields;
  const [modeOnDisk, oid = "", ...words] =
    kind === "u" ? [fields[6], fields[8], ...fields.slice(10)] : [fields[5], ...fields.slice(7)];
  return {
    quoted: words.join(" "),
    staged: mode === ABSENT ? undefined : { mode, oid },
    modeOnDisk: states.endsWith(".") ? undefined : modeOnDisk,
    hasChangesInside: /[MU]/.test(submodule),
  };
}

/** With `untracked` at "normal", a folder of untracked files is named as a whole. */
export async function readStatus(git: Git, untracked: "all" | "normal", options?: RunOptions): Promise<WorktreeStatus> {
  const flags = ["--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=none"];
  const text = await git.run(["status", ...flags, `--untracked-files=${untracked}`], options);
  const changes = text.split("\n").filter((line) => /^[1u?] /.test(line));
  return { head: /^# branch\.oid ([\da-f]+)$/m.exec(text)?.[1], changes: changes.map(changeOn) };
}
