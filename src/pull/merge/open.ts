import type { NewPull, PullEdit } from "../../forge/progress.ts";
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

/** As the forge takes them. The description ends with the base's template. */
async function fitted(hosted: HostedRepo, base: Commit, { title, body }: PullEdit): Promise<PullEdit> {
  const template = body === undefined ? "" : await templateOf(new Tree(hosted.clone.git, base.tree));
  const parts = [body?.trim(), template.trim()].filter(Boolean);
  return {
    ...(title !== undefined && { title: title.slice(0, 250) }),
    ...(body !== undefined && { body: parts.join("\n\n").slice(0, MOST_BODY_CHARACTERS) }),
  };
}

/** Changes what is given, if anything is. */
export async function amend(hosted: HostedRepo, pull: PullRequest, wanted: PullEdit, base: Commit): Promise<void> {
  const isMoved = wanted.base !== undefined && wanted.base !== pull.base.branch;
  const edit = { ...(await fitted(hosted, base, wanted)), ...(isMoved && { base: wanted.base }) };
  if (Object.keys(edit).length > 0) await hosted.forge.editPull(pull.number, edit);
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
  const texts = await fitted(hosted, base, wanted);
  try {
    return {
      pull: await hosted.forge.openPull({ ...wanted, ...texts }),
      created: true,
    };
  } catch (error) {
    // The request may have taken effect all the same.
    const pull = await find();
    if (pull) return { pull, created: true };
    throw error;
  }
}
