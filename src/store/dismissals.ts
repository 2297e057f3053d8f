import type * as v from "valibot";
import { parseStored } from "./parse.ts";
import type { RepoInStore } from "./repo.ts";

export function saveDismissal(repo: RepoInStore, finding: { id: string }, reason: string): void {
  repo.store.db.run("INSERT OR REPLACE INTO dismissals VALUES (?, ?, ?, ?)", [
    repo.id,
    finding.id,
    JSON.stringify(finding),
    reason,
  ]);
}

export function selectDismissals<Finding>(
  repo: RepoInStore,
  schema: v.GenericSchema<unknown, Finding>,
): { finding: Finding; reason: string }[] {
  return repo.store.db
    .query<{ finding: string; reason: string }, [string]>(
      "SELECT finding, reason FROM dismissals WHERE repo IN (SELECT value FROM json_each(?))",
    )
    .all(JSON.stringify([repo.id, ...repo.aliases]))
    .map(({ finding, reason }) => ({ finding: parseStored(schema, finding, "a dismissed finding"), reason }));
}
