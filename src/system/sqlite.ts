import { Database } from "bun:sqlite";
import { dirname } from "node:path";

const MOST_TRIES = 3;

/** Opens a file, and makes it and its folder if need be. An `rm -r` at work may take the folder while it is empty. */
export function openDatabase(path: string): Database {
  for (let tries = 1; ; tries++) {
    try {
      // Not `node:fs` at the top: the hook only reads, and that import would take a sixth of its time.
      if (Bun.file(path).size === 0) require("node:fs").mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      return new Database(path, { strict: true });
    } catch (error) {
      if (tries === MOST_TRIES) throw error;
    }
  }
}
