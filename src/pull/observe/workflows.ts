import { basename } from "node:path";
import type { Clone, Commit } from "../../git/clone.ts";
import { Tree, type TreeEntry } from "../../git/tree.ts";
import type { HostedWorkflow } from "../facts.ts";

const FOLDERS = [".github/workflows", ".gitea/workflows", ".forgejo/workflows"];
const HEEDS_DRAFTS = /pull_request\W{1,2}draft|ready_for_review/i;
const NAME = /^\uFEFF?name:[ \t]*(["']?)(.+?)\1[ \t]*(?: #.*)?$/m;

async function filesOf(tree: Tree): Promise<TreeEntry[]> {
  return (await tree.files(FOLDERS)).filter(({ path }) => /\.ya?ml$/.test(path));
}

export async function hasWorkflows(tree: Tree): Promise<boolean> {
  for (const entry of await filesOf(tree)) if (/\b(pull_request|push)/.test(await tree.text(entry))) return true;
  return false;
}

/** Those of all the commits, since a pull request runs the workflows of its head merged with its base. */
export async function readWorkflows({ git }: Clone, commits: Commit[]): Promise<HostedWorkflow[]> {
  const texts = new Map<string, { path: string; text: string }>();
  for (const tree of commits.map((commit) => new Tree(git, commit.tree))) {
    for (const entry of await filesOf(tree))
      if (!texts.has(entry.oid)) texts.set(entry.oid, { path: entry.path, text: await tree.text(entry) });
  }
  const files = [...texts.values()];
  const heeding = new Set(files.filter(({ text }) => HEEDS_DRAFTS.test(text)));
  // A set's loop also visits what is added to it, so callers of callers are found too.
  for (const { path } of heeding)
    for (const file of files) if (file.text.includes(`/workflows/${basename(path)}`)) heeding.add(file);
  return files.map((file) => ({ name: NAME.exec(file.text)?.[2] ?? file.path, heedsDrafts: heeding.has(file) }));
}
