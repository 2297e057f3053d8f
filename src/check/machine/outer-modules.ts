// Node, TypeScript and the bundlers look for a package in every folder above the file that imports it, and can't be told
// to stop at the checkout.
import { join } from "node:path";
import { ancestorsOf } from "../../git/tree.ts";
import { DroverError } from "../../system/errors.ts";
import { someOf } from "../../system/text.ts";
import type { PlannedCheck } from "../config/plan.ts";
import { isPackageJson } from "../reuse/installs.ts";
import type { Measurer } from "../reuse/measure.ts";
import { listed } from "./user-paths.ts";

const RUNS_JAVASCRIPT = /(^|[\s;&|(/"'])(node|npx|bunx?|tsx|tsc)($|[\s"'])/;

/** Tools leave folders such as .cache and empty scopes behind, which supply nothing. */
function packagesIn(folder: string): string[] {
  return listed(folder)
    .filter((name) => !name.startsWith("."))
    .flatMap((name) => (name.startsWith("@") ? packagesIn(join(folder, name)).map((one) => `${name}/${one}`) : name));
}

/** Throws where a folder above the slot could give these checks a package that the commit does not install. */
export async function rejectOuterModules(slotDir: string, checks: PlannedCheck[], measurer: Measurer): Promise<void> {
  const folder = ancestorsOf(slotDir)
    .map((above) => `${above}/node_modules`)
    .findLast((path) => packagesIn(path).length > 0);
  if (!folder) return;
  const runsJavaScript = checks.some(({ command, definition }) =>
    RUNS_JAVASCRIPT.test(command?.join(" ") ?? definition),
  );
  if (!runsJavaScript && !(await measurer.files()).some(({ path }) => isPackageJson(path))) return;
  throw new DroverError(
    `${folder} lies above drover's checkout, so checks could import packages that the commit does not install: ` +
      `${someOf(packagesIn(folder))}.\nMove or delete it, or set LOCAL_CHECK_CACHE_DIR to a folder that is not below it.`,
  );
}
