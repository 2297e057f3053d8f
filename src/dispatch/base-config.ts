import type { BaseConfig } from "../check/config/base.ts";
import { producersIn } from "../check/config/base.ts";
import { configDigest, findConfig, readConfigSource, tomlOf } from "../check/config/source.ts";
import type { Policy } from "../config/api.ts";
import type { Commit } from "../git/clone.ts";
import { Tree } from "../git/tree.ts";
import type { Repo } from "../repo/repo.ts";
import { sandboxFor } from "../run/confinement.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { digest } from "../system/hash.ts";

/** Loads it once for each content, in the sandbox if it is code. A branch with no config gives nothing. */
export async function readBaseConfig(
  repo: Repo,
  base: Commit,
  dryRun: boolean = false,
): Promise<BaseConfig | undefined> {
  const tree = new Tree(repo.clone.git, base.tree);
  if (!(await findConfig(tree))) return undefined;
  const source = await readConfigSource(tree);
  const key = digest("base-config", 3, source.selfContained ? await configDigest(tree, source, []) : base.tree);
  const known = repo.store.memos.get<BaseConfig>(key);
  if (known) return known;

  const { readPlan } = await import("./read-plan.ts");
  const sandbox = tomlOf(source) === undefined ? sandboxFor(repo) : undefined;
  const { plan, files } = await readPlan(repo, base, sandbox).catch((error) => {
    throw new DroverError(`The base branch's config could not be loaded. ${messageOf(error)}`);
  });
  const config = { context: plan.context, policy: plan.policy, report: plan.report, files, ...producersIn(plan) };
  if (!dryRun) repo.store.memos.set(key, config);
  return config;
}

/** Reviewing needs no sandbox, so a config that cannot be loaded stops it only if that could have a policy. */
export async function readReviewPolicy(repo: Repo, base: Commit, dryRun: boolean): Promise<Policy["review"]> {
  try {
    return (await readBaseConfig(repo, base, dryRun))?.policy.review;
  } catch (error) {
    const { selfContained, files } = await readConfigSource(new Tree(repo.clone.git, base.tree));
    if (!selfContained || [...files.values()].some(({ text }) => text.includes("review"))) throw error;
    return undefined;
  }
}

/** Whether a commit's checks are the base's own, so that passing them means what the base intends. */
export async function hasSameConfig(repo: Repo, config: BaseConfig, base: Commit, commit: Commit): Promise<boolean> {
  const [ours, theirs] = [base, commit].map(({ tree }) => new Tree(repo.clone.git, tree)) as [Tree, Tree];
  const listing = async (tree: Tree): Promise<unknown> => [await findConfig(tree), await tree.files(config.files)];
  return Bun.deepEquals(await listing(ours), await listing(theirs));
}
