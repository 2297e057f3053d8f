import { lstatSync, readlinkSync } from "node:fs";
import type { GrantedFile } from "../../run/grants.ts";
import type { Env } from "../../system/exec.ts";
import { readText, remove, writeText } from "../../system/files.ts";
import { userPath } from "../../system/user-paths.ts";
import { link } from "../machine/folders.ts";

/** Lets tools find the granted files in the home that `env` names, where they look for them. */
export function linkGranted(files: GrantedFile[], env: Env): void {
  for (const { path, inHome, copied } of files) {
    const place = inHome && userPath(env, inHome);
    // The user's own place, for a toolchain that is used where it is.
    if (!place || place === path) continue;
    const there = lstatSync(place, { throwIfNoEntry: false });
    if (!copied && there?.isSymbolicLink() && readlinkSync(place) === path) continue;
    remove(place);
    if (copied) writeText(place, readText(path) ?? "", 0o600);
    else link(path, place);
  }
}

export function removeCopies(files: GrantedFile[], env: Env): void {
  for (const { path, inHome, copied } of files)
    if (copied && inHome && userPath(env, inHome) !== path) remove(userPath(env, inHome));
}
