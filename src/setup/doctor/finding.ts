import { messageOf } from "../../system/errors.ts";

export interface Finding {
  /** `optional`: not set up, or not checked. `broken`: needed or set up, and it does not work. */
  state: "working" | "optional" | "broken";
  detail: string;
  fix?: string;
}

export function working(detail: string): Finding {
  return { state: "working", detail };
}

export function optional(detail: string, fix: string): Finding {
  return { state: "optional", detail, fix };
}

export function broken(detail: string, fix: string): Finding {
  return { state: "broken", detail, fix };
}

export function notChecked(fix: string): Finding {
  return optional("Not checked.", fix);
}

/** drover's errors say what is wrong and then, from their second sentence, what to do. */
export function explained(error: unknown, otherwise: string): Finding {
  const message = messageOf(error);
  const [, detail, fix] = /^(.+?\.)\s+([A-Z].*)$/s.exec(message) ?? [];
  return broken(detail ?? message, fix ?? otherwise);
}
