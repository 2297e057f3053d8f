// Runs the contract tests that need only one account against a real GitHub. Arguments go to `bun test`.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readTarget } from "./target.ts";

const FILES = ["./test/forge-contract.test.ts", "./test/one-account-contract.test.ts"];

function ask({ api, token }, method, path) {
  const headers = { authorization: `token ${token}` };
  return fetch(api + path, { method, headers, signal: AbortSignal.timeout(30_000) });
}

/** Nothing is made that could not be deleted. */
async function checkToken(target) {
  const { ok, status, headers } = await ask(target, "GET", "/user");
  if (!ok) throw new Error(`${target.host} answered ${status} to DROVER_LIVE_TOKEN.`);
  const scopes = headers.get("x-oauth-scopes")?.split(/,\s*/) ?? [];
  const lacking = ["repo", "delete_repo"].filter((scope) => !scopes.includes(scope));
  if (lacking.length > 0) throw new Error(`DROVER_LIVE_TOKEN must be a classic token with ${lacking.join(" and ")}.`);
}

/** A repository that a test renamed is reached by its redirect. */
async function deleteAll(target, names) {
  const left = [];
  for (const name of names) {
    const answer = await ask(target, "DELETE", `/repos/${target.owner}/${name}`).catch(() => undefined);
    if (!answer?.ok && answer?.status !== 404) left.push(`${target.origin}/${target.owner}/${name}`);
  }
  if (left.length > 0) throw new Error(`Could not delete these. Delete them by hand:\n${left.join("\n")}`);
}

async function main() {
  const target = readTarget(process.env);
  await checkToken(target);
  const folder = mkdtempSync(join(tmpdir(), "drover-live-"));
  const ledger = join(folder, "repositories");
  writeFileSync(ledger, "");
  const flags = ["--preload=./test/live/preload.ts", ...process.argv.slice(2)];
  const runner = Bun.spawn([process.execPath, "--no-env-file", "test", ...flags, ...FILES], {
    stdio: ["ignore", "inherit", "inherit"],
    // The tests' scratch homes hold the token, so they go with this folder however the run ends.
    env: { ...process.env, TMPDIR: folder, DROVER_LIVE_LEDGER: ledger },
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => runner.kill());
  const exitCode = await runner.exited;
  const names = readFileSync(ledger, "utf8").split("\n").filter(Boolean);
  try {
    await deleteAll(target, names);
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
  return exitCode;
}

process.exitCode = await main().catch((error) => {
  console.error(error.message);
  return 2;
});
