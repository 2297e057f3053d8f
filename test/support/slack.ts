import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";

const CHANNEL = { id: "C0123ABCDE", name: "prs" };
const SCOPES = {
  "chat.postMessage": "chat:write",
  "conversations.history": "channels:history",
  "users.conversations": "channels:read",
};

/** Adds a section to the world's settings. */
export function addSettings(world, toml) {
  mkdirSync(join(world.env.XDG_CONFIG_HOME, "drover"), { recursive: true });
  appendFileSync(join(world.env.XDG_CONFIG_HOME, "drover/config.toml"), toml);
}

/**
 * Slack's Web API on loopback, with one channel. Each of `faults` meets one post: a Response in place of the answer,
 * or "lost", which posts and then fails to say so. While `down`, everything gets a 503.
 */
export class SlackServer {
  token = ["xoxb", "test", crypto.randomUUID()].join("-");
  scopes = Object.values(SCOPES);
  messages = [];
  requests = [];
  faults = [];
  down = false;
  server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: (request) => this.answer(request) });
  api = `http://127.0.0.1:${this.server.port}/api`;
  settings = `\n[slack]\nchannel = "#prs"\napi = "${this.api}"\n`;

  get texts() {
    return this.messages.map(({ text }) => text);
  }

  async answer(request) {
    const method = new URL(request.url).pathname.replace("/api/", "");
    const form = Object.fromEntries(new URLSearchParams(await request.text()));
    this.requests.push(method);
    if (this.down) return new Response("Unavailable", { status: 503 });
    const fault = method === "chat.postMessage" ? this.faults.shift() : undefined;
    if (fault instanceof Response) return fault;
    const result = this.call(method, form, request.headers.get("authorization"));
    if (fault === "lost") return new Response("Timed out", { status: 504 });
    return Response.json(typeof result === "string" ? { ok: false, error: result } : { ok: true, ...result });
  }

  call(method, form, authorization) {
    if (authorization !== `Bearer ${this.token}`) return authorization ? "invalid_auth" : "not_authed";
    if (method === "auth.test") return { team: "Acme", user: "drover" };
    if (!SCOPES[method]) return "unknown_method";
    if (!this.scopes.includes(SCOPES[method])) return "missing_scope";
    if (method === "users.conversations") return { channels: [CHANNEL] };
    if (method === "chat.postMessage") return this.post(form);
    if (form.channel !== CHANNEL.id) return "channel_not_found";
    return { messages: this.messages.filter(({ ts }) => Number(ts) > Number(form.oldest ?? 0)).toReversed() };
  }

  post(form) {
    if (![CHANNEL.id, CHANNEL.name, `#${CHANNEL.name}`].includes(form.channel)) return "channel_not_found";
    const blocks = JSON.parse(form.blocks ?? "[]");
    if (!form.text && blocks.length === 0) return "no_text";
    if (form.text?.length > 4000) return "msg_too_long";
    const pieces = blocks.flatMap((block) => block.elements).flatMap((section) => section.elements);
    if (blocks.length > 50 || pieces.some((piece) => piece.text === "")) return "invalid_blocks";
    const ts = (Date.now() / 1000).toFixed(6);
    this.messages.push({ ...form, blocks, ts });
    return { channel: CHANNEL.id, ts };
  }

  [Symbol.dispose]() {
    this.server.stop(true);
  }
}

/** `using slack = withSlack(world)`, then read `slack.texts`. A test that rewrites the settings adds `slack.settings`. */
export function withSlack(world) {
  const slack = new SlackServer();
  addSettings(world, slack.settings);
  world.env.SLACK_BOT_TOKEN = slack.token;
  return slack;
}
