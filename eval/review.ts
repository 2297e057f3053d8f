import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Git, outsideAnyRepository } from "../src/git/git.ts";
import { capture } from "../src/system/exec.ts";
import { packageRoot } from "../src/system/paths.ts";
import type { Case } from "./case.ts";

export interface Review {
  verdict: string;
  findings: { path: string; line: number; severity: string; title: string }[];
  usage?: { costUsd?: number | null };
}

async function createRepository(dir: string, { title, before, after }: Case): Promise<void> {
  mkdirSync(dir);
  // Without the user's hooks, signing and ignore rules.
  const git = new Git(dir, { ...outsideAnyRepository(), GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" });
  const commit = async (files: Record<string, string>, message: string): Promise<void> => {
    await git.run(["rm", "-rq", "--ignore-unmatch", "."]);
    for (const [path, text] of Object.entries(files)) await Bun.write(join(dir, path), text);
    await git.run(["add", "--force", "."]);
    await git.run([
      "-c",
      "user.name=Dev",
      "-c",
      "user.email=dev@example.com",
      "commit",
      "--allow-empty",
      "-m",
      message,
    ]);
  };
  await git.run(["init", "-b", "main"]);
  await commit(before, "Start the project");
  await git.run(["switch", "-c", "change"]);
  await commit(after, title);
}

/** Runs the gate with the user's settings and an empty store. The case's name and labels stay out of the repository. */
export async function review(change: Case): Promise<Review> {
  const scratch = mkdtempSync(join(tmpdir(), "drover-"));
  try {
    const cwd = join(scratch, "project");
    await createRepository(cwd, change);
    const folders = { XDG_STATE_HOME: join(scratch, "state"), XDG_CACHE_HOME: join(scratch, "cache") };
    const argv = [join(packageRoot, "bin/drover"), "review", "--base", "main", "--json"];
    const { exitCode, stdout, stderr } = await capture(argv, { cwd, env: { ...outsideAnyRepository(), ...folders } });
    if (exitCode === 0 || exitCode === 1) return JSON.parse(stdout);
    console.error(stderr.trim());
    // The judges that did answer were still paid for.
    return { verdict: "error", findings: [], usage: stdout.startsWith("{") ? JSON.parse(stdout).usage : undefined };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
