// Registers `drover mcp` in Codex's settings. TOML writers drop comments, so this edits the text, and the parser
// confirms that nothing else has changed.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseTOML } from "toml-eslint-parser";
import { forgeTokenVariables } from "../forge/traits.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { readSaved, writeText } from "../system/files.ts";

type Server = { command?: unknown; args?: unknown };
type CodexSettings = { mcp_servers?: Record<string, Server> };

const BOM = "\uFEFF";

const SERVER = {
  command: "drover",
  args: ["mcp"],
  // Codex gives a call a minute, and a server few of the user's variables.
  tool_timeout_sec: 7500,
  env_vars: [
    ...["XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "LOCAL_CHECK_CACHE_DIR"],
    ...["DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "CI_REVIEW_PROVIDER"],
    ...["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL", ...forgeTokenVariables({})],
  ],
};
const TABLE = ["[mcp_servers.drover]", ...Object.entries(SERVER).map(([key, to]) => `${key} = ${JSON.stringify(to)}`)];

export interface ServerChange {
  /** The file that registers the server. */
  path: string;
  /** None if it is as it should be. */
  save?: () => void;
}

function parsed(text: string): CodexSettings | Error {
  try {
    return Bun.TOML.parse(text);
  } catch (error) {
    return new Error(messageOf(error));
  }
}

function withServer(text: string): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const gap = text === "" ? "" : newline.repeat(text.endsWith("\n") ? 1 : 2);
  return text + gap + TABLE.join(newline) + newline;
}

/** Less its table and those below it, each with the empty line before. */
function withoutServer(text: string): string {
  const own = parseTOML(text, { tomlVersion: "latest" }).body[0].body.filter(
    (node) => node.type === "TOMLTable" && node.resolvedKey[0] === "mcp_servers" && node.resolvedKey[1] === "drover",
  );
  return own.reduceRight(
    (rest, { range: [start, end] }) =>
      rest.slice(0, start).replace(/(?<=\n)\r?\n$/, "") + rest.slice(end).replace(/^[ \t]*\r?\n/, ""),
    text,
  );
}

/** The file keeps its mode, its BOM and a link to it. */
function saveOver(path: string, text: string): void {
  if (existsSync(path)) {
    const start = readFileSync(path, "utf8").startsWith(BOM) ? BOM : "";
    writeText(realpathSync(path), start + text, statSync(path).mode & 0o777);
  } else writeText(path, text, 0o600);
}

function isDrovers({ command, args }: Server): boolean {
  return command === SERVER.command && Array.isArray(args) && args[0] === "mcp";
}

/** A server of that name stays as the user has made it. Only one that runs `drover mcp` is ever removed. */
export function changeCodexServer(verb: "install" | "uninstall"): ServerChange {
  const path = resolve(process.env.CODEX_HOME || join(homedir(), ".codex"), "config.toml");
  const text = readSaved(path) ?? "";
  const before = parsed(text);
  if (before instanceof Error)
    throw new DroverError(`${path} is not valid TOML, so nothing was changed. Mend it first: ${before.message}`);
  const { drover: present, ...others } = before.mcp_servers ?? {};
  const installing = verb === "install";
  if (installing ? present : !present || !isDrovers(present)) return { path };

  const edited = installing ? withServer(text) : withoutServer(text);
  const expected = { ...before, mcp_servers: { ...others, ...(installing && { drover: SERVER }) } };
  const after = parsed(edited);
  if (after instanceof Error || !Bun.deepEquals({ mcp_servers: {}, ...after }, expected)) {
    const byHand = installing
      ? `Add this server by hand, then try again:\n${TABLE.join("\n")}`
      : "Remove drover by hand.";
    throw new DroverError(`${path} lists its servers in a form that drover cannot edit. ${byHand}`);
  }
  return { path, save: () => saveOver(path, edited) };
}
