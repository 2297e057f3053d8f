import type { Tree } from "../../git/tree.ts";
import { digest } from "../../system/hash.ts";
import type { PlannedCheck } from "../config/plan.ts";
import { inputsDigest } from "./inputs.ts";

/** Raise it when a key would come to mean something else. */
const KEY_FORMAT = 1;

/** For each check, what identifies the content that it reads. Without `inputs`, that may be any file. */
export async function contentDigests(
  tree: Tree,
  treeId: string,
  checks: PlannedCheck[],
  file: string,
): Promise<string[]> {
  const byGlobs = new Map<string, Promise<string>>();
  return Promise.all(
    checks.map(({ inputs, index }) => {
      if (!inputs) return treeId;
      const id = JSON.stringify(inputs);
      const found = byGlobs.get(id) ?? inputsDigest(tree, inputs, `${file}: checks[${index}].inputs`);
      byGlobs.set(id, found);
      return found;
    }),
  );
}

/**
 * Each check's key. `common` is what all depend on; `own` holds each check's content, environment and `key` answer.
 * A key covers those of every check that it waits for, because it may read what they wrote.
 */
export function checkKeys(checks: PlannedCheck[], common: unknown, own: unknown[]): string[] {
  const alone = checks.map(({ index, name, definition, outputs }) => {
    // Two functions of one name and source can still close over different values.
    const namesakesBefore = checks.slice(0, index).filter((other) => other.name === name).length;
    return digest(name, namesakesBefore, definition, outputs, own[index]);
  });
  const platform = [process.platform, process.arch];
  return checks.map(({ index, waitsFor }) =>
    digest(
      KEY_FORMAT,
      platform,
      common,
      alone[index],
      waitsFor.map((at) => alone[at]),
    ),
  );
}
