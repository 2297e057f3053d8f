let printedJson = false;

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
  printedJson = true;
}

/** Stdout holds one value, so a command that has printed its own keeps it. */
export function printJsonError(error: string): void {
  if (!printedJson) printJson({ error });
}
