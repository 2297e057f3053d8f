import { readdirSync, statSync } from "node:fs";
import type { SandboxRule } from "./rules.ts";

export const ISOLATION: readonly string[] = [
  ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
  ...["--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent", "--new-session"],
];

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? true;
}

/** An empty /tmp of its own, with the folders of the real one in it. */
function privateTmp(rules: SandboxRule[]): string[] {
  const ruled = new Set(rules.map(({ path }) => path));
  const folders = readdirSync("/tmp", { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => `/tmp/${name}`)
    .filter((path) => !ruled.has(path));
  return ["--tmpfs", "/tmp", ...folders.flatMap((path) => ["--ro-bind-try", path, path])];
}

function mount({ path, access }: SandboxRule): string[] {
  if (access === "writable") return ["--bind-try", path, path];
  if (access === "readable") return ["--ro-bind-try", path, path];
  // A hidden file reads as empty: git and npm give up on one that they cannot open.
  return isFolder(path) ? ["--tmpfs", path] : ["--dev-bind", "/dev/null", path];
}

export function bubblewrapFlags(rules: SandboxRule[]): string[] {
  // Last, because the mount points of what is visible below them have to be made first.
  const sealed = rules.filter(({ path, access }) => access === "hidden" && isFolder(path));
  return [
    ...ISOLATION,
    ...privateTmp(rules),
    ...rules.flatMap(mount),
    ...sealed.flatMap(({ path }) => ["--remount-ro", path]),
  ];
}
