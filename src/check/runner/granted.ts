import type { GrantedFile } from "../../run/grants.ts";
import type { Env } from "../../system/exec.ts";
import { linkTo, readText, remove, writeText } from "../../system/files.ts";
import { userPath } from "../../system/user-paths.ts";

/** Lets tools find the granted files in the home that `env` names, where they look for them. */
export function linkGranted(files: GrantedFile[], env: Env): void {
  for (const { path, inHome, copied } of files) {
    const place = inHome && userPath(env, inHome);
    // The user's own place, for a toolchain that is used where it is.
    if (!place || place === path) continue;
    if (copied) {
      remove(place);
      writeText(place, readText(path) ?? "", 0o600);
    } else linkTo(path, place);
  }
}

export function removeCopies(files: GrantedFile[], env: Env): void {
  for (const { path, inHome, copied } of files)
    if (copied && inHome && userPath(env, inHome) !== path) remove(userPath(env, inHome));
}
