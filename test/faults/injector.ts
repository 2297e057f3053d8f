// Runs drover, counts what it does, and strikes when a fault is due.

import { join } from "node:path";
import { minutesLater } from "../support/team.ts";
import { projectRoot, until } from "../support/world.ts";
import { kill } from "./kill.ts";
import { isDisk, isForge, isKill } from "./plan.ts";
import { agentAnswer } from "./stage.ts";

const COMMAND_LIMIT_MS = 90_000;
const LIMIT_SECONDS = 1;
const IMPATIENT = '[babysit]\nagent_timeout = "1500ms"\n[review]\ntimeout = "1500ms"';
const SERVICE_LIMIT_MS = 75_000;
const SERVES_ON_MS = 3000;

function clocksOf({ method, url }, body) {
  if (url.endsWith("/git-receive-pack")) return ["request", "write", "push"];
  const reads = url.endsWith("/graphql") ? !/"query":"\s*mutation/.test(body) : url.endsWith("/git-upload-pack");
  return method === "GET" || reads ? ["request"] : ["request", "write"];
}

export class Injector {
  /** Every command's output and every strike, in order. */
  log = [];
  struck = [];
  ticks = {};
  #armed = [];
  #timers = [];
  #running = new Set();
  #serving = new Set();
  #outage;
  #limitedUntil = 0;
  #struckAt;
  #gitListener;

  constructor(stage, disk) {
    Object.assign(this, { stage, disk });
    stage.server.intercept = (request, serve) => this.#intercept(request, serve);
    const unix = stage.gitSocket;
    this.#gitListener = Bun.listen({ unix, socket: { open: () => this.#strikeAll(this.#tick(["git"])), data() {} } });
    if (stage.workers) stage.workers.onJob = () => this.#strikeAll(this.#tick(["job"]));
  }

  arm(faults) {
    [this.#armed, this.ticks, this.#struckAt] = [faults, {}, undefined];
    if (faults.some(({ kind }) => kind === "hang")) this.stage.configure(IMPATIENT);
    for (const fault of faults) if (fault.clock === "ms") this.#later(fault.at, () => this.#strikeAll([fault]));
  }

  /** Ends every fault, and waits out a rate limit and the requests that are under way. */
  async disarm() {
    [this.#armed, this.#outage] = [[], undefined];
    for (const timer of this.#timers) clearTimeout(timer);
    this.disk?.free();
    this.stage.configure();
    await Promise.allSettled([...this.#serving, Bun.sleep(Math.max(0, this.#limitedUntil - Date.now()))]);
    await this.stage.workers?.mend();
  }

  drover = (...args) => this.#run(args);

  async #run(args, env) {
    const { world, repo } = this.stage;
    const argv = [join(projectRoot, "bin/drover"), ...args];
    const options = { cwd: repo.dir, env: { ...this.stage.env, ...env }, detached: true };
    const { child, done } = world.start(this.disk?.enter(repo.dir, argv) ?? argv, options);
    this.#running.add(child);
    const limit = setTimeout(() => {
      this.hung = true;
      child.kill("SIGKILL");
    }, COMMAND_LIMIT_MS);
    child.exited.then(() => this.#running.delete(child));
    const result = await done.finally(() => clearTimeout(limit));
    this.log.push(`$ drover ${args.join(" ")}\n${result.stderr}${result.stdout.slice(0, 600)}[exit ${result.code}]`);
    return result;
  }

  /** Runs the service until `isDone`, or for a little while after a fault, and stops it. Gives 0 if the work is done. */
  serve = async (isDone, later) => {
    const limit = Date.now() + SERVICE_LIMIT_MS;
    const ended = this.#run(["service", "run", "--all-hours"], later?.env);
    const [child] = this.#running;
    const goesOn = () => this.#running.has(child) && Date.now() < (this.#struckAt + SERVES_ON_MS || limit);
    // Work that an earlier go has finished still gets a pass, which must not do it again.
    while (goesOn() && !(this.ticks.request && (await isDone()))) await Bun.sleep(200);
    if (goesOn()) await Bun.sleep(1200);
    child.kill("SIGTERM");
    const { code, output } = await ended;
    if (code || (await isDone())) return code;
    // A commit whose validation was cut off twice gets its last try five minutes later.
    const isPausing = !later && this.#armed.length === 0 && output.includes("To be tried again");
    return isPausing ? this.serve(isDone, minutesLater(5)) : 1;
  };

  #later(ms, action) {
    this.#timers.push(setTimeout(action, ms));
  }

  #tick(clocks) {
    for (const clock of clocks) this.ticks[clock] = (this.ticks[clock] ?? 0) + 1;
    return this.#armed.filter(({ clock, at }) => clocks.includes(clock) && this.ticks[clock] === at);
  }

  #note(fault, where = "") {
    this.struck.push(fault);
    this.#struckAt = Date.now();
    this.log.push(`! ${fault.kind} at ${JSON.stringify(this.ticks)} ${where}`);
  }

  #strikeAll(faults, where) {
    for (const fault of faults) {
      if (fault.delay) this.#later(fault.delay, () => this.#strike(fault, where));
      else this.#strike(fault, where);
    }
  }

  #strike(fault, where) {
    if (isDisk(fault)) this.disk.fill(fault.freeKb);
    else if (fault.kind === "worker-dies") this.stage.workers.killWorker();
    else if (fault.kind === "server-dies") this.stage.workers.killServer(fault.downMs);
    else if (!isKill(fault)) return;
    else if (this.#running.size === 0) return this.#later(5, () => this.#strike(fault, where));
    else for (const { pid } of this.#running) kill(fault.kind === "kill" ? pid : -pid);
    this.#note(fault, where);
  }

  async #intercept(request, serve) {
    const { pathname } = new URL(request.url);
    if (pathname.startsWith("/agent/")) return this.#answerAgent(request, pathname.slice("/agent/".length));
    // Read at once, because a forge acts on a whole request even if its sender has died.
    const body = request.method === "GET" ? undefined : Buffer.from(await request.arrayBuffer());
    const whole = new Request(request.url, { method: request.method, headers: request.headers, body });
    const serving = this.#spoil(this.#tick(clocksOf(request, String(body))), `${request.method} ${pathname}`, () =>
      serve(whole),
    );
    this.#serving.add(serving);
    return serving.finally(() => this.#serving.delete(serving));
  }

  async #spoil(due, where, serve) {
    const [early, late] = [due.filter((fault) => !fault.afterEffect), due.filter((fault) => fault.afterEffect)];
    this.#strikeAll(early, where);
    const fault = due.find(isForge);
    if (fault) this.#note(fault, where);
    if (fault?.times) this.#outage = { ...fault };
    // A sender that is killed early never got its request out.
    const response = early.some(isKill) ? new Response(null, { status: 502 }) : (this.#refusal() ?? (await serve()));
    this.#strikeAll(late, where);
    if (fault?.kind === "error-after") return Response.json({ message: "Bad Gateway" }, { status: 502 });
    if (fault?.kind === "drop-after") await this.#dropConnections();
    return response;
  }

  /** A child that is just being spawned may hold the old socket for a moment, so the port is asked for until it is free. */
  async #dropConnections() {
    const { server } = this.stage;
    server.stop();
    await until(() => Promise.try(() => server.start() ?? true).catch(() => false), "the port");
  }

  #refusal() {
    if (!(this.#outage?.times > 0)) return undefined;
    const turn = this.#outage.at + this.#outage.times--;
    if (this.#outage.kind === "5xx")
      return Response.json({ message: "Server Error" }, { status: [500, 502, 503, 504][turn % 4] });
    this.#limitedUntil = Date.now() + LIMIT_SECONDS * 1000 + 200;
    const headers = { "retry-after": String(LIMIT_SECONDS) };
    return Response.json({ message: "You have exceeded a secondary rate limit." }, { status: 429, headers });
  }

  async #answerAgent(request, role) {
    const input = await request.json();
    const sees = new URL(request.url).searchParams;
    if (this.stage.sandbox && sees.has("home")) this.unconfined = true;
    const due = this.#tick(["agent"]);
    this.#strikeAll(due, role);
    const hang = due.find(({ kind }) => kind === "hang");
    if (hang) this.#note(hang, role);
    // The agent of a killed drover is kept waiting too, so that it would be seen if nothing ended it.
    if ((hang || due.some(isKill)) && !request.signal.aborted)
      await new Promise((resolve) => request.signal.addEventListener("abort", resolve));
    return Response.json(agentAnswer(role, input, sees));
  }

  [Symbol.dispose]() {
    for (const timer of this.#timers) clearTimeout(timer);
    this.#gitListener.stop(true);
  }
}
