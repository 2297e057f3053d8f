import { asText, UNKNOWN } from "./expression.ts";
import type { Job } from "./schema.ts";
import { fill, type Scope } from "./scope.ts";

type Combination = Record<string, unknown>;

export interface Choice {
  matrix: Scope["matrix"];
  /** How many combinations the job has. */
  of: number;
}

const isRecord = (value: unknown): value is Combination => typeof value === "object" && value !== null;

function agrees(part: unknown, whole: unknown): boolean {
  if (!isRecord(part) || !isRecord(whole)) return part === whole;
  return Object.entries(part).every(([key, value]) => agrees(value, whole[key]));
}

/** Fills in expressions, each of which may stand for a whole list. */
function resolved(value: unknown, scope: Scope): unknown {
  if (Array.isArray(value)) return value.map((item) => resolved(item, scope));
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([k, item]) => [k, resolved(item, scope)]));
  if (typeof value !== "string") return value;
  const text = fill(value, scope);
  return typeof text === "string" && /^\$\{\{\s*fromJSON\(.*\}\}$/is.test(value) ? Bun.YAML.parse(text) : text;
}

function combinations({ include, exclude, ...axes }: Combination): Combination[] {
  const listed = (value: unknown): Combination[] => (Array.isArray(value) ? value.filter(isRecord) : []);
  let all: Combination[] = Object.keys(axes).length > 0 ? [{}] : [];
  for (const [key, values] of Object.entries(axes)) {
    all = all.flatMap((partial) => [values].flat().map((value) => ({ ...partial, [key]: value })));
  }
  all = all.filter((one) => !listed(exclude).some((excluded) => agrees(excluded, one)));
  const added = listed(include).filter((extra) => {
    const fitting = all.filter((one) =>
      Object.keys(axes).every((key) => !(key in extra) || agrees(extra[key], one[key])),
    );
    for (const one of fitting) Object.assign(one, extra);
    return fitting.length === 0;
  });
  return [...all, ...added];
}

function platformOf(job: Job, scope: Scope): string {
  const labels = fill(asText(job["runs-on"]), scope);
  if (typeof labels !== "string") return "linux";
  return /windows/i.test(labels) ? "windows" : /mac-?os|darwin/i.test(labels) ? "darwin" : "linux";
}

/** The first combination for this platform. A Mac also takes Linux jobs, which is where portable projects run. */
export function chooseCombination(job: Job, scope: Scope): Choice | undefined {
  const written = job.strategy?.matrix;
  const matrix = resolved(written, scope);
  const isKnown = isRecord(matrix) && !("expression" in matrix);
  const listed = isKnown ? combinations(matrix) : [];
  const all: Scope["matrix"][] = listed.length > 0 ? listed : [written ? UNKNOWN : {}];
  const on = (platform: string): Scope["matrix"] | undefined =>
    all.find((one) => platformOf(job, { ...scope, matrix: one }) === platform);
  const chosen = on(scope.platform) ?? on("linux");
  return chosen && { matrix: chosen, of: all.length };
}
