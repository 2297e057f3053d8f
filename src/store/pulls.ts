import type * as v from "valibot";
import { parseStored } from "./parse.ts";
import type { Store } from "./store.ts";

interface Row {
  repo: string;
  number: number;
  view: string;
}

function viewIn<View>({ repo, number, view }: Row, schema: v.GenericSchema<unknown, View>): View {
  return parseStored(schema, view, `what it saw of ${repo}#${number}`);
}

export function upsertSummary(store: Store, view: { repo: string; number: number }): void {
  store.db.run("INSERT OR REPLACE INTO pulls VALUES (?, ?, ?, ?)", [
    view.repo,
    view.number,
    JSON.stringify(view),
    Date.now(),
  ]);
}

export function selectSummary<View>(
  store: Store,
  repo: string,
  number: number,
  schema: v.GenericSchema<unknown, View>,
): View | undefined {
  const row = store.db
    .query<Row, [string, number]>("SELECT * FROM pulls WHERE repo = ? AND number = ?")
    .get(repo, number);
  return row ? viewIn(row, schema) : undefined;
}

export function selectSummaries<View>(store: Store, schema: v.GenericSchema<unknown, View>): View[] {
  return store.db
    .query<Row, []>("SELECT * FROM pulls ORDER BY repo, number")
    .all()
    .map((row) => viewIn(row, schema));
}

/** The identities of the repositories where drover has seen a pull request or posted a status. */
export function usedRepos(store: Store): string[] {
  const query = "SELECT repo FROM pulls UNION SELECT posted_to FROM statuses WHERE posted_to IS NOT NULL";
  return store.db.query(query).values().flat() as string[];
}
