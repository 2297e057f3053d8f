// What a check hands on through $GITHUB_ENV, $GITHUB_OUTPUT and $GITHUB_PATH. It lives only on disk, where it is put
// back when the check is reused.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../system/exec.ts";
import { readText } from "../../system/files.ts";

const KINDS = ["ENV", "OUTPUT", "PATH", "STEP_SUMMARY"] as const;
type Kind = (typeof KINDS)[number];

/** One check's files, in its job's scratch folder. */
export class Handover {
  private readonly folder: string;

  constructor(
    scratchDir: string,
    private readonly index: number,
  ) {
    this.folder = join(scratchDir, "handover");
  }

  /** Empties the files, and returns the variables that name them. */
  open(): Env {
    mkdirSync(this.folder, { recursive: true });
    for (const kind of KINDS) writeFileSync(this.path(kind), "");
    const names = ["GITHUB", "GITEA", "FORGEJO"].flatMap((forge) =>
      KINDS.map((kind) => [`${forge}_${kind}`, this.path(kind)]),
    );
    return Object.fromEntries(names);
  }

  /** Reads `NAME=value` lines, and `NAME<<END` blocks. */
  values(kind: "ENV" | "OUTPUT"): Map<string, string> {
    const values = new Map<string, string>();
    const lines = this.lines(kind);
    for (let at = 0; at < lines.length; at++) {
      if (!lines[at]) continue;
      const [, name, sign, rest = ""] = /^(.+?)(=|<<)(.*)$/s.exec(lines[at] ?? "") ?? [];
      // The line itself is not quoted: it may be part of a secret.
      if (!name) throw new Error(`line ${at + 1} of $GITHUB_${kind}: expected NAME=value or NAME<<END`);
      const end = sign === "=" ? at : lines.indexOf(rest, at + 1);
      if (end < 0) throw new Error(`line ${at + 1} of $GITHUB_${kind}: the value of ${name} has no closing line`);
      values.set(name, sign === "=" ? rest : lines.slice(at + 1, end).join("\n"));
      at = end;
    }
    return values;
  }

  /** The folders for the PATH, the one written last first. */
  folders(): string[] {
    return this.lines("PATH").filter(Boolean).reverse();
  }

  private lines(kind: Kind): string[] {
    return (readText(this.path(kind)) ?? "").split(/\r?\n/);
  }

  private path(kind: Kind): string {
    return join(this.folder, `${this.index}.${kind.toLowerCase()}`);
  }
}
