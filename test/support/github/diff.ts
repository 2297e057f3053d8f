const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm;

const range = (start, count = 1) => ({ start: Number(start), count: Number(count) });
const holds = ({ start, count }, line) => line >= start && line < start + count;

async function hunks(repo, context, revisions, paths) {
  const diff = await repo.git("--literal-pathspecs", "diff", `-U${context}`, "-M", revisions, "--", ...paths);
  return [...diff.matchAll(HUNK)].map(([, a, b, c, d]) => ({ LEFT: range(a, b), RIGHT: range(c, d) }));
}

/** Whether the diff of `base...head` shows these lines of a file, all in one hunk. */
export async function showsLines(repo, base, head, { path, side, lines }) {
  const revisions = `${base}...${head}`;
  // A renamed file would look wholly new without its former path.
  const renames = (await repo.git("diff", "-M", "--diff-filter=R", "--name-status", "-z", revisions)).split("\0");
  const former = renames.filter((_, index) => index % 3 === 1 && renames[index + 1] === path);
  const shown = await hunks(repo, 3, revisions, [path, ...former]);
  return shown.some((hunk) => lines.every((line) => holds(hunk[side], line)));
}

/** Where a line of the commit `from` is in the commit `to`, or null if it has changed. */
export async function followLine(repo, from, to, { path, line }) {
  const changes = await hunks(repo, 0, `${from}..${to}`, [path]);
  if (changes.some(({ LEFT }) => holds(LEFT, line))) return null;
  const above = changes.filter(({ LEFT }) => LEFT.start < line);
  return above.reduce((moved, { LEFT, RIGHT }) => moved + RIGHT.count - LEFT.count, line);
}
