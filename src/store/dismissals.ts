import type { Scope } from "./scope.ts";
import { store } from "./store.ts";

export function saveDismissal(scope: Scope, finding: { id: string }, reason: string): void {
  store().run("INSERT OR REPLACE INTO dismissals VALUES (?, ?, ?, ?)", [
    scope.repo,
    finding.id,
    JSON.stringify(finding),
    reason,
  ]);
}

export function dismissalsIn<Finding>(scope: Scope): { finding: Finding; reason: string }[] {
  return store()
    .query<{ finding: string; reason: string }, [string]>(
      "SELECT finding, reason FROM dismissals WHERE repo IN (SELECT value FROM json_each(?))",
    )
    .all(JSON.stringify([scope.repo, ...scope.aliases]))
    .map(({ finding, reason }) => ({ finding: JSON.parse(finding), reason }));
}
