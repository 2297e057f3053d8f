// A scripted ACP agent. It uses no SDK, so that it can break the protocol.
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const waiting = new Map();
const cancelled = Promise.withResolvers();
const heard = [];

const update = (fields) => send({ method: "session/update", params: { sessionId: "one", update: fields } });
const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });

function request(method, params) {
  const id = `request-${waiting.size}`;
  send({ id, method, params: { sessionId: "one", ...params } });
  return new Promise((resolve) => waiting.set(id, resolve));
}

const tools = {
  heard,
  update,
  say,
  request,
  cancelled: cancelled.promise,
  /** An answer that carries what the agent saw. */
  report: (seen) => say(JSON.stringify({ summary: JSON.stringify(seen), findings: [] })),
  spend: (amount, currency = "USD") =>
    update({ sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount, currency } }),
  async permission(toolCall, kinds = ["allow_always", "allow_once", "reject_once"]) {
    const options = kinds.map((kind) => ({ kind, name: kind, optionId: kind }));
    const { result } = await request("session/request_permission", {
      toolCall: { toolCallId: "a", ...toolCall },
      options,
    });
    return result.outcome.optionId ?? result.outcome.outcome;
  },
  shell: (command, options) => Bun.spawn(["sh", "-c", command], { stdout: "pipe", stderr: "pipe", ...options }),
};

/** `script` has `prompt`, and perhaps a handler for any other method. What a handler throws is the JSON-RPC error. */
export async function serve({ prompt, ...others }) {
  const handlers = {
    initialize: () => ({ protocolVersion: 1 }),
    "session/new": () => ({ sessionId: "one" }),
    "session/set_config_option": () => ({ configOptions: [] }),
    "session/prompt": async (params) => ({
      stopReason: "end_turn",
      ...(await prompt({ ...tools, text: params.prompt[0].text })),
    }),
    ...others,
  };
  for await (const line of createInterface({ input: process.stdin })) {
    const message = JSON.parse(line);
    const { id, method, params } = message;
    if (method) heard.push({ method, params });
    if (!method) waiting.get(id)?.(message);
    else if (method === "session/cancel") cancelled.resolve();
    else
      Promise.try(handlers[method], params).then(
        (result) => send({ id, result }),
        (error) => send({ id, error: { code: error.code ?? -32603, message: error.message } }),
      );
  }
}
