import { mkdirSync, renameSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import type { Git } from "../../git/git.ts";
import { unreachableCase } from "../../system/errors.ts";
import { writeText } from "../../system/files.ts";

export type HookChange =
  | { kind: "write"; path: string; text: string }
  | { kind: "move"; path: string; to: string }
  | { kind: "link"; path: string; target: string }
  | { kind: "config"; key: string; value: string }
  | { kind: "unset"; key: string };

export function describeHookChange(change: HookChange): string {
  switch (change.kind) {
    case "write":
      return `write ${change.path}`;
    case "move":
      return `move ${change.path} to ${change.to}`;
    case "link":
      return `link ${change.path} to ${change.target}`;
    case "config":
      return `set ${change.key} to ${change.value}`;
    case "unset":
      return `unset ${change.key}`;
    default:
      return unreachableCase(change);
  }
}

export async function applyChange(git: Git, change: HookChange): Promise<void> {
  switch (change.kind) {
    case "write":
      return writeText(change.path, change.text, 0o755);
    case "move":
      mkdirSync(dirname(change.to), { recursive: true });
      return renameSync(change.path, change.to);
    case "link":
      mkdirSync(dirname(change.path), { recursive: true });
      return symlinkSync(change.target, change.path);
    case "unset":
      await git.run(["config", "--local", "--unset-all", change.key]);
      return;
    case "config":
      await git.run(["config", "--local", "--replace-all", change.key, change.value]);
      return;
    default:
      return unreachableCase(change);
  }
}
