import { toolsAskedBy } from "./actions/setup.ts";
import { decideCondition, mayFail } from "./condition.ts";
import { asText, Missing } from "./expression.ts";
import type { LocalMachine } from "./machine.ts";
import { type Combination, isRecord, matrixOf } from "./matrix.ts";
import type { WorkflowJob, WorkflowStep } from "./schema.ts";
import { EXPRESSION, fillWith, type OtherRun, type Scope } from "./scope.ts";
import { distance, isUnstable, looksLikeVersion, recencyOf } from "./versions.ts";

/** One combination that runs. */
export interface MatrixChoice {
  matrix: Scope["matrix"];
  /** The values that set its share of the work apart from the others'. */
  label: string;
  /** The combinations that do the same work another way, and do not run. */
  alternatives: Combination[];
  /** Said where the compiler had to be exchanged. */
  note?: string;
  /** Whether it runs beside the nearest one, for steps that only it has. */
  isSecond?: boolean;
}

const SHARD = /shard|chunk|split|partition|slice|batch|bucket|index|^(part|group)s?$/i;
const WORK =
  /(^|[._-])(package|pkg|dir|directory|folder|path|project|module|workspace|crate|app|gem|service|component|task|script|command|cmd|run|suite|test|spec|check|example)s?(_?name|_?type)?$/i;
const ENVIRONMENT = /tox|nox|session/i;
const VARIANT =
  /version|(^|[._-])(os|platform|runner|runs-on|arch|architecture|image|container|distro|compiler|cc|cxx|cpp|std|cppstd|standard|build.?type|configuration|gen|generator|(c|cxx|cpp|ld)_?flags\w*|toolchain|channel|distribution|experimental|shell|shared|static)$/i;
const ONLY_A_NAME = /(^|[._-])(name|label|title|description|id)$/i;
const COMPILER = /^(gcc|g\+\+|clang|clang\+\+)(-[\d.]+)?$/;
const NO_COMPILER = 1000;
const BUILD_MODE = /^(debug|dbg)$/i;
const TRIPLE = /^(\w+)-(unknown|pc|apple|linux|none|wasi\w*|sun)\b/;

/** A combination's values by dotted key, since an entry may be a map of its own. */
function leavesOf(value: unknown, key: string = ""): [string, string][] {
  if (!isRecord(value) || Array.isArray(value)) return value instanceof Missing ? [] : [[key, asText(value)]];
  return Object.entries(value).flatMap(([name, item]) => leavesOf(item, key ? `${key}.${name}` : name));
}

export function valuesOf(combination: Combination): string[] {
  return leavesOf(combination)
    .map(([, value]) => value)
    .filter((value) => value !== "" && value !== "false");
}

/** The parts of a job that decide what its checks do. */
function workingText(job: WorkflowJob, without: Partial<WorkflowStep> = {}): string {
  const working = job.steps.filter(
    ({ uses }) => !uses || /^[.$]/.test(uses) || !/setup|cache|artifact|codecov|coveralls|toolchain/.test(uses),
  );
  const text = JSON.stringify([
    job.env,
    job.defaults,
    job.with,
    working.map(({ name, ...step }) => ({ ...step, ...without })),
  ]);
  // A value that only names system packages changes nothing that runs here.
  return text.replace(/\b(apt|apt-get|brew) .*?(\\n|"[,}])/g, "");
}

function mentions(text: string, key: string): boolean {
  return new RegExp(`matrix\\.${RegExp.escape(key)}(?![\\w-])`, "i").test(text);
}

function namesAVariant(key: string, job: WorkflowJob): boolean {
  return VARIANT.test(key) || mentions(JSON.stringify([job["runs-on"], job.container]), key);
}

const isBuildSetting = (value: string): boolean => [COMPILER, TRIPLE, BUILD_MODE].some((kind) => kind.test(value));

/** Options, paths and file names are no versions, whatever is in them. */
function isVersion(value: string): boolean {
  return looksLikeVersion(value) && (/^lts\/|@|==/.test(value) || !/(^| )-|\/|\.[a-z]{2,}$/.test(value));
}

/** What of a value tells one share of the work from another: nothing, where it is only a version of the same work. */
function workOf(key: string, value: string, all: string[], isAxis: boolean, job: WorkflowJob): string {
  const text = workingText(job);
  const isUsed = mentions(text, key);
  const counts = all.every((one) => /^\d+$/.test(one) && Number(one) <= all.length);
  if (SHARD.test(key) && (isUsed || text.includes("job-index"))) return value;
  if (!isUsed || namesAVariant(key, job)) return "";
  if ((isAxis && counts) || all.every((one) => /^\d+\/\d+$/.test(one))) return value;
  if (ENVIRONMENT.test(key)) return looksLikeVersion(value) ? "" : value;
  if (WORK.test(key)) return all.every((one) => /^[\d.]*$/.test(one)) ? "" : value;
  // An axis of unknown meaning runs whole, since leaving work out is the worse mistake.
  return isAxis && !isVersion(value) && !all.some(isBuildSetting) ? value : "";
}

/** What a combination's commands are given beyond its axes: values from `include`, and what conditions in them yield. */
function extrasOf(job: WorkflowJob, matrix: Combination, axes: string[], scope: Scope): string {
  const text = workingText(job, { if: undefined, "continue-on-error": undefined, "timeout-minutes": undefined });
  const included = leavesOf(matrix)
    .filter(([key]) => !axes.includes(key) && mentions(text, key) && !namesAVariant(key, job) && !ONLY_A_NAME.test(key))
    .map(([key, value]) => (value === "true" ? key : value));
  const chosen = [...text.matchAll(EXPRESSION)]
    .filter(([, source = ""]) => source.includes("matrix.") && /[=!]=|(contains|With)\(/.test(source))
    .map(([whole]) => fillWith(whole, { ...scope, matrix }, () => ""));
  const isWork = (value: string): boolean =>
    !/^(false)?$|\b(apt|apt-get|brew) /.test(value) && !isVersion(value) && !isBuildSetting(value);
  return [...new Set([...included, ...chosen].filter(isWork))].join(", ");
}

function labelsOf(job: WorkflowJob, scope: Scope): string {
  return leavesOf(job["runs-on"])
    .map(([, label]) => fillWith(label, scope, () => ""))
    .join(" ");
}

function platformOf(job: WorkflowJob, scope: Scope): string {
  // A job that calls a workflow hands its runner on as an input.
  const labels = job.uses && isRecord(scope.matrix) ? valuesOf(scope.matrix).join(" ") : labelsOf(job, scope);
  return /windows/i.test(labels) ? "windows" : /mac-?os|darwin/i.test(labels) ? "darwin" : "linux";
}

function isForeignTarget(value: string, { platform, machine }: Scope): boolean {
  const native = `${machine.arch === "arm64" ? "aarch64" : "x86_64"}-${platform === "darwin" ? "apple-darwin" : "unknown-linux-gnu"}`;
  return (TRIPLE.test(value) && value !== native) || /^(x86|i?[36]86|s390x|ppc64\w*|riscv64|armv\d\w*)$/.test(value);
}

function compilerDistance(value: string, machine: LocalMachine): number {
  const family = COMPILER.exec(value)?.[1];
  if (!family || machine.has(value)) return 0;
  return machine.has(family)
    ? 1 + distance(value, machine.versions[family.startsWith("g") ? "gcc" : "clang"] ?? "")
    : NO_COMPILER;
}

/** Whether this machine has a compiler for it, and can run what it builds. */
export function isRunnable(combination: Combination, scope: Scope): boolean {
  return valuesOf(combination).every(
    (value) => !isForeignTarget(value, scope) && compilerDistance(value, scope.machine) < NO_COMPILER,
  );
}

/** Compared item by item; less is nearer to this machine. */
function remoteness(job: WorkflowJob, combination: Combination, outer: Scope): number[] {
  const scope = { ...outer, matrix: combination };
  const { machine } = scope;
  const values = valuesOf(combination);
  const sum = (measure: (value: string) => number | boolean): number =>
    values.reduce((total, value) => total + Number(measure(value)), 0);
  const steps = job.steps.filter((step) => decideCondition(step.if, scope) !== false);
  const named = leavesOf(combination).map(([key, value]): [string, string] => [
    key.replace(/[_-]?version$/i, ""),
    value,
  ]);
  const asked = steps.flatMap((step) => toolsAskedBy(step, scope));
  const tools = [...asked, ...named.filter(([key]) => !asked.some(([tool]) => tool === key))];
  return [
    Number(platformOf(job, scope) !== scope.platform),
    Number(mayFail(job, scope)),
    Number(!steps.some((step) => /test|spec|tox/.test(step.run ?? ""))),
    sum((value) => isForeignTarget(value, scope)),
    sum(isUnstable),
    sum((value) => compilerDistance(value, machine)),
    Number(/arm|aarch64/.test(labelsOf(job, scope)) !== (machine.arch === "arm64")),
    tools.reduce(
      (total, [tool, wanted]) => total + (machine.versions[tool] ? distance(wanted, machine.versions[tool]) : 0),
      0,
    ),
    // The plainest entry: those with more to them add sanitizers, old dependencies and the like.
    values.length,
    -sum((value) => (looksLikeVersion(value) ? recencyOf(value) : 0)),
  ];
}

/** The same combination with this machine's compiler in place of a version that it lacks, or of a cross compiler. */
function withOwnCompiler(value: unknown, scope: Scope): unknown {
  const { machine } = scope;
  if (isRecord(value) && !Array.isArray(value)) {
    const isNative = !valuesOf(value).some((one) => isForeignTarget(one, scope));
    const own = (key: string, item: unknown): unknown =>
      item === true && isNative && /cross$/.test(key) ? false : withOwnCompiler(item, scope);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, own(key, item)]));
  }
  const family = typeof value === "string" && !machine.has(value) ? COMPILER.exec(value)?.[1] : undefined;
  return family && machine.has(family) ? family : value;
}

function choiceOf([nearest = {}, ...alternatives]: Combination[], label: string, scope: Scope): MatrixChoice {
  const own = withOwnCompiler(nearest, scope) as Combination;
  const lacked = valuesOf(nearest).find((value) => COMPILER.test(value) && !valuesOf(own).includes(value));
  return { matrix: own, label, alternatives, note: lacked && `this machine's compiler stands in for ${lacked}` };
}

/** One of a choice's alternatives, to run as well. */
export function secondChoice(first: MatrixChoice, matrix: Combination, scope: Scope): MatrixChoice {
  const values = distinction({ matrix, label: "", alternatives: isRecord(first.matrix) ? [first.matrix] : [] });
  const rest = first.alternatives.filter((one) => one !== matrix);
  return { ...choiceOf([matrix, ...rest], [first.label, ...values].join(" "), scope), isSecond: true };
}

/** The runs of a job that must pass and that a choice stands for. On a Mac, a Linux job's own run is one. */
export function otherRunsOf(job: WorkflowJob, { matrix, alternatives }: MatrixChoice, scope: Scope): OtherRun[] {
  const { env, inputs } = scope;
  const runOf = (one: Scope["matrix"]): OtherRun => ({
    platform: platformOf(job, { ...scope, matrix: one }) === "linux" ? "linux" : scope.platform,
    matrix: one,
    env,
    inputs,
  });
  return [
    ...scope.others.map((other) => ({ ...other, matrix })),
    ...[runOf(matrix)].filter(({ platform }) => platform !== scope.platform),
    ...alternatives
      .filter((one) => !mayFail(job, { ...scope, matrix: one }))
      .map((origin) => ({ ...runOf(origin), origin })),
  ];
}

/**
 * For each share of a job's work, the combination nearest to this machine. A Mac also takes Linux jobs, which is where
 * portable projects run. There is none for a job of another platform.
 */
export function chooseCombinations(job: WorkflowJob, scope: Scope): MatrixChoice[] {
  const fits = (matrix: Scope["matrix"]): boolean =>
    [scope.platform, "linux"].includes(platformOf(job, { ...scope, matrix }));
  const matrix = matrixOf(job, scope);
  if (matrix instanceof Missing) return fits(matrix) ? [{ matrix, label: "", alternatives: [] }] : [];
  const usable = matrix.combinations.filter(fits);
  const all = Map.groupBy(
    usable.flatMap((one) => leavesOf(one)),
    ([key]) => key,
  );
  const labelOf = (combination: Combination): string =>
    leavesOf(combination)
      .map(([key, value]) => {
        const values = [...new Set(all.get(key)?.map(([, one]) => one))];
        const varies = values.length > 1 || all.get(key)?.length !== usable.length;
        return varies ? workOf(key, value, values, matrix.axes.includes(key), job) : "";
      })
      .filter(Boolean)
      .join(", ");
  return [...Map.groupBy(usable, labelOf)].flatMap(([label, group]) => {
    const sorted = group
      .map((combination) => ({ combination, scores: remoteness(job, combination, scope) }))
      .sort((a, b) => a.scores.map((score, at) => score - (b.scores[at] ?? 0)).find((gap) => gap !== 0) ?? 0)
      .map(({ combination }) => combination);
    const [nearest = {}] = sorted;
    const platform = (one: Combination): string => platformOf(job, { ...scope, matrix: one });
    // What goes with another platform, target or compiler only makes that one work.
    const parts = Map.groupBy(sorted, (one) =>
      extrasOf(job, isRunnable(one, scope) && platform(one) === platform(nearest) ? one : nearest, matrix.axes, scope),
    );
    return [...parts].map(([extras, part]) =>
      choiceOf(part, parts.size > 1 ? `${label} ${extras}`.trim() : label, scope),
    );
  });
}

/** The values in which a combination differs from its alternatives. */
function distinction({ matrix, alternatives }: MatrixChoice): string[] {
  const others = alternatives.map((one) => new Map(leavesOf(one)));
  const differing = leavesOf(matrix).filter(([key, value]) => others.some((other) => other.get(key) !== value));
  return [...new Set(differing.map(([, value]) => value))].filter(
    (value) => /^.{1,24}$/.test(value) && !/^(true|false)$/.test(value),
  );
}

/** A combination for people. A value that another repeats, as "Node.js 20.x" does "20", is said once. */
export function entryName(choice: MatrixChoice): string {
  const values = distinction(choice);
  const isRepeated = (value: string): boolean =>
    values.some((other) => other !== value && new RegExp(`(^|[ (])${RegExp.escape(value)}(\\.x)?($|[ )])`).test(other));
  const [first = "", ...rest] = values.filter((value) => !isRepeated(value)).map((value) => `"${value}"`);
  return rest.length > 0 ? `${first} with ${rest.slice(0, 3).join(" and ")}` : first;
}

export function runsOnLinux(job: WorkflowJob, scope: Scope): boolean {
  const matrix = matrixOf(job, scope);
  const all = matrix instanceof Missing ? [matrix] : matrix.combinations;
  return all.some((one) => platformOf(job, { ...scope, matrix: one }) === "linux");
}
