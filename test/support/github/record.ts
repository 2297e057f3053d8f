// A preload for the contract tests. It writes drover's REST calls to DROVER_TEST_TRAFFIC.
import { appendFileSync } from "node:fs";
import { GitHubServer } from "./server.ts";

// Read now, because a test may swap the environment.
const file = process.env.DROVER_TEST_TRAFFIC;

GitHubServer.witness = async ({ method, path, url, headers, body }, response) => {
  if (path === "/graphql" || !headers["user-agent"]?.startsWith("drover")) return;
  const answer = await response.json().catch(() => undefined);
  const exchange = { method, path, query: Object.fromEntries(url.searchParams), body, status: response.status, answer };
  appendFileSync(file, `${JSON.stringify(exchange)}\n`);
};
