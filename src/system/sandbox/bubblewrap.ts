import { statSync } from "node:fs";
import { join } from "node:path";
import { SYSTEM_TEMPS } from "./private-paths.ts";
import type { SandboxLayout, SandboxRule } from "./rules.ts";

export const ISOLATION: readonly string[] = [
  ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
  ...["--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent", "--new-session"],
];

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? true;
}

function mount({ path, access }: SandboxRule): string[] {
  if (access === "writable") return ["--bind-try", path, path];
  if (access === "readable") return ["--ro-bind-try", path, path];
  if (isFolder(path)) return ["--tmpfs", path];
  // A hidden file reads as empty: git and npm give up on one that they cannot open, and Maven on one that is no XML.
  if (path.endsWith("/settings.xml")) return ["--ro-bind", join(import.meta.dir, "empty-settings.xml"), path];
  return ["--dev-bind", "/dev/null", path];
}

export function bubblewrapFlags({ rules, links }: SandboxLayout): string[] {
  // Last, because the mount points of what is visible below them have to be made first.
  const sealed = rules.filter(
    ({ path, access }) => access === "hidden" && isFolder(path) && !SYSTEM_TEMPS.includes(path),
  );
  return [
    ...ISOLATION,
    ...rules.flatMap(mount),
    ...links.flatMap(({ path, target }) => ["--symlink", target, path]),
    ...sealed.flatMap(({ path }) => ["--remount-ro", path]),
  ];
}
