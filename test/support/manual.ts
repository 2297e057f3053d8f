// Follows a page of the manual as its reader would, and holds the page to what the commands print.
//
//   A `console` block            Its `$ ` lines are run. `NAME$ ` runs on that machine, and a final `&` leaves it running.
//   "… as `FILE`:", a block      The block is saved as that file.
//   "… your settings:", a block  The block is added to the settings.
//   <!-- test: NAME -->          The test does what the page tells of and does not show.
//
// With DROVER_TEST_REWRITE=1, a page whose samples differ is rewritten.
import { expect } from "bun:test";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { lexer } from "marked";
import { appendSettings } from "./agents.ts";
import { projectRoot, until, writeFiles } from "./world.ts";

const PROMPT = /^([\w-]*)\$ (.*)/gm;

/** A terminal on a world's machine, with drover installed. */
export function terminal(world, cwd = world.home) {
  symlinkSync(join(projectRoot, "bin/drover"), join(world.bin, "drover"));
  Object.assign(world.env, { npm_config_offline: "true", npm_config_update_notifier: "false" });
  return { world, cwd };
}

const VARIES = [
  [/\b(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d\b/g, "<clock>"],
  [/\b(\d+m)?\d+(\.\d+)?s\b/g, "<duration>"],
  [/\b\d+\.\d+\.\d+\b/g, "<version>"],
  [/\b(linux|darwin)(,? )(x64|arm64)\b/g, "<platform>"],
  [/\b(drover\/\d+-[a-z-]+)-[0-9a-f]{4}\b/g, "$1"],
  // A column is as wide as what varies in it.
  [/(?<=\S) {2,}/g, "  "],
  // The judges work at the same time.
  [/(^✓ (review|security|maintenance) .*\n)+/gm, (lines) => `${lines.trim().split("\n").sort().join("\n")}\n`],
] as const;

/** Ids are numbered as they appear, so a page still has to name the same commit wherever drover does. */
function withoutWhatVaries(text) {
  const ids = [];
  function numbered(id) {
    const short = id.slice(0, 7);
    if (!ids.includes(short)) ids.push(short);
    return `<id ${ids.indexOf(short)}>`;
  }
  const steady = VARIES.reduce((all, [pattern, instead]) => all.replace(pattern, instead), text);
  return steady.replace(/\b[0-9a-f]{6,40}\b/g, numbered);
}

class Reader {
  /** `[command, exit code]` of each command that failed. */
  failures = [];
  #running = [];

  constructor({ terminals, names = {}, ready }) {
    Object.assign(this, { terminals, names, ready });
  }

  #real(text) {
    return Object.entries(this.names).reduce((all, [shown, real]) => all.replaceAll(shown, real), text);
  }

  #shown(text, { world }) {
    // The longest first, as one port's number may begin with another's.
    const names = [["/home/you", world.home], ...Object.entries(this.names)].sort(
      ([, a], [, b]) => b.length - a.length,
    );
    return names.reduce((all, [shown, real]) => all.replaceAll(real, shown), text).replace(/ +$/gm, "");
  }

  async #runToEnd(line, at) {
    const folder = at.world.path("cwd");
    const script = `exec 2>&1\n${this.#real(line)}\ncode=$?; pwd > "${folder}"; exit $code`;
    const { code, stdout } = await at.world.run(["sh", "-c", script], { cwd: at.cwd });
    at.cwd = readFileSync(folder, "utf8").trim();
    if (code !== 0) this.failures.push([line, code]);
    return stdout;
  }

  async #start(line, at) {
    const log = at.world.path(`background-${this.#running.length}`);
    writeFileSync(log, "");
    this.#running.push(at.world.start(["sh", "-c", `exec >"${log}" 2>&1; exec ${this.#real(line)}`], { cwd: at.cwd }));
    const printed = () => readFileSync(log, "utf8");
    await until(() => this.ready(line, printed()), line).catch((error) => {
      throw new Error(`${error.message}, which printed:\n${printed()}`);
    });
    return printed();
  }

  /** The block as it is when its commands are run now. */
  async type(block) {
    const lines = [];
    for (const [typed, machine, line] of block.matchAll(PROMPT)) {
      const at = this.terminals[machine || "you"];
      const output = await (line.endsWith(" &") ? this.#start(line.slice(0, -2), at) : this.#runToEnd(line, at));
      lines.push(`${typed}\n${this.#shown(output, at)}`.trimEnd());
    }
    return lines.join("\n");
  }

  save(block, introduction) {
    const { world, cwd } = this.terminals.you;
    const file = introduction.match(/\sas\s`([^`]+)`:$/)?.[1];
    if (file) writeFiles(cwd, { [file]: `${this.#real(block)}\n` });
    else if (/\syour\ssettings:$/.test(introduction)) appendSettings(world, this.#real(block));
  }

  async [Symbol.asyncDispose]() {
    for (const { child, done } of this.#running.toReversed()) {
      child.kill();
      await done;
    }
  }
}

/**
 * `terminals` are by the name in their prompt, and `you` has none. `names` maps what the page says, such as a host, to
 * what stands in for it. `steps` are for the page's comments. `ready(command, output)` tells when a command that is left
 * running has started. Gives `[command, exit code]` for each command that failed.
 */
export async function follow(page, { steps = {}, rewrite = process.env.DROVER_TEST_REWRITE === "1", ...options }) {
  const path = resolve(projectRoot, page);
  const written = readFileSync(path, "utf8");
  await using reader = new Reader(options);
  let [actual, introduction] = ["", ""];
  for (const { type, lang, text, raw } of lexer(written)) {
    const step = type === "html" && raw.match(/^<!-- test: (.+) -->/)?.[1];
    if (step) await steps[step]();
    if (type === "paragraph") introduction = text;
    if (type === "code" && lang !== "console") reader.save(text, introduction);
    const sample = lang === "console" ? await reader.type(text) : undefined;
    actual += sample ? raw.replace(text, () => sample) : raw;
  }
  const [expected, received] = [written, actual].map(withoutWhatVaries);
  if (rewrite && received !== expected) writeFileSync(path, actual);
  else expect(received, `${page} is out of date. DROVER_TEST_REWRITE=1 rewrites its samples.`).toBe(expected);
  return reader.failures;
}
