// Only an admin may ask Gitea about another user's access, and the answer leaves out a team's rights to just the code.
import { unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";

interface TeamJson {
  id: number;
  permission: string;
  units_map: Record<string, string> | null;
}

function pushes({ permission, units_map }: TeamJson): boolean {
  return [permission, units_map?.["repo.code"]].some((access) => /^(write|admin|owner)$/.test(access ?? ""));
}

/** Those who can be assigned are the writers, and also the members of teams that only read. */
export async function isListedWriter(gateway: Gateway, login: string): Promise<boolean> {
  const { data: assignees } = await gateway.request<{ login: string }[]>("GET /repos/{owner}/{repo}/assignees");
  if (!assignees.some((user) => user.login.toLowerCase() === login.toLowerCase())) return false;
  // A repository that no organization owns answers 405.
  const teams = (await unless([405], gateway.request<TeamJson[]>("GET /repos/{owner}/{repo}/teams")))?.data ?? [];
  if (teams.every(pushes)) return true;
  const asked = teams
    .filter(pushes)
    .map(({ id }) => unless([403, 404], gateway.request("GET /teams/{id}/members/{login}", { id, login })));
  // Only its members may look into the team of owners.
  const route = "GET /users/{login}/orgs/{owner}/permissions";
  const [role, ...memberships] = await Promise.all([
    unless([403, 404], gateway.request<{ is_owner: boolean }>(route, { login })),
    ...asked,
  ]);
  return role?.data.is_owner || memberships.some(Boolean);
}
