// Gitea has no call that tells a token its scopes. It does list them when it refuses a request for want of one.

import type { ForgeHost } from "../forge.ts";
import { answered, GITEA_SCOPES, LACKS_GITEA_SCOPE } from "../http/failures.ts";
import { Gateway, type Route } from "../http/gateway.ts";
import { findLogin } from "../login.ts";

type Scope = (typeof GITEA_SCOPES)[number];

const READS: Record<Scope, Route> = {
  "write:repository": "GET /repos/search?limit=1",
  "write:issue": "GET /repos/issues/search?limit=1&created=true",
  "read:user": "GET /user",
};

/** For a token that passes those reads, and may still be unable to write. Each needs another scope, and names nothing. */
const OTHER_READS: Route[] = ["GET /teams/0", "GET /notifications/threads/0", "GET /packages/-/generic/-/-"];

function refusalOf(gateway: Gateway, route: Route): Promise<string | undefined> {
  return gateway.attempt(route).then(
    () => undefined,
    (error: unknown) => (answered(error, 403, LACKS_GITEA_SCOPE) ? error.reason : undefined),
  );
}

function grants(held: string[], scope: Scope): boolean {
  return ["all", scope, scope.replace("read:", "write:")].some((one) => held.includes(one));
}

/** The scopes that drover needs and the token is known to lack. It only reads. */
export async function missingScopes(host: ForgeHost): Promise<string[]> {
  const gateway = new Gateway({ ...host, owner: "", name: "" }, await findLogin(host));
  const routes = [...GITEA_SCOPES.map((scope) => READS[scope]), ...OTHER_READS];
  const refusals = await Promise.all(routes.map((route) => refusalOf(gateway, route)));
  const held = /token scope=([\w:,-]+)/.exec(refusals.join(" "))?.[1]?.split(",");
  // A server that does not list them still shows which reads it refuses.
  return GITEA_SCOPES.filter((scope, at) => (held ? !grants(held, scope) : refusals[at] !== undefined));
}
