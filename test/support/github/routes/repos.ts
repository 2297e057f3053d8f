import { ApiError, invalid } from "../http.ts";
import { repoJson, userJson } from "./shapes.ts";

function show({ repo, user }) {
  // An app is denied all three, whatever it may do.
  const may = (role) => user.type !== "Bot" && repo.allows(user, role);
  return { ...repoJson(repo), permissions: { admin: may("admin"), push: may("write"), pull: may("read") } };
}

function update(call) {
  if (call.body.name) call.repo.rename(call.body.name);
  return show(call);
}

async function fork({ state, repo, user }) {
  const own = state.repositories.find(({ network, owner }) => network === repo.network && owner === user.login);
  return Response.json(repoJson(own ?? (await state.fork(repo, user))), { status: 202 });
}

function remove({ state, repo }) {
  state.repositories.splice(state.repositories.indexOf(repo), 1);
  return new Response(null, { status: 204 });
}

export async function createRepo(state, user, { name, private: hidden = false }) {
  if (state.repository(`${user.login}/${name}`))
    throw invalid("Repository", "name", "name already exists on this account");
  const repo = Object.assign(await state.createRepository(user.login, name, user), { private: hidden });
  return Response.json(repoJson(repo), { status: 201 });
}

function permission({ state, repo, user, login }) {
  if (!repo.allows(user, "write")) throw new ApiError(403, "Must have push access to view collaborator permission.");
  const asked = state.users.find((known) => known.login.toLowerCase() === login.toLowerCase());
  if (!asked) throw new ApiError(404, `${login} is not a user`);
  // An app has its access from being installed, not from being a collaborator.
  const role = asked.type === "Bot" ? undefined : repo.roleOf(asked);
  return { permission: role ?? "none", role_name: role ?? "", user: userJson(asked) };
}

/** Newest first. */
function activity({ repo, url }) {
  const asked = url.searchParams.get("ref");
  const found = repo.activity.filter(({ ref }) => !asked || ref === asked || ref === `refs/heads/${asked}`);
  const page = found.reverse().slice(0, Number(url.searchParams.get("per_page") ?? 30));
  return Promise.all(
    page.map(async ({ id, ref, before, after, type, user, at }) => {
      const isForced = !type && (await repo.git("merge-base", before, after)) !== before;
      const activity_type = type ?? (isForced ? "force_push" : "push");
      return { id, node_id: `PSH_${id}`, before, after, ref, timestamp: at, activity_type, actor: userJson(user) };
    }),
  );
}

/** Every ref that starts that way, all on one page. */
async function matchingRefs({ repo, ref: start }) {
  const listed = await repo.git("for-each-ref", "--format=%(refname) %(objectname)");
  if (!listed) throw new ApiError(409, "Git Repository is empty.");
  return [...listed.matchAll(/^(\S+) (\w+)$/gm)]
    .filter(([, ref]) => ref.startsWith(`refs/${start}`))
    .map(([, ref, sha]) => ({ ref, object: { type: "commit", sha } }));
}

/** Collaborators can be assigned, even those who only read. */
function assignee({ repo, login }) {
  if (!repo.roles.has(login)) throw new ApiError(404, "Not Found");
  return new Response(null, { status: 204 });
}

async function branchesWhereHead({ state, repo, sha }) {
  if ((await repo.commitOf(sha)) !== sha) throw new ApiError(422, `No commit found for SHA: ${sha}`);
  const names = await repo.git("for-each-ref", `--points-at=${sha}`, "--format=%(refname:lstrip=2)", "refs/heads");
  const commit = { sha, url: `${state.origin}/repos/${repo.fullName}/commits/${sha}` };
  return names
    .split("\n")
    .filter(Boolean)
    .map((name) => ({ name, commit, protected: false }));
}

export const repoRoutes = [
  ["GET", "", "read", show],
  ["PATCH", "", "admin", update],
  ["DELETE", "", "admin", remove],
  ["GET", "/activity", "read", activity],
  ["GET", "/git/matching-refs/:ref(.*)", "read", matchingRefs],
  ["GET", "/commits/:sha/branches-where-head", "read", branchesWhereHead],
  ["POST", "/forks", "read", fork],
  ["GET", "/collaborators/:login/permission", "read", permission],
  ["GET", "/assignees/:login", "read", assignee],
];
