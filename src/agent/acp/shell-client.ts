// Stands in for a shell in an agent's sandbox, and has drover run the real one in another. It starts in the checkout
// and beside the key, so it imports no package.
import { connect } from "node:net";
import { createInterface } from "node:readline";
import type { FromShell, ToShell } from "./shell-relay.ts";

const [socketPath = "", ...argv] = process.argv.slice(2);
const socket = connect(socketPath);
const send = (message: ToShell): boolean => socket.write(`${JSON.stringify(message)}\n`);

process.exitCode = 126;
send({ argv, cwd: process.cwd() });
process.stdin.on("data", (bytes) => send({ stdin: bytes.toString("base64") }));
process.stdin.on("end", () => send({ stdin: null }));
const lines = createInterface({ input: socket });
lines.on("line", (line) => {
  const message: FromShell = JSON.parse(line);
  if ("code" in message) process.exitCode = message.code;
  else process[message.stream].write(Buffer.from(message.bytes, "base64"));
});
lines.on("error", ({ message }) => console.error(`drover could not run the command: ${message}`));
socket.on("close", () => process.stdin.destroy());
