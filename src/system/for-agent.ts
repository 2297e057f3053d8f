// A process that works for a coding agent runs outside that agent's sandbox, and must not be its way out.

/** A variable, so that the background jobs which the process starts are bound too. */
const VARIABLE = "DROVER_FOR_AGENT";

/** From now on, nothing that an agent could have written into a clone runs as the user, or speaks for them. */
export function workForAgent(): void {
  process.env[VARIABLE] = "1";
}

export function isForAgent(): boolean {
  return process.env[VARIABLE] === "1";
}
