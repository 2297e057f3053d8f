import { ApiError, invalid, paginate } from "../http.ts";

const STATES = ["error", "failure", "pending", "success"];
const FOUR_BYTES = /[\u{10000}-\u{10ffff}]/u;

function validate(status, earlier) {
  if (!STATES.includes(status.state)) throw invalid("Status", "state", "state is not included in the list");
  if ([...(status.description ?? "")].length > 140) {
    throw invalid("Status", "description", "description is too long (maximum is 140 characters)");
  }
  for (const field of ["description", "context"]) {
    if (FOUR_BYTES.test(status[field])) throw invalid("Status", field, `${field} doesn't accept 4-byte Unicode`);
  }
  if (earlier.filter(({ context }) => context.toLowerCase() === status.context.toLowerCase()).length >= 1000) {
    throw invalid("Status", undefined, "This SHA and context has reached the maximum number of statuses.");
  }
}

function statusesOn(repo, commit) {
  return repo.statuses.filter(({ sha }) => sha === commit).map(({ sha: _sha, ...status }) => status);
}

async function create({ state, repo, user, sha, body }) {
  if ((await repo.commitOf(sha)) !== sha) throw new ApiError(422, `No commit found for SHA: ${sha}`);
  const status = {
    id: state.nextId(),
    state: body.state,
    context: body.context ?? "default",
    description: body.description ?? null,
    target_url: body.target_url ?? null,
    creator: { login: user.login },
    created_at: new Date().toISOString().replace(/\.\d+/, ""),
  };
  validate(status, statusesOn(repo, sha));
  repo.statuses.push({ ...status, sha });
  if (repo.queue.length > 0) await repo.changed();
  return Response.json(status, { status: 201 });
}

async function commitOf(repo, ref) {
  const sha = await repo.commitOf(ref);
  if (!sha) throw new ApiError(404, "Ref not found");
  return sha;
}

async function list({ repo, ref, url }) {
  return paginate(url, statusesOn(repo, await commitOf(repo, ref)).reverse());
}

async function combined({ repo, ref, url }) {
  const sha = await commitOf(repo, ref);
  const latest = [...new Map(statusesOn(repo, sha).map((status) => [status.context.toLowerCase(), status])).values()];
  const any = (...states) => latest.some(({ state }) => states.includes(state));
  const unfinished = latest.length === 0 || any("pending");
  const state = any("error", "failure") ? "failure" : unfinished ? "pending" : "success";
  return paginate(url, latest, (page) => {
    const statuses = page.map(({ creator: _creator, ...status }) => status);
    return { state, sha, total_count: latest.length, statuses };
  });
}

export const statusRoutes = [
  ["POST", "/statuses/:sha", "write", create],
  ["GET", "/statuses/:ref", "read", list],
  ["GET", "/commits/:ref/statuses", "read", list],
  ["GET", "/commits/:ref/status", "read", combined],
];
