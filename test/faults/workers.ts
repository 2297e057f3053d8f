// A pool for one run: a real nats-server and two workers, which can be killed and started again.
import { Pool } from "../support/pool.ts";
import { until } from "../support/world.ts";

const NAMES = ["first", "second"];
const isAlive = ({ child }) => !child.killed;

/** Use with `await using`. */
export class Workers {
  /** Is told when a worker starts on a job. */
  onJob = () => {};
  #current = [];
  #busiest = 0;
  #restarting = Promise.resolve();
  #mayBeAway = false;
  #watch;

  /** `env` is for every worker. */
  static async start(env) {
    const workers = Object.assign(new Workers(), { env, pool: await Pool.start({ lostAfter: "3s" }) });
    await workers.mend();
    return workers;
  }

  /** What a member's settings need. */
  get settings() {
    return `[pool]\nurl = "${this.pool.url}"\nlost_after = "${this.pool.lostAfter}"\n`;
  }

  get worlds() {
    return this.#current.map(({ world }) => world);
  }

  /** Kills the one that was the last to start on a job. */
  killWorker() {
    this.#current[this.#busiest].child.kill("SIGKILL");
  }

  /** It comes back on the same store. */
  killServer(downMs) {
    this.#restarting = this.#restarting.then(async () => {
      await this.pool.stopServer();
      await Bun.sleep(downMs);
      await this.pool.startServer();
      this.#mayBeAway = true;
    });
  }

  /** Waits for the server, and starts each worker that is not running, in the home that it had. */
  async mend() {
    await this.#restarting;
    const start = (name, index) => {
      const before = this.#current[index];
      return before && isAlive(before) ? before : this.pool.worker(name, { world: before?.world, env: this.env });
    };
    this.#current = await Promise.all(NAMES.map(start));
    // A check that finds no worker ends at once, so those that lost the server have to be back first.
    const status = () => this.worlds[0].drover(["pool", "status", "--json"]);
    if (this.#mayBeAway) await until(async () => (await status()).json.repos[0].workers.length === NAMES.length);
    this.#mayBeAway = false;
    this.#watch ??= setInterval(() => this.#look(), 5);
  }

  #look() {
    for (const [index, worker] of this.#current.entries()) {
      if (worker.jobs() === (worker.seen ?? 0)) continue;
      [worker.seen, this.#busiest] = [worker.jobs(), index];
      this.onJob();
    }
  }

  /** Stops the workers as their owners would, and gives what they have printed. */
  async stop() {
    for (const { child } of this.#current) child.kill();
    await Promise.all(this.#current.map(({ child }) => child.exited));
    return this.#current.map(({ name, output }) => `worker ${name}:\n${output}`);
  }

  async [Symbol.asyncDispose]() {
    clearInterval(this.#watch);
    await this.#restarting;
    await this.pool[Symbol.asyncDispose]();
  }
}
