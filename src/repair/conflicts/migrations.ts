const MIGRATIONS: RegExp[] = [
  /(^|\/)(\w+[-_.])?migrations?\//i,
  /(^|\/)(alembic\/versions|db\/(\w+_)?migrate|db\/changelog|drizzle\/meta)\//i,
  /(^|\/)(drizzle|evolutions\/[^/]+)\/\d[^/]*\.sql$/,
  // Flyway and golang-migrate know theirs by name, in any folder.
  /(^|\/)([VU]\d[\d._]*|R)__[^/]+\.sql$|\.(up|down)\.sql$/,
  // Rails writes these by running the migrations, so their conflicts are about the order of those.
  /(^|\/)db\/(\w+_)?(schema\.rb|structure\.sql)$/,
];

/** Two migrations can merge cleanly as text and still not run one after the other, so a person decides. */
export function isMigration(path: string): boolean {
  return !/\.(mdx?|rst|adoc)$/i.test(path) && MIGRATIONS.some((pattern) => pattern.test(path));
}
