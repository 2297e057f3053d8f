// The two forges of a run. Each gives `hosted`, and:
//   server    where requests can be intercepted, and connections dropped
//   stored    the bare repository, with every status that was posted
//   landed    every merge, as `{ number, base, head, sha, statuses }`, with the statuses as they were just then
//   moveMain  someone else's push to main
import { cpSync } from "node:fs";
import { callApi, hostRepo, untilMainIsKnown } from "../support/forges.ts";
import { giteaAccount } from "../support/gitea.ts";
import { Repository } from "../support/github/repository.ts";

async function github(world, repo, prepared) {
  const hosted = await hostRepo("github", world, repo);
  const { server, stored } = hosted;
  cpSync(prepared.world.path("bare"), stored.dir, { recursive: true });
  const landed = [];
  stored.onMerge = ({ number, base }, { head, sha }) =>
    landed.push({ number, base, head, sha, statuses: [...stored.statuses] });
  return {
    ...{ hosted, server, stored, landed, origin: server.state.origin },
    moveMain: (sha) => stored.git("update-ref", "refs/heads/main", sha),
    [Symbol.dispose]: hosted[Symbol.dispose],
  };
}

/** Stands in front of a real Gitea, and notes the statuses and the merges that it takes. */
class GiteaFront {
  intercept = (_request, serve) => serve();
  statuses = [];
  landed = [];
  #listener;
  #port = 0;

  constructor(behind) {
    this.behind = behind;
    this.start();
  }

  start() {
    const fetch = (request) => this.intercept(request, (given = request) => this.#serve(given));
    this.#listener = Bun.serve({ hostname: "127.0.0.1", port: this.#port, idleTimeout: 0, fetch });
    this.#port = this.#listener.port;
    this.host = `127.0.0.1:${this.#port}`;
  }

  stop() {
    this.#listener.stop(true);
  }

  async #serve(request) {
    const { pathname, search } = new URL(request.url);
    const { method, headers } = request;
    const url = `http://${this.behind}${pathname}`;
    const body = method === "GET" ? undefined : await request.bytes();
    const statuses = [...this.statuses];
    const response = await fetch(url + search, { method, headers, body, decompress: false });
    if (!pathname.startsWith("/api/")) return response;

    const text = await response.text();
    const sha = /\/statuses\/(\w+)$/.exec(pathname)?.[1];
    if (method === "POST" && sha && response.ok) {
      const { status: state, context } = JSON.parse(text);
      this.statuses.push({ sha, state, context });
    }
    if (method === "POST" && pathname.endsWith("/merge") && response.ok) {
      const pull = await callApi(url.replace(/\/merge$/, ""), headers.get("authorization").split(" ")[1], "GET");
      const { number, base, head, merge_commit_sha } = pull;
      this.landed.push({ number, base: base.ref, head: head.sha, sha: merge_commit_sha, statuses });
    }
    // Gitea's links name its own port, which would lead past this one.
    response.headers.delete("content-length");
    return new Response(text.replaceAll(this.behind, this.host) || null, response);
  }
}

async function gitea(world, repo, { shas }) {
  const { host: behind, dir } = await giteaAccount("colleague");
  const server = new GiteaFront(behind);
  const origin = `http://${server.host}`;
  world.giteaAccount = async (login) => ({
    ...(await giteaAccount(login)),
    host: server.host,
    api: `${origin}/api/v1`,
  });
  const hosted = await hostRepo("gitea", world, repo);
  await repo.git("push", "-q", "origin", ...Object.keys(shas));
  await untilMainIsKnown(hosted);
  // The stand-in's class, only for reading Gitea's own folder.
  const { owner, name } = hosted.address;
  const stored = Object.assign(new Repository({ nextId: () => 0, root: dir }, owner, name), {
    dir: `${dir}/data/gitea-repositories/${owner}/${name}.git`,
    statuses: server.statuses,
  });
  return {
    ...{ hosted, server, stored, landed: server.landed, origin },
    moveMain: (sha) => repo.git("push", "-q", "origin", `${sha}:refs/heads/main`),
    [Symbol.dispose]: () => server.stop(),
  };
}

export const FORGES = { github, gitea };
