import { anyOf, binLineOf } from "../../../scripts/shell/commands.ts";
import type { Reached } from "../../../scripts/shell/reach.ts";

const MIGRATES = anyOf(/prisma (migrate deploy|db push)|drizzle-kit push\S*/);
const RESETS = anyOf(
  /prisma migrate (reset|dev)|(rails|rake) .*db:(drop|reset|purge|setup|truncate_all|seed:replant|\w+:(load|reset))\S*/,
  /(python\S* )?(\S*manage\.py|django-admin) (flush|reset_db)|php artisan (migrate:(fresh|refresh|reset)|db:wipe)/,
  /mix (.* )?ecto\.(drop|reset)|sequelize(-cli)? db:(drop|migrate:undo)\S*|typeorm\S* .*schema:drop|knex migrate:rollback/,
  /(cargo )?(sqlx|diesel) (database|db) (drop|reset)|dotnet ef database drop|flyway .*clean|alembic downgrade/,
  /dbmate drop|supabase db reset|.*doctrine:(database|schema):drop/,
);
/** A client's command that empties a database, and the images of its server. */
const CLIENTS: readonly [RegExp, RegExp][] = [
  [
    /^(dropdb|dropuser)\b|^psql .*\b(drop|truncate|delete from)\b|^pg_restore .*(--clean|-c)\b/i,
    /postg|pgvector|timescale/,
  ],
  [/^(mysql|mariadb)(-?admin)? .*\b(drop|truncate|delete from)\b/i, /mysql|mariadb|percona/],
  [/^(redis|valkey)-cli .*\b(flush(all|db)|del)\b/i, /redis|valkey/],
  [/^mongo(sh|restore)? .*(drop|deleteMany)/, /mongo/],
];
const ADDRESS = /^(?!.*REDIS)\w*(DATABASE|DB|POSTGRES|MYSQL|MONGO)\w*_(UR[LI]|DSN|HOST)$/i;
const ON_THIS_MACHINE = /(^|@|\/\/)(localhost|127\.0\.0\.1|[\w-]+)([:/]|$)(?!.*@)/;

/** Whether its name says "deploy" or "push", and it only brings a database's schema up to date. */
export function migrates({ words }: Reached): boolean {
  return MIGRATES.test(binLineOf(words));
}

function hasOwnDatabase(env: Record<string, string>, images: string[]): boolean {
  const addresses = Object.entries(env).flatMap(([name, value]) => (ADDRESS.test(name) ? [value] : []));
  const hasServer = images.some((image) => !/redis|valkey/.test(image) && CLIENTS.some(([, kind]) => kind.test(image)));
  const isOwn = (address: string): boolean =>
    /^(file|sqlite\w*):/.test(address) ||
    (hasServer && ON_THIS_MACHINE.test(address.replace(/^[\w+]+:(?=\/\/)/, "").replace(/\$\{\{.*?\}\}/g, "0")));
  if (addresses.length > 0) return addresses.every(isOwn);
  // A framework's test database is emptied by its tests anyway.
  return hasServer || ["RAILS_ENV", "MIX_ENV", "APP_ENV"].some((name) => /^test/.test(env[name] ?? ""));
}

/** The first command that may empty or migrate a database other than the job's. `images` are those of its services. */
export function databaseChange(reached: Reached[], env: Record<string, string>, images: string[]): Reached | undefined {
  return reached.find((one) => {
    const line = binLineOf(one.words);
    const [, server] = CLIENTS.find(([client]) => client.test(line)) ?? [];
    if (server) return !images.some((image) => server.test(image));
    return (migrates(one) || RESETS.test(line)) && !hasOwnDatabase(env, images);
  });
}
