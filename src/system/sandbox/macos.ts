// What programs need in order to work under macOS's sandbox.
import { dirname, join } from "node:path";
import type { Env } from "../exec.ts";

let userFolder: string | undefined;

/** The user's own folder in /var/folders, for temporary files (T), caches (C) and the rest (0). */
function darwinUserFolder(): string {
  userFolder ??= dirname(
    Bun.spawnSync(["getconf", "DARWIN_USER_TEMP_DIR"], { env: { PATH: process.env.PATH } })
      .stdout.toString()
      .trim(),
  );
  return userFolder;
}

/** Where mktemp, xcrun and Foundation write, whatever TMPDIR says, once `macVariables` has given them the name. */
export function darwinFolders(name: string): string[] {
  if (process.platform !== "darwin" || !darwinUserFolder().startsWith("/")) return [];
  return ["T", "C", "0"].map((kind) => join(darwinUserFolder(), kind, `drover-${name}`));
}

export function macVariables(name: string, home: string): Env {
  if (process.platform !== "darwin") return {};
  return {
    PATH: `${join(import.meta.dir, "macos")}:${process.env.PATH}`,
    DIRHELPER_USER_DIR_SUFFIX: `drover-${name}`,
    // Foundation takes no notice of HOME.
    CFFIXED_USER_HOME: home,
    // Cargo's own git checks certificates through the security server, which also hands out the keychain's secrets.
    CARGO_NET_GIT_FETCH_WITH_CLI: "true",
  };
}
