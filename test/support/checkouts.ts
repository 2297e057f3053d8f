import { expect } from "bun:test";
import { appendFileSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";

/** A config whose one check notes where it ran, then runs the shell script in `$SCRIPT`. */
export function scriptConfig(rest = {}) {
  const run = ["sh", "-ec", 'pwd > "$HOME/worktree"; eval "$SCRIPT"'];
  return { "drover.config.ts": `export default ${JSON.stringify({ checks: [{ name: "Script", run }], ...rest })};` };
}

export function runScript(repo, script = "", { args = [], env = {}, ...options } = {}) {
  return repo.drover(["check", "--json", ...args], { ...options, env: { ...env, SCRIPT: script } });
}

/** Expects the script to pass as a check, and returns the checkout in which it ran. */
export async function passes(repo, script = "", options = {}) {
  const run = await runScript(repo, script, options);
  expect(run.code, run.output).toBe(0);
  return readFileSync(join(repo.world.home, "worktree"), "utf8").trimEnd();
}

export async function shell(world, cwd, script) {
  const run = await world.run(["sh", "-ec", script], { cwd });
  expect(run.code, run.output).toBe(0);
}

export function addGitSettings(world, text) {
  appendFileSync(join(world.home, ".gitconfig"), `${text}\n`);
}

/** All that is in a folder, byte for byte, with the owner's permissions. `skip` names paths to leave out. */
export function snapshot(root, skip = [".git"]) {
  const found = {};
  const bytes = (path) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
  const visit = (folder) => {
    for (const name of readdirSync(bytes(folder), "latin1")) {
      const path = folder + name;
      if (skip.includes(path)) continue;
      const stats = lstatSync(bytes(path));
      const mode = ((stats.mode >> 6) & 7).toString();
      if (stats.isSymbolicLink()) found[path] = `link ${readlinkSync(bytes(path))}`;
      else if (stats.isFile()) found[path] = `file ${mode} ${readFileSync(bytes(path), "latin1")}`;
      else found[path] = `${stats.isDirectory() ? "folder" : "special"} ${mode}`;
      if (stats.isDirectory()) visit(`${path}/`);
    }
  };
  visit("");
  return found;
}

/** Waits until drover trusts the change times of the checkout's folders, and has it record them. */
export async function settle(repo) {
  await Bun.sleep(2100);
  return passes(repo);
}
