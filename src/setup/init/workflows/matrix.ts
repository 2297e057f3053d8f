import { Missing } from "./expression.ts";
import type { WorkflowJob } from "./schema.ts";
import { resolve, type Scope } from "./scope.ts";

export type Combination = Record<string, unknown>;

export interface Matrix {
  /** The keys that are multiplied, as opposed to those that only `include` gives. */
  axes: string[];
  combinations: Combination[];
}

export const isRecord = (value: unknown): value is Combination =>
  typeof value === "object" && value !== null && !(value instanceof Missing);

function agrees(part: unknown, whole: unknown): boolean {
  if (!isRecord(part) || !isRecord(whole)) return String(part) === String(whole);
  return Object.entries(part).every(([key, value]) => agrees(value, whole[key]));
}

/** Fills in expressions, each of which may stand for a whole list. */
function resolved(value: unknown, scope: Scope): unknown {
  if (Array.isArray(value)) return value.map((item) => resolved(item, scope));
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([k, item]) => [k, resolved(item, scope)]));
  return typeof value === "string" ? resolve(value, scope) : value;
}

/** Stands in for a computed list of a tool's versions. */
function ownVersion(key: string, { machine }: Scope): string | undefined {
  const tool = key.toLowerCase().replace(/[_-]?version$/, "");
  return machine.versions[tool]
    ?.split(".")
    .slice(0, /^(node|java)$/.test(tool) ? 1 : 2)
    .join(".");
}

/** A job's combinations, by GitHub's rules for `exclude` and `include`. */
export function matrixOf(job: WorkflowJob, scope: Scope): Matrix | Missing {
  const matrix = resolved(job.strategy?.matrix ?? {}, scope);
  if (!isRecord(matrix)) return matrix instanceof Missing ? matrix : new Missing("its computed matrix");
  const { include, exclude, ...axes } = matrix;
  const listed = (value: unknown): Combination[] => (Array.isArray(value) ? value.filter(isRecord) : []);
  if (include instanceof Missing && Object.keys(axes).length === 0) return include;
  let all: Combination[] = Object.keys(axes).length > 0 ? [{}] : [];
  for (const [key, values] of Object.entries(axes)) {
    const items = values instanceof Missing ? [ownVersion(key, scope) ?? values] : [values].flat();
    all = all.flatMap((partial) => items.map((value) => ({ ...partial, [key]: value })));
  }
  all = all.filter((one) => !listed(exclude).some((excluded) => agrees(excluded, one)));
  const added = listed(include).filter((extra) => {
    const fitting = all.filter((one) =>
      Object.keys(axes).every((key) => !(key in extra) || agrees(extra[key], one[key])),
    );
    for (const one of fitting) Object.assign(one, extra);
    return fitting.length === 0;
  });
  const combinations = [...all, ...added];
  const multiplied = Object.keys(axes).filter((key) => [axes[key]].flat().length > 1);
  return { axes: multiplied, combinations: combinations.length > 0 ? combinations : [{}] };
}
