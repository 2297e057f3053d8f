// What several routes share: REST's shapes, and the rules for finding a pull request and for a body.
import { invalid, notFound } from "../http.ts";

export function userJson(user) {
  return user && { id: user.id, login: user.login, type: user.type };
}

export function repoJson(repo) {
  return {
    id: repo.id,
    name: repo.name,
    full_name: repo.fullName,
    owner: { login: repo.owner },
    private: repo.private,
    fork: Boolean(repo.parent),
    default_branch: repo.defaultBranch,
  };
}

export function commentJson({ id, user, body, url, createdAt, updatedAt }) {
  return { id, user: userJson(user), body, html_url: url, created_at: createdAt, updated_at: updatedAt };
}

export function findPull({ repo, number }) {
  const pull = repo.pulls.find((known) => known.number === Number(number));
  if (!pull) throw notFound();
  return pull;
}

export function checkedBody(resource, text, { required = false } = {}) {
  if (required && !text?.trim()) throw invalid(resource, "body", "Body cannot be blank");
  if ([...(text ?? "")].length > 65_536)
    throw invalid(resource, "body", "Body is too long (maximum is 65536 characters)");
  return text ?? "";
}
