// A real nats-server on loopback, with members and workers that each have a home of their own.
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { freePort } from "../../src/check/runner/service.ts";
import { appendSettings } from "./agents.ts";
import { findProgram } from "./programs.ts";
import { projectRoot, until, World } from "./world.ts";

export const REPO = "git.example.test/acme/app";
const REMOTE = `https://${REPO}.git`;

/** A process whose output can be read while it runs. */
function watched(argv, options) {
  const child = Bun.spawn(argv, { ...options, stdin: "ignore", stdout: "pipe", stderr: "pipe" });
  const process = { child, output: "" };
  const decoder = new TextDecoder();
  function write(bytes) {
    process.output += decoder.decode(bytes);
  }
  for (const stream of [child.stdout, child.stderr]) stream.pipeTo(new WritableStream({ write }));
  process.says = (text) =>
    until(() => process.output.includes(text), `"${text}"`).catch((error) => {
      throw new Error(`${error.message} in:\n${process.output}`);
    });
  return process;
}

/** Use with `await using`. */
export class Pool {
  #held = new AsyncDisposableStack();
  port = freePort([]);
  url = `nats://127.0.0.1:${this.port}`;
  /** The machine of its server. */
  owner = this.#held.use(new World());

  static async start({ keys = false, lostAfter } = {}) {
    const pool = Object.assign(new Pool(), { keys, lostAfter });
    if (keys) pool.config = (await pool.owner.drover(["pool", "init", "--url", pool.url, "--json"])).json.config;
    await pool.startServer();
    return pool;
  }

  async startServer() {
    const plain = ["-js", "-a", "127.0.0.1", "-p", `${this.port}`, "-sd", this.owner.path("nats")];
    this.server = this.spawn([findProgram("nats-server"), ...(this.keys ? ["-c", this.config] : plain)], { env: {} });
    await this.server.says("Server is ready");
  }

  async stopServer() {
    this.server.child.kill("SIGKILL");
    await this.server.child.exited;
  }

  spawn(argv, options) {
    const process = watched(argv, options);
    this.#held.defer(async () => {
      process.child.kill("SIGCONT");
      process.child.kill();
      await process.child.exited;
    });
    return process;
  }

  /** `settings` come after the `[pool]` table's own keys. */
  async machine(name, { settings = "", worker = false, url = this.url, repos = [REPO], world } = {}) {
    world ??= this.#held.use(new World());
    const lostAfter = this.lostAfter ? `lost_after = "${this.lostAfter}"\n` : "";
    appendSettings(world, `[pool]\nurl = "${url}"\n${lostAfter}${settings}`);
    if (!this.keys) return world;
    const flags = [...repos.flatMap((repo) => ["--repo", repo]), ...(worker ? ["--worker"] : [])];
    const reloads = () => this.server.output.split("Reloaded server configuration").length;
    const before = reloads();
    const { json } = await this.owner.drover(["pool", "invite", name, ...flags, "--json"]);
    await Promise.all([world.drover(["pool", "join", json.file]), until(() => reloads() > before, "a reload")]);
    return world;
  }

  /** A clone on a machine of its own: a new repository with these files, or a copy of another member's. */
  async member(from, { name = "laptop", flags = [], ...options } = {}) {
    const world = await this.machine(name, options);
    const repo = from.dir ? await world.clone(`file://${from.dir}`, "app", ...flags) : await world.repo("app", from);
    if (flags.length === 0) await repo.git("config", "remote.origin.url", REMOTE);
    return repo;
  }

  async worker(name, { labels = [], jobs = 1, world, env, wrap = [], root = projectRoot, ...options } = {}) {
    world ??= await this.machine(name, { ...options, worker: true });
    const flags = ["--name", name, "--jobs", `${jobs}`, ...labels.flatMap((label) => ["--label", label])];
    const argv = [...wrap, join(root, "bin/drover"), "worker", ...flags];
    const worker = this.spawn(argv, { cwd: world.root, env: { ...world.env, ...env } });
    await worker.says(`${name} serves`);
    return Object.assign(worker, { name, world, jobs: () => worker.output.split("Started a job").length - 1 });
  }

  /** Another way to the server, which counts what is sent to it, and can be cut. It drops once past `dropsAt` bytes. */
  async wire() {
    const sockets = new Set();
    const wire = { sent: 0, isCut: false };
    const server = createServer((near) => {
      if (wire.isCut) return near.destroy();
      const far = connect(this.port, "127.0.0.1");
      near.on("data", ({ length }) => {
        wire.sent += length;
        if (!(wire.sent > wire.dropsAt)) return;
        wire.dropsAt = undefined;
        near.destroy();
      });
      for (const [one, other] of [
        [near, far],
        [far, near],
      ]) {
        sockets.add(one.setNoDelay());
        one
          .on("error", () => {})
          .on("close", () => other.destroy())
          .pipe(other);
      }
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    wire.url = `nats://127.0.0.1:${server.address().port}`;
    wire.cut = () => {
      wire.isCut = true;
      for (const socket of sockets) socket.destroy();
    };
    this.#held.defer(() => {
      wire.cut();
      server.close();
    });
    return wire;
  }

  [Symbol.asyncDispose]() {
    return this.#held.disposeAsync();
  }
}

/** Settings with which a worker's checks see its files and variables, as tests need to steer them. */
export const UNCONFINED = `[repos."${REPO}"]\nsandbox = false\n`;

/** `{ name: "outcome@worker" }` of a `check --json`. */
export function places({ json }) {
  return Object.fromEntries(
    json.checks.map(({ name, outcome, worker }) => [name, `${outcome}@${worker?.name ?? "here"}`]),
  );
}
