import { connect } from "../../src/forge/connect.ts";
import { ForgeError } from "../../src/forge/forge.ts";
import { hostRepo } from "./forges.ts";
import { World } from "./world.ts";

export const passed = { context: "Validate (local)", state: "success", description: "3 checks passed" };

/** Runs drover's code in this process with `env` as its whole environment, so that it sees no real login. */
export async function withEnv(env, run) {
  const replace = (values) => {
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, values);
  };
  const before = { ...process.env };
  replace(env);
  try {
    return await run();
  } finally {
    replace(before);
  }
}

/** A hosted repository with one commit, and a `Forge` for it. Use with `using`. */
export async function connected(kind, { push = true } = {}) {
  const world = new World();
  const repo = await world.repo("app", { "README.md": "An app" });
  const hosted = await hostRepo(kind, world, repo);
  if (push) await repo.git("push", "-q", "origin", "main");
  const connectAs = ({ token = hosted.token, ...address } = {}) =>
    withEnv({ ...world.env, [hosted.tokenVariable]: token }, () => connect({ ...hosted.address, ...address }));
  return {
    world,
    repo,
    hosted,
    sha: await repo.git("rev-parse", "HEAD"),
    forge: await connectAs(),
    /** Connects again with another token, or with parts of the address replaced. */
    connect: connectAs,
    [Symbol.dispose]() {
      hosted[Symbol.dispose]();
      world[Symbol.dispose]();
    },
  };
}

export async function failureOf(promise) {
  try {
    await promise;
  } catch (error) {
    if (error instanceof ForgeError) return { failure: error.failure, message: error.message };
    throw error;
  }
  throw new Error("Expected a ForgeError, but the call succeeded.");
}
