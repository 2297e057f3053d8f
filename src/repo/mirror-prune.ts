import { join } from "node:path";
import { Git } from "../git/git.ts";
import { DAY_MS } from "../store/store.ts";
import { namesIn } from "../system/files.ts";
import { stateDir } from "../system/paths.ts";

/** Lets git collect the commits of old repairs. Tasks' branches stay. */
export async function pruneMirrors(days: number): Promise<void> {
  const folder = join(stateDir(), "repos");
  for (const name of namesIn(folder).filter((entry) => /-[0-9a-f]{8}$/.test(entry))) {
    const git = new Git(join(folder, name));
    const { stdout } = await git.attempt([
      "--git-dir=.",
      "for-each-ref",
      "--format=%(committerdate:unix) %(refname)",
      "refs/drover/kept",
    ]);
    const old = stdout.split("\n").filter((line) => Number.parseInt(line, 10) * 1000 < Date.now() - days * DAY_MS);
    await git.attempt(["--git-dir=.", "update-ref", "--stdin"], {
      stdin: old.map((line) => `delete ${line.split(" ")[1]}\n`).join(""),
    });
  }
}
