import { geminiStream, messagesStream, responsesStream } from "./model-server-streams.ts";

const STREAMS = { messages: messagesStream, responses: responsesStream, streamGenerateContent: geminiStream };

/**
 * A scripted model on loopback that speaks Anthropic's Messages API, OpenAI's Responses API and Gemini's. Use with `using`.
 *
 * `script(request)` gets `{ turn, prompt, results, text, body, headers }`: how many replies this conversation has had,
 * the user's text, the output of each tool call so far, and the raw body. It returns one of
 *   { answer }         the structured answer
 *   { text }           prose, or several messages if it is an array
 *   { run }            a shell command
 *   { tool, input }    any tool call; Codex has an MCP server's tools in a `namespace`
 *   { status }         an HTTP error
 * and may add `usage: { input, output }`. An array stands for a script that gives one step each turn.
 */
export class ModelServer {
  requests = [];

  constructor(script = []) {
    this.script = script;
    this.server = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch: (http) => this.serve(http) });
    this.url = `http://127.0.0.1:${this.server.port}`;
  }

  /** Everything that was sent to the model. */
  get seen() {
    return this.requests.map(({ text }) => text).join("\n");
  }

  async serve(http) {
    const { pathname } = new URL(http.url);
    const stream = STREAMS[pathname.split(/[/:]/).at(-1)];
    if (!stream || http.method !== "POST") return new Response("not found", { status: 404 });
    const text = await http.text();
    const body = JSON.parse(text);
    const request = { ...conversation(body), path: pathname, text, body, headers: Object.fromEntries(http.headers) };
    this.requests.push(request);
    const { script } = this;
    const step = Array.isArray(script) ? (script[request.turn] ?? script.at(-1)) : await script(request);
    if (step.status) {
      return Response.json(
        { type: "error", error: { type: "api_error", message: "scripted" } },
        { status: step.status },
      );
    }
    const usage = { input: 1000, output: 100, ...step.usage };
    const events = stream({ ...step, usage }, `${this.requests.length}`, body.model);
    const lines = events.map(
      (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
    );
    return new Response(lines.join(""), { headers: { "content-type": "text/event-stream" } });
  }

  [Symbol.dispose]() {
    this.server.stop(true);
  }
}

function textOf(content) {
  return typeof content === "string" ? content : (content ?? []).map((block) => block.text ?? "").join("\n");
}

function geminiConversation({ contents }) {
  const said = contents.filter(({ role }) => role === "user").flatMap(({ parts }) => parts);
  return {
    turn: contents.filter(({ role }) => role === "model").length,
    prompt: textOf(said),
    results: said.flatMap(({ functionResponse }) =>
      functionResponse ? JSON.stringify(functionResponse.response) : [],
    ),
  };
}

function conversation(body) {
  if (body.contents) return geminiConversation(body);
  const items = body.messages ?? body.input;
  const said = items.filter(({ role }) => role === "user");
  const blocks = [...items, ...said.flatMap(({ content }) => content)];
  return {
    turn: items.filter(({ role, type }) => role === "assistant" || type?.endsWith("_call")).length,
    prompt: said.map(({ content }) => textOf(content)).join("\n"),
    results: blocks
      .filter(({ type }) => type === "tool_result" || type?.endsWith("_call_output"))
      .map((block) => textOf(block.content ?? block.output)),
  };
}
