import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { projectRoot } from "./world.ts";

/** Starts `drover mcp` in a folder, and connects the SDK's client. Use with `await using`. */
export async function mcpIn({ world, dir }, { flags = [], env = {}, options = {} } = {}) {
  const transport = new StdioClientTransport({
    command: join(projectRoot, "bin/drover"),
    args: ["mcp", ...flags],
    cwd: dir,
    env: { ...world.env, ...env },
    stderr: "pipe",
  });
  const client = new Client({ name: "test", version: "1" }, options);
  let stderr = "";
  const errors = [];
  transport.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  // As for a line on stdout that is no message.
  client.onerror = (error) => errors.push(error.message);
  await client.connect(transport);
  return {
    client,
    errors,
    pid: transport.pid,
    stderr: () => stderr,
    /** The structured result, with `isError`, the `words` of its text and the `size` of it all. */
    async call(name, args = {}, how = {}) {
      const result = await client.callTool({ name, arguments: args }, how);
      const { isError = false, content, structuredContent } = result;
      return { ...structuredContent, isError, words: content[0].text, size: JSON.stringify(result).length };
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}
