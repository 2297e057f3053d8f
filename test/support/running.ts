import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { until, writeFiles } from "./world.ts";

// Ends by itself, so that a failing test leaves nothing behind for long.
const SERVER = `
  if (process.argv.includes("stubborn")) for (const name of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(name, () => {});
  const { port } = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("up") });
  require("node:fs").appendFileSync(process.env.HOME + "/ports", port + " " + process.pid + "\\n");
  setTimeout(() => process.exit(), 60_000);`;

const LEAVE_GROUP = `Bun.spawn(process.argv.slice(2), { detached: true, stdio: ["ignore", "ignore", "ignore"] }).unref();`;

/** Puts `serve [stubborn]`, which holds a loopback port, and `new-session <command>` on the PATH. */
export function addServerPrograms(world) {
  for (const [name, source] of Object.entries({ serve: SERVER, "new-session": LEAVE_GROUP })) {
    writeFiles(world.root, { [`${name}.js`]: source });
    world.program(name, `#!/bin/sh\nHOME="${world.home}" exec "${process.execPath}" "${world.path(name)}.js" "$@"\n`);
  }
}

export function linesOf(world, name) {
  const path = join(world.home, name);
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
}

export function untilNoted(world, line) {
  return until(() => linesOf(world, "notes").includes(line), `the note "${line}"`);
}

export function untilServing(world, count) {
  return until(() => linesOf(world, "ports").length === count, `${count} servers`);
}

/** How many of the servers still answer. A freed port may go to another test's, so the process has to exist too. */
export async function serversUp(world) {
  const answers = linesOf(world, "ports").map(async (line) => {
    const [port, pid] = line.split(" ");
    process.kill(Number(pid), 0);
    await fetch(`http://127.0.0.1:${port}`);
  });
  return (await Promise.allSettled(answers)).filter(({ status }) => status === "fulfilled").length;
}

/** A config whose code can call `note(text)`, to add a line to the notes, and `sh(script)`, to make a command. */
export function notingConfig(source) {
  const helpers = `import { appendFileSync } from "node:fs";
    const note = (text) => appendFileSync(process.env.HOME + "/notes", text + "\\n");
    const sh = (script) => ["sh", "-ec", script];`;
  return { "drover.config.ts": `${helpers}\n${source}` };
}
