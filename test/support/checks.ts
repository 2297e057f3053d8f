import { existsSync, readFileSync, rmSync } from "node:fs";

/** The source of a config with these checks, which are plain data. */
export function configOf(checks, rest = {}) {
  return { "drover.config.ts": `export default ${JSON.stringify({ checks, ...rest })};\n` };
}

/** The same as a drover.toml. */
export function tomlOf(checks, rest = {}) {
  return { "drover.toml": Bun.TOML.stringify({ ...rest, checks }) };
}

export function sh(script) {
  return ["sh", "-c", script];
}

/** `{ name: outcome }` of a `check --json`. */
export function outcomes({ json }) {
  return Object.fromEntries(json.checks.map(({ name, outcome }) => [name, outcome]));
}

/** A file that checks append to through `$TRACE`; `take` returns the lines since the last time. */
export function tracing(world) {
  const path = world.path("trace");
  world.env.TRACE = path;
  return {
    take() {
      const lines = existsSync(path) ? readFileSync(path, "utf8").trim().split("\n") : [];
      rmSync(path, { force: true });
      return lines;
    },
  };
}
