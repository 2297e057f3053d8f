// Only an admin may ask Gitea about another user's access, and the answer leaves out a team's rights to just the code.

import * as v from "valibot";
import { unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import { userJson } from "../repository.ts";

const teamJson = v.object({
  id: v.number(),
  permission: v.string(),
  units_map: v.nullish(v.record(v.string(), v.string())),
});
type TeamJson = v.InferOutput<typeof teamJson>;

function pushes({ permission, units_map }: TeamJson): boolean {
  return [permission, units_map?.["repo.code"]].some((access) => /^(write|admin|owner)$/.test(access ?? ""));
}

/** Those who can be assigned are the writers, and also the members of teams that only read. */
export async function isListedWriter(gateway: Gateway, login: string): Promise<boolean> {
  const assignees = await gateway.read(v.array(userJson), "GET /repos/{owner}/{repo}/assignees");
  if (!assignees.some((user) => user.login.toLowerCase() === login.toLowerCase())) return false;
  // A repository that no organization owns answers 405.
  const teams = (await unless([405], gateway.read(v.array(teamJson), "GET /repos/{owner}/{repo}/teams"))) ?? [];
  if (teams.every(pushes)) return true;
  const asked = teams
    .filter(pushes)
    .map(({ id }) => unless([403, 404], gateway.request("GET /teams/{id}/members/{login}", { id, login })));
  // Only its members may look into the team of owners.
  const route = "GET /users/{login}/orgs/{owner}/permissions";
  const [role, ...memberships] = await Promise.all([
    unless([403, 404], gateway.read(v.object({ is_owner: v.boolean() }), route, { login })),
    ...asked,
  ]);
  return role?.is_owner || memberships.some(Boolean);
}
