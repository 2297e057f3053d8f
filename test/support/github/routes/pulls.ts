import { ApiError, invalid, notFound, paginate } from "../http.ts";
import { Pull } from "../pull.ts";
import { checkedBody, findPull, repoJson, userJson } from "./shapes.ts";

const labelOf = ({ headRepo, branch }) => `${headRepo?.owner ?? "unknown"}:${branch}`;

/** As in a list, which leaves out `merged`. */
function summary(pull) {
  return {
    id: pull.id,
    node_id: `PR_${pull.id}`,
    number: pull.number,
    html_url: pull.url,
    title: pull.title,
    body: pull.body || null,
    state: pull.state === "open" ? "open" : "closed",
    draft: pull.draft,
    user: userJson(pull.user),
    labels: pull.labels.map((name) => ({ name })),
    head: { label: labelOf(pull), ref: pull.branch, sha: pull.sha, repo: pull.headRepo && repoJson(pull.headRepo) },
    base: { ref: pull.base, repo: repoJson(pull.repo) },
    created_at: pull.createdAt,
    updated_at: pull.updatedAt,
    merged_at: pull.state === "merged" ? pull.updatedAt : null,
  };
}

const detail = (pull) => ({
  ...summary(pull),
  merged: pull.state === "merged",
  merge_commit_sha: pull.mergedAs ?? null,
});

async function tipOf(repo, branch, field) {
  const tip = await repo?.commitOf(`refs/heads/${branch}`);
  if (tip) return tip;
  throw new ApiError(422, "Validation Failed", { errors: [{ resource: "PullRequest", field, code: "invalid" }] });
}

async function create({ state, repo, user, body }) {
  const { title, base, draft = false } = body;
  const [branch, owner = repo.owner] = String(body.head).split(":").reverse();
  const owned = [repo, ...state.repositories].filter(
    (known) => known.network === repo.network && known.owner === owner,
  );
  const headRepo = owned.find(({ fullName }) => fullName === (body.head_repo ?? fullName));
  if (!title) throw invalid("PullRequest", "title", "title cannot be blank");
  if ([...title].length > 256) throw invalid("Issue", "title", "title is too long (maximum is 256 characters)");
  if (draft && repo.private && repo.plan === "free") {
    throw invalid("PullRequest", undefined, "Draft pull requests are not supported in this repository.");
  }
  const text = checkedBody("Issue", body.body);
  const [from, to] = await Promise.all([tipOf(repo, base, "base"), tipOf(headRepo, branch, "head")]);
  if ((await repo.git("rev-list", "--count", `${from}..${to}`)) === "0") {
    throw invalid("PullRequest", undefined, `No commits between ${base} and ${branch}`);
  }
  const twin = (pull) => pull.headRepo === headRepo && pull.branch === branch && pull.base === base;
  if (repo.pulls.some((pull) => pull.state === "open" && twin(pull))) {
    throw invalid("PullRequest", undefined, `A pull request already exists for ${owner}:${branch}.`);
  }
  const number = repo.nextNumber();
  const identity = { id: state.nextId(), number, url: `${state.origin}/${repo.fullName}/pull/${number}` };
  const pull = new Pull({ ...identity, repo, base, baseSha: from, headRepo, branch, user, title, body: text, draft });
  repo.pulls.push(pull);
  await pull.followBranch();
  return Response.json(detail(pull), { status: 201 });
}

function isFrom(pull, head) {
  // GitHub ignores a filter that has no owner.
  if (!head.includes(":")) return true;
  const [owner, branch] = head.split(":");
  return pull.headRepo?.owner.toLowerCase() === owner.toLowerCase() && pull.branch === branch;
}

function list({ repo, url }) {
  const { state = "open", head = "", base, sort } = Object.fromEntries(url.searchParams);
  const pulls = repo.pulls.filter((pull) => isFrom(pull, head) && (!base || pull.base === base)).map(summary);
  if (sort === "updated") pulls.sort((a, b) => Date.parse(a.updated_at) - Date.parse(b.updated_at));
  return paginate(url, pulls.filter((pull) => state === "all" || pull.state === state).reverse());
}

async function update(call) {
  const { repo, user, body } = call;
  const pull = findPull(call);
  if (pull.user !== user && !repo.allows(user, "write")) throw notFound();
  if (body.state && pull.state === "merged") throw invalid("PullRequest", "state", "state cannot be changed");
  if (body.base) await tipOf(repo, body.base, "base");
  checkedBody("Issue", body.body);
  if (body.base && body.base !== pull.base)
    pull.record("BaseRefChangedEvent", { previousRefName: pull.base, currentRefName: body.base });
  for (const field of ["title", "body", "base", "state"]) pull[field] = body[field] ?? pull[field];
  pull.touch();
  await repo.changed(() => pull.followBranch());
  return detail(pull);
}

export const pullRoutes = [
  ["GET", "/pulls", "read", list],
  ["POST", "/pulls", "read", create],
  ["GET", "/pulls/:number(\\d+)", "read", (call) => detail(findPull(call))],
  ["PATCH", "/pulls/:number(\\d+)", "read", update],
];
