// For programs that no variable redirects. Each wrapper runs the next program of its name on the PATH.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../system/exec.ts";
import { writeText } from "../../system/files.ts";
import { shellWord } from "../../system/text.ts";
import { words } from "../../system/user-paths.ts";

const SKIP = `skip() { echo "drover: skipped \\"\${0##*/} $*\\", which would change your own toolchains." >&2; exit 0; }`;

/** Skips the commands that begin with these words, after any flags. */
function skipping(...commands: string[]): string {
  const patterns = commands.map((command) => `"${command} "*`).join(" | ");
  return `${SKIP}
line=; for word; do case $word in -*) ;; *) line="$line$word ";; esac; done
case $line in ${patterns}) skip "$@";; esac`;
}

function withEach(firsts: string, seconds: string): string[] {
  return firsts.split(" ").flatMap((first) => seconds.split(" ").map((second) => `${first} ${second}`));
}

export function writeWrappers(folder: string, env: Env): void {
  const wrap = (name: string, preparation: string): void => {
    if (!Bun.which(name, { PATH: env.PATH ?? "" })) return;
    const next = `next=$(PATH=\${PATH##*${shellWord(`${folder}:`)}} command -v ${name})`;
    writeText(join(folder, name), `#!/bin/sh\n${next}\n${preparation}\nexec "$next" "$@"\n`, 0o755);
  };
  const intoWrappers = `set -- "$verb" --install-directory ${shellWord(folder)} "$@"`;
  wrap("corepack", `case $1 in enable | disable) verb=$1; shift; ${intoWrappers};; esac`);
  const allow = "export PIP_REQUIRE_VIRTUALENV=0 PIP_BREAK_SYSTEM_PACKAGES=1";
  // pip refuses --user in a virtualenv, and the stand-in for the user's is as good a place.
  const dropFlag = `[ -e "\${next%/*}/../pyvenv.cfg" ] && for word; do shift; [ "$word" = --user ] || set -- "$@" "$word"; done`;
  for (const name of ["pip", "pip3"]) wrap(name, `case " $* " in *" --user "*) ${allow}; ${dropFlag};; esac`);

  wrap("rustup", `${SKIP}\n${readFileSync(join(import.meta.dir, "rustup.sh"), "utf8")}`);
  const misePlugins = withEach("plugins plugin p", "uninstall remove rm update upgrade up link ln");
  wrap(
    "mise",
    skipping(...words("uninstall unuse rm remove prune upgrade up link ln self-update implode"), ...misePlugins),
  );
  const asdfPlugins = [...withEach("plugin", "remove update"), "plugin-remove", "plugin-update"];
  wrap("asdf", skipping("uninstall", "update", ...asdfPlugins));
  wrap("pyenv", skipping("update"));
}
