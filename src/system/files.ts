import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** A UTF-8 file's text, or nothing when there is no such file. */
export function readText(path: string): string | undefined {
  return existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : undefined;
}

/** Writes a file and its folders. A crash leaves the old content or the new, never a part. */
export function writeText(path: string, text: string, mode: number = 0o644): void {
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, text, { mode });
  renameSync(draft, path);
}

/** Removes a file or a folder, also one that a tool such as Go left read-only. */
export function remove(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    Bun.spawnSync(["chmod", "-R", "u+rwX", path]);
    rmSync(path, { recursive: true, force: true });
  }
}
