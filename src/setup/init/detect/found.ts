import type { RepoFiles } from "../../../scripts/repo-files.ts";
import type { ShellTask } from "../../../scripts/shell-task.ts";
import type { Omission } from "../draft.ts";

export interface Found {
  /** The file that gave the project away. */
  from: string;
  tasks: ShellTask[];
  omissions?: Omission[];
}

/** Looks for one kind of project in one folder. */
export type Detector = (files: RepoFiles, folder: string) => Found | undefined | Promise<Found | undefined>;

/** Whether a lockfile will be in the commit: it is tracked, or its project is as new as it is. */
export function commitsLockfile(files: RepoFiles, lockfile: string | undefined, manifest: string): boolean {
  return lockfile !== undefined && (files.isTracked(lockfile) || !files.isTracked(manifest));
}
