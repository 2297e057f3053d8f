/** Whether a path matches one of some globs, or lies in a folder that does. */
export function matcher(patterns: readonly string[]): (path: string) => boolean {
  const bodies = patterns.map((pattern) => pattern.replace(/^\.?\/|\/$/g, ""));
  const globs = bodies.flatMap((body) => [new Bun.Glob(body), new Bun.Glob(`${body}/**`)]);
  return (path) => globs.some((glob) => glob.match(path));
}
