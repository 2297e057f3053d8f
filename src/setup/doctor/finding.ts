import { messageOf } from "../../system/errors.ts";

export interface Diagnosis {
  /** `optional`: not set up, or not checked. `broken`: needed or set up, and it does not work. */
  state: "working" | "optional" | "broken";
  detail: string;
  fix?: string;
}

export function working(detail: string): Diagnosis {
  return { state: "working", detail };
}

export function optional(detail: string, fix: string): Diagnosis {
  return { state: "optional", detail, fix };
}

export function broken(detail: string, fix: string): Diagnosis {
  return { state: "broken", detail, fix };
}

export function notChecked(fix: string): Diagnosis {
  return optional("Not checked.", fix);
}

/** drover's errors say what is wrong and then, from their second sentence, what to do. */
export function explained(error: unknown, otherwise: string): Diagnosis {
  const message = messageOf(error);
  const [, detail, fix] = /^(.+?\.)\s+([A-Z].*)$/s.exec(message) ?? [];
  return broken(detail ?? message, fix ?? otherwise);
}
