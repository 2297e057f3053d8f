import { serveApi } from "./api.ts";
import { GIT_PATH, serveGit } from "./git-http.ts";
import { State } from "./state.ts";

function parseBody(text) {
  try {
    return text ? JSON.parse(text) : undefined;
  } catch {
    return text;
  }
}

async function readCall(request, url) {
  return {
    method: request.method,
    url,
    path: url.pathname.replace(/^\/api(\/v3(?=\/(?!graphql))|(?=\/graphql$))/, ""),
    headers: request.headers.toJSON(),
    token: request.headers.get("authorization")?.match(/^(?:token|bearer) (.+)/i)?.[1],
    body: parseBody(await request.text()),
    at: performance.now(),
  };
}

/** A stateful GitHub on loopback, in this process. It answers at the root and, like Enterprise Server, at /api/v3. */
export class GitHubServer {
  /** Is told of every API call to any stand-in, with a copy of the answer that no fault has spoiled. */
  static witness;
  state = new State();
  /** Every API call but git's, as `{ method, path, url, headers, token, body, at, status }`; GraphQL's have `points`. */
  requests = [];
  /** Milliseconds before an API call is handled, or a function from the call to that. */
  latency = 0;
  /** The faults that are still due; empty it to end them. */
  faults = [];
  /** Stands around every request, git's too. `serve` gives the usual response. */
  intercept = (_request, serve) => serve();
  port = 0;
  #listener;
  #holds = [];

  constructor() {
    this.start();
  }

  get host() {
    return `127.0.0.1:${this.port}`;
  }

  get api() {
    return `http://${this.host}/api/v3`;
  }

  /** After `stop`, listens on the same port again, with the state as it was. */
  start() {
    const fetch = (request) => this.intercept(request, (given = request) => this.#serve(given));
    this.#listener ??= Bun.serve({ hostname: "127.0.0.1", port: this.port, idleTimeout: 0, fetch });
    this.port = this.#listener.port;
    this.state.origin = `http://${this.host}`;
  }

  /** Drops every connection and refuses new ones. */
  stop() {
    this.#listener?.stop(true);
    this.#listener = undefined;
  }

  /**
   * Spoils the next `times` API calls (default 1) that match `method`, the RegExp `path` and `when(call)`.
   * They get `status` with `headers` and `message` or a whole `body`, or with `hang` no answer.
   * With `afterEffect` they still take effect.
   */
  fault(fault) {
    this.faults.push({ times: 1, status: 500, message: "Server Error", ...fault });
  }

  /** Keeps the API calls that match `when(call)` unhandled until `release()`. `calls` are those that it has kept. */
  hold(when) {
    const { promise: released, resolve: release } = Promise.withResolvers();
    const calls = [];
    this.#holds.push({ when, calls, released });
    return { calls, release };
  }

  #takeFault(call) {
    const fault = this.faults.find(
      ({ times, method = call.method, path = /^/, when = () => true }) =>
        times > 0 && method === call.method && path.test(call.path) && when(call),
    );
    if (fault) fault.times--;
    return fault;
  }

  async #serve(request) {
    const url = new URL(request.url);
    if (GIT_PATH.test(url.pathname)) return serveGit(this.state, request, url);
    const call = await readCall(request, url);
    this.requests.push(call);
    const fault = this.#takeFault(call);
    const latency = typeof this.latency === "function" ? this.latency(call) : this.latency;
    if (latency) await Bun.sleep(latency);
    for (const { calls, released } of this.#holds.filter(({ when }) => when(call))) {
      calls.push(call);
      await released;
    }

    const handled = !fault || fault.afterEffect ? await serveApi(this.state, call) : undefined;
    if (handled) await GitHubServer.witness?.(call, handled.clone());
    if (fault?.hang && !request.signal.aborted) {
      await new Promise((resolve) => request.signal.addEventListener("abort", resolve));
    }
    const response = fault
      ? Response.json(fault.body ?? { message: fault.message }, { status: fault.status, headers: fault.headers })
      : handled;
    call.status = response.status;
    return response;
  }

  [Symbol.dispose]() {
    this.stop();
    this.state.remove();
  }
}
