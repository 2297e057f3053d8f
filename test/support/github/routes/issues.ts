import { invalid } from "../http.ts";
import { checkedBody, findPull, userJson } from "./shapes.ts";

function issueJson({ number, title, body, url, user }) {
  return { number, title, body: body || null, html_url: url, user: userJson(user) };
}

function create({ state, repo, user, body }) {
  if (!body.title) throw invalid("Issue", "title", "title cannot be blank");
  const number = repo.nextNumber();
  const url = `${state.origin}/${repo.fullName}/issues/${number}`;
  repo.issues.push({ number, url, user, title: body.title, body: checkedBody("Issue", body.body) });
  return Response.json(issueJson(repo.issues.at(-1)), { status: 201 });
}

/** A pull request is an issue too. */
function show(call) {
  const issue = call.repo.issues.find(({ number }) => number === Number(call.number));
  return issue ? issueJson(issue) : { ...issueJson(findPull(call)), pull_request: {} };
}

export const issueRoutes = [
  ["POST", "/issues", "read", create],
  ["GET", "/issues/:number(\\d+)", "read", show],
];
