/** Exits 0 when `output` holds no conflict. `path` is the file's name in the repository, which picks the language. */
export function mergirafCommand(
  files: { base: string; ours: string; theirs: string; output: string },
  path: string,
): string[] {
  // Joined with "=", so that a name that starts with a dash is not read as a flag.
  return ["mergiraf", "merge", files.base, files.ours, files.theirs, `--output=${files.output}`, `--path-name=${path}`];
}
