export const ExitCode = { ok: 0, failed: 1, couldNotRun: 2, needsYou: 3, interrupted: 130 } as const;
export type ExitCode = (typeof ExitCode)[keyof typeof ExitCode];

/** An expected failure: the CLI prints its message, with no stack trace, and exits with its code. */
export class DroverError extends Error {
  constructor(
    message: string,
    readonly exitCode: ExitCode = ExitCode.couldNotRun,
  ) {
    super(message);
  }
}

/** Safe to publish, since it has no path. */
export function deletedSummary(kind: "cache" | "state"): string {
  return `drover's ${kind} folder was deleted during the run`;
}

/** Someone has deleted drover's cache or state folder, or a part of it, under work that was using it. */
export class FolderDeleted extends DroverError {
  readonly summary: string;

  constructor(kind: "cache" | "state", folder: string) {
    super(`drover's ${kind} folder, ${folder}, or a part of it was deleted during the run. Run it again.`);
    this.summary = deletedSummary(kind);
  }
}

/** When tidying up after an error fails too, as on a full disk, `using` wraps both in one that has no message. */
export function firstError(error: unknown): unknown {
  return error instanceof SuppressedError ? firstError(error.suppressed) : error;
}

export const SEE_DOCTOR = 'Run "drover doctor", which says how to repair the store.';

/** Any query can meet a damaged page, so SQLite's errors are recognised where they are shown. */
export function isStoreDamage(error: unknown): error is Error {
  if (!(error instanceof Error) || error.name !== "SQLiteError") return false;
  const { code = "" } = error as NodeJS.ErrnoException;
  return (
    /^SQLITE_(CORRUPT|NOTADB)/.test(code) || /^(no such table|malformed JSON|unsupported file)/.test(error.message)
  );
}

export function messageOf(thrown: unknown): string {
  const error = firstError(thrown);
  if (isStoreDamage(error)) return `drover's store is damaged (${error.message}). ${SEE_DOCTOR}`;
  return error instanceof Error ? error.message : String(error);
}

/** Ends a switch, which then compiles only while it has every case. */
export function unreachableCase(value: never): never {
  throw new Error(`No case for ${JSON.stringify(value)}`);
}
