// Turns the contract tests from the stand-in to the live target. Only main.ts loads it.
import { appendFileSync } from "node:fs";
import { callApi, suite } from "../support/forges.ts";
import { until } from "../support/world.ts";
import { readTarget } from "./target.ts";

const { host, origin, api, owner, prefix, token, tokenVariable, loopback } = readTarget(process.env);
const ledger = process.env.DROVER_LIVE_LEDGER;
const send = (as, method, path, body) => callApi(api + path, as, method, body);

async function onLiveGitHub() {
  const name = `${prefix}-${crypto.randomUUID().slice(0, 13)}`;
  const path = `/repos/${owner}/${name}`;
  const { login } = await send(token, "GET", "/user");
  // First, so that it is deleted even if the answer is lost.
  appendFileSync(ledger, `${name}\n`);
  const creation = login.toLowerCase() === owner.toLowerCase() ? "/user/repos" : `/orgs/${owner}/repos`;
  await send(token, "POST", creation, { name, private: true });
  await until(() => send(token, "GET", path).catch(() => Bun.sleep(1000)), `${name} to appear`);
  return {
    ...{ address: { kind: "github", host, api, owner, name }, origin, token, tokenVariable, send },
    async history(sha) {
      const statuses = await send(token, "GET", `${path}/commits/${sha}/statuses?per_page=100`).catch((error) => {
        if (![404, 409, 422].includes(error.status)) throw error;
        return [];
      });
      return statuses.reverse();
    },
    [Symbol.dispose]() {},
  };
}

/** GitHub allows 80 new things a minute, and one test posts more statuses than that. */
function spaced(fetch) {
  return async (url, init) => {
    if ((init?.method ?? "GET") !== "GET" && !String(url).endsWith("/graphql")) await Bun.sleep(1000);
    return fetch(url, init);
  };
}

if (!loopback) globalThis.fetch = spaced(globalThis.fetch);
// A reader would be a second account.
Object.assign(suite, { forges: { github: onLiveGitHub }, timeout: 600_000, unfit: /^a reader/ });
