// `split = true`: each commit's own scripts say which checks can run side by side, and in which parts.

import { join } from "node:path";
import { version } from "../../../package.json";
import type { Variables } from "../../config/api.ts";
import type { Tree, TreeEntry } from "../../git/tree.ts";
import type { Piece } from "../../scripts/split/order.ts";
import { digest } from "../../system/hash.ts";
import type { Measure, Measurer } from "../reuse/measure.ts";
import { NAMES } from "../reuse/rules.ts";
import { fits, resolveNeeds, withMayUse } from "./graph.ts";
import type { Plan, PlannedCheck } from "./plan.ts";

/** Raise it when commands would come to be taken apart in another way. */
const SPLIT_FORMAT = 3;

export function mayBeCode(path: string): boolean {
  return /^(?!\.yarn\/).*(\.([cm]?[jt]sx?|vue|svelte|json5?|ya?ml|sh|env)|rc)$|^\.env/.test(path);
}

/** A command that is lifted out of its script loses the variables that name the script and its package. */
export function namesScriptVariable(text: string): boolean {
  return /npm_(package|lifecycle)_[a-z]/.test(text);
}

const SCRIPT_VARIABLES: Measure = {
  id: `script variables ${SPLIT_FORMAT}`,
  wantsBlob: ({ path }) => mayBeCode(path),
  weigh: () => undefined,
  notes: (_, blob) => (blob && namesScriptVariable(blob.toString()) ? ["read"] : []),
};

interface Split {
  pieces: Piece[];
  /** The files whose text they were worked out from. */
  sources: string[];
}

function contentOf(paths: string[]): Measure {
  const wanted = new Set(paths);
  return { id: digest("content", paths), weigh: ({ oid, path }) => (wanted.has(path) ? `${oid} ${path}` : undefined) };
}

/** A partial clone fetches a missing one when it is asked for by itself. */
async function textsOf(tree: Tree, entries: TreeEntry[]): Promise<[string, string][]> {
  const blobs = await tree.smallBlobs(entries, Number.POSITIVE_INFINITY);
  const texts: [string, string][] = [];
  for (const entry of entries) texts.push([entry.path, blobs.get(entry.oid)?.toString() ?? (await tree.text(entry))]);
  return texts;
}

/** Which files matter shows only as others are read, so it starts again until it has asked for no new one. */
async function workOut(plan: Plan, measurer: Measurer): Promise<Split> {
  const [{ piecesOf }, { RepoFiles }, entries] = await Promise.all([
    import("./steps.ts"),
    import("../../scripts/repo-files.ts"),
    measurer.files(),
    measurer.take([SCRIPT_VARIABLES]),
  ]);
  const readsScriptVariables = measurer.of(SCRIPT_VARIABLES).notes.size > 0;
  const texts = new Map<string, string>();
  const asked = new Set<string>();
  const files = new RepoFiles(entries, (path) => {
    asked.add(path);
    return texts.get(path) ?? "";
  });
  for (;;) {
    const pieces = piecesOf(files, plan, readsScriptVariables);
    const fresh = entries.filter(({ path, mode }) => asked.has(path) && !texts.has(path) && mode.startsWith("100"));
    if (fresh.length === 0) return { pieces, sources: [...texts.keys()].sort() };
    for (const [path, text] of await textsOf(measurer.tree, fresh)) texts.set(path, text);
  }
}

function skippingPrepare(cwd: string): Variables {
  const shell = join(import.meta.dir, "../../../bin/script-shell");
  return {
    npm_config_script_shell: shell,
    pnpm_config_script_shell: shell,
    pnpm_config_shell_emulator: "false",
    DROVER_PREPARES_LATER: `\${{ worktree }}/${cwd}`,
  };
}

export function withPieces(plan: Plan, pieces: Piece[]): Plan {
  const wholeOf = (at: number): PlannedCheck => plan.checks[pieces[at]?.step ?? 0] as PlannedCheck;
  const nodes = pieces.map(({ needs, after }, at) => {
    const { runsOn } = wholeOf(at);
    const { near = [], far = [] } = Object.groupBy(needs, (need) => (fits(wholeOf(need), runsOn) ? "near" : "far"));
    return { name: String(at), needs: near.map(String), after: [...after, ...far].map(String), runsOn };
  });
  const edges = resolveNeeds(nodes, "");
  const checks = pieces.map(({ part, outputs }, index): Omit<PlannedCheck, "mayUse"> => {
    const whole = wholeOf(index);
    const check = { ...whole, index, ...edges[index], outputs: outputs ?? whole.outputs };
    if (!part) return check;
    const { name, argv, cwd, inputs, ignore = [], preparesLater, inScript } = part;
    const [config, job, own] = whole.variables;
    return {
      ...check,
      preparesLater,
      variables: [config, job, preparesLater ? { ...own, ...skippingPrepare(cwd) } : own],
      name,
      command: argv,
      inScript,
      definition: JSON.stringify(argv),
      cwd,
      inputs,
      ignore: [...whole.ignore, ...ignore],
      outputs: inputs === "install" ? "auto" : outputs,
    };
  });
  return { ...plan, checks: withMayUse(checks) };
}

/** The plan for the measurer's commit. It is worked out again only when a name or one of its sources has changed. */
export async function splitPlan(plan: Plan, measurer: Measurer): Promise<Plan> {
  if (!plan.split) return plan;
  const question = digest("split", SPLIT_FORMAT, version, plan.checks);
  const stateOf = async ({ sources }: Split): Promise<string> => {
    const content = contentOf(sources);
    await measurer.take([NAMES, SCRIPT_VARIABLES, content]);
    return digest(measurer.of(NAMES).digest, measurer.of(content).digest, measurer.of(SCRIPT_VARIABLES).notes.size);
  };
  const known = measurer.recall<Split & { state: string }>(question);
  if (known && known.state === (await stateOf(known))) return withPieces(plan, known.pieces);
  const split = await workOut(plan, measurer);
  measurer.remember(question, { ...split, state: await stateOf(split) });
  return withPieces(plan, split.pieces);
}
