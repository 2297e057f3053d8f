/** The store's version is the number of these that it has had. Append only: a released step never changes. */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE runs (
     id TEXT PRIMARY KEY,
     kind TEXT NOT NULL,
     repo TEXT NOT NULL,
     clone TEXT NOT NULL,
     sha TEXT NOT NULL,
     started_at INTEGER NOT NULL,
     result TEXT
   );
   CREATE INDEX runs_by_sha ON runs (sha);
   CREATE INDEX runs_by_age ON runs (started_at);
   CREATE INDEX runs_unfinished ON runs (id) WHERE result IS NULL;

   CREATE TABLE statuses (
     version INTEGER PRIMARY KEY AUTOINCREMENT,
     sha TEXT NOT NULL,
     context TEXT NOT NULL COLLATE NOCASE,
     repo TEXT NOT NULL,
     clone TEXT NOT NULL,
     run TEXT NOT NULL,
     state TEXT NOT NULL,
     description TEXT NOT NULL,
     updated_at INTEGER NOT NULL,
     posted_to TEXT,
     failure TEXT,
     UNIQUE (sha, context, repo)
   );
   CREATE INDEX statuses_owed ON statuses (version) WHERE posted_to IS NULL;

   CREATE TABLE passes (key TEXT PRIMARY KEY, duration_ms INTEGER, used_at INTEGER NOT NULL);

   CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);

   CREATE TABLE memos (key TEXT PRIMARY KEY, value TEXT NOT NULL, used_at INTEGER NOT NULL);

   CREATE TABLE dismissals (
     repo TEXT NOT NULL,
     id TEXT NOT NULL,
     finding TEXT NOT NULL,
     reason TEXT NOT NULL,
     PRIMARY KEY (repo, id)
   );

   CREATE TABLE spend (
     at INTEGER NOT NULL,
     repo TEXT NOT NULL,
     subject TEXT NOT NULL,
     role TEXT NOT NULL,
     tokens INTEGER NOT NULL,
     cost_usd REAL NOT NULL
   );
   CREATE INDEX spend_by_subject ON spend (repo, subject);
   CREATE INDEX spend_by_time ON spend (at);

   CREATE TABLE events (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     repo TEXT NOT NULL,
     subject TEXT NOT NULL,
     at INTEGER NOT NULL,
     event TEXT NOT NULL
   );
   CREATE INDEX events_by_subject ON events (repo, subject);

   CREATE TABLE pulls (
     repo TEXT NOT NULL,
     number INTEGER NOT NULL,
     view TEXT NOT NULL,
     updated_at INTEGER NOT NULL,
     PRIMARY KEY (repo, number)
   );

   CREATE TABLE tasks (id INTEGER PRIMARY KEY AUTOINCREMENT, task TEXT NOT NULL);

   CREATE TABLE flakes (
     repo TEXT NOT NULL,
     signature TEXT NOT NULL,
     occurrence TEXT NOT NULL,
     title TEXT NOT NULL,
     check_name TEXT NOT NULL,
     at INTEGER NOT NULL,
     PRIMARY KEY (repo, signature, occurrence)
   );

   CREATE TABLE outbox (
     key TEXT PRIMARY KEY,
     service TEXT NOT NULL,
     payload TEXT,
     queued_at INTEGER NOT NULL,
     tried_at INTEGER,
     refusals INTEGER NOT NULL DEFAULT 0,
     due_at INTEGER NOT NULL DEFAULT 0
   );`,

  `INSERT OR REPLACE INTO memos SELECT name, value, 9007199254740991 FROM facts;
   DROP TABLE facts;`,

  // Until here, a retry of a task or of its pull request set aside what both had spent. That sum becomes a raise.
  `CREATE TABLE reservations (id TEXT PRIMARY KEY, repo TEXT NOT NULL, subject TEXT NOT NULL, usd REAL NOT NULL);

   CREATE TABLE raises (
     at INTEGER NOT NULL,
     repo TEXT NOT NULL,
     subject TEXT NOT NULL,
     limit_name TEXT NOT NULL,
     usd REAL NOT NULL
   );

   WITH pairs AS (
     SELECT repo, subject AS task, '#' || (event ->> 'number') AS pull FROM events WHERE event ->> 'type' = 'opened'
   ), retries AS (
     SELECT repo, subject, at FROM events WHERE event ->> 'type' = 'retry'
   ), shared AS (
     SELECT * FROM retries
     UNION ALL SELECT repo, iif(subject = task, pull, task), at FROM retries JOIN pairs USING (repo)
               WHERE subject IN (task, pull)
   ), resets AS (
     SELECT repo, subject, max(at) AS at FROM shared GROUP BY repo, subject
   )
   INSERT INTO raises
   SELECT max(spend.at), repo, subject, 'pull', total(cost_usd) FROM resets JOIN spend USING (repo, subject)
   WHERE spend.at < resets.at GROUP BY repo, subject;`,
];
