import type { NewPull } from "../../forge/progress.ts";
import { MOST_BODY_CHARACTERS, type PullRequest } from "../../forge/pulls.ts";
import type { Commit } from "../../git/clone.ts";
import { Tree } from "../../git/tree.ts";
import type { HostedRepo } from "../../repo/hosted.ts";

const TEMPLATE_FOLDERS = [".github/", ".gitea/", ".forgejo/", "./", "docs/"];

async function templateOf(tree: Tree): Promise<string> {
  const templates = (await tree.at(TEMPLATE_FOLDERS)).filter(
    ({ path, mode }) => mode.startsWith("100") && /(^|\/)pull_request_template(\.md|\.txt)?$/i.test(path),
  );
  return templates[0] ? (await tree.text(templates[0])).replace(/^---\r?\n[\s\S]*?\n---\r?\n/, "") : "";
}

/** The branch's open pull request, or a new draft whose description ends with the base's template. */
export async function findOrOpen(
  hosted: HostedRepo,
  wanted: NewPull,
  base: Commit,
): Promise<{ pull: PullRequest; created: boolean }> {
  const find = (): Promise<PullRequest | undefined> => hosted.forge.findOpen(wanted.head.repo, wanted.head.branch);
  const known = await find();
  if (known) return { pull: known, created: false };
  const template = await templateOf(new Tree(hosted.clone.git, base.tree));
  const body = [wanted.body.trim(), template.trim()].filter(Boolean).join("\n\n").slice(0, MOST_BODY_CHARACTERS);
  try {
    return {
      pull: await hosted.forge.openPull({ ...wanted, title: wanted.title.slice(0, 250), body }),
      created: true,
    };
  } catch (error) {
    // The request may have taken effect all the same.
    const pull = await find();
    if (pull) return { pull, created: true };
    throw error;
  }
}
