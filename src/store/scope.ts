/** Whose results these are. A clone sees what it made itself, and what any clone of one of its remotes made. */
export interface Scope {
  /** The identity that new results are filed under. */
  repo: string;
  clone: string;
  /** Every identity that the clone knows the repository by. */
  aliases: string[];
}

export const IN_SCOPE = "(clone = $clone OR repo IN (SELECT value FROM json_each($aliases)))";

export function scopeParameters(scope: Scope): { clone: string; aliases: string } {
  return { clone: scope.clone, aliases: JSON.stringify(scope.aliases) };
}
