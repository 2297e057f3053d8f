import type { Clone } from "./clone.ts";

/**
 * Tells which values a commit or a tree already shows: in a file, a file's name, its author or message, the name of a
 * branch, or as the id of a commit. They go to git on stdin, where no other process sees them. If git fails, none does.
 */
export function heldBy(clone: Clone, revision: string): (values: string[]) => Promise<string[]> {
  const git = async (args: string[], lines?: string[]): Promise<string> => {
    if (lines?.length === 0) return "";
    const stdin = lines && `${lines.join("\n")}\n`;
    const bare = ["-C", clone.commonDir, "--git-dir=.", "-c", "core.bare=true"];
    const { exitCode, stdout } = await clone.git.attempt([...bare, ...args], { stdin });
    return exitCode === 0 ? stdout : "";
  };
  const search = async (values: string[]): Promise<string[]> => {
    const lines = values.filter((value) => !/[\r\n]/.test(value));
    const ids = lines.filter((value) => /^[\da-f]{7,64}$/.test(value));
    const matchesOnly = ["-ohIF", "--no-color", "--no-line-number", "--no-column"];
    const shown = await Promise.all([
      git(["grep", ...matchesOnly, "-f", "-", revision], lines),
      git(["ls-tree", "-r", "-z", "--name-only", revision]),
      git(["cat-file", "commit", revision]),
      git(["for-each-ref", "--format=%(refname)"]),
      // Of recent commits only, since asking a partial clone for an id would send it to the forge.
      ids.length > 0 ? git(["rev-list", "--max-count=1000", "--all", revision]) : "",
    ]);
    return lines.filter((value) => shown.some((text) => text.includes(value)));
  };
  const answers = new Map<string, boolean>();
  return async (values) => {
    const fresh = values.filter((value) => !answers.has(value));
    const held = fresh.length > 0 ? await search(fresh) : [];
    for (const value of fresh) answers.set(value, held.includes(value));
    return values.filter((value) => answers.get(value));
  };
}
