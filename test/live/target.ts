// Where a live run goes. It reads only its own variables, so a login that happens to be there is never used.
import { isGitHubCloud } from "../../src/forge/traits.ts";

const USAGE = `test:live makes private repositories on a real GitHub, runs the contract tests there and deletes them. Set both:
  DROVER_LIVE_REPO   https://HOST/OWNER/NAME; each test gets a new repository, NAME-<random>
  DROVER_LIVE_TOKEN  a classic token with the scopes repo and delete_repo`;

export function readTarget({ DROVER_LIVE_REPO: repo = "", DROVER_LIVE_TOKEN: token }) {
  const url = URL.parse(repo);
  const [, owner, prefix] = url?.pathname.match(/^\/([\w-]+)\/([\w.-]+)$/) ?? [];
  const loopback = url?.hostname === "127.0.0.1";
  if (!token || !prefix || !(url.protocol === "https:" || loopback)) throw new Error(USAGE);
  const { host, origin } = url;
  const cloud = isGitHubCloud(host);
  const api = cloud ? `https://api.${host}` : `${origin}/api/v3`;
  const tokenVariable = cloud ? "GH_TOKEN" : "GH_ENTERPRISE_TOKEN";
  return { host, origin, api, owner, prefix, token, tokenVariable, loopback };
}
