import { expect } from "bun:test";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { bunCommand } from "../../src/system/exec.ts";
import { projectRoot, writeFiles } from "./world.ts";

/** A `drover.toml` of this data. A check may be just its script. */
export function tomlWith(checks, rest = {}) {
  const named = checks.map((check, index) => ({
    name: `Check ${index + 1}`,
    ...(typeof check === "string" ? { script: check } : check),
  }));
  return { "drover.toml": Bun.TOML.stringify({ ...rest, checks: named }) };
}

/** Runs `drover check`, expects it to pass, and returns its JSON. */
export async function expectGreen(repo, options, ...flags) {
  const run = await repo.drover(["check", "--json", ...flags], options);
  const log = run.code === 0 ? "" : (await repo.drover(["log"])).stdout;
  expect(run.code, run.output + log).toBe(0);
  return run.json;
}

/** Validates HEAD as the service would, in the sandbox. */
export async function checkConfined(repo) {
  writeFiles(repo.world.root, {
    "confined.js": `
      import { openRepo } from "${projectRoot}/src/repo/repo.ts";
      import { Store } from "${projectRoot}/src/store/store.ts";
      import { validateUnattended } from "${projectRoot}/src/dispatch/unattended.ts";
      import { resolveCommit } from "${projectRoot}/src/git/clone.ts";
      import { UNINTERRUPTED } from "${projectRoot}/src/system/interrupt.ts";
      const project = await openRepo(new Store(), ".");
      const commit = await resolveCommit(project.clone, "HEAD");
      console.log(JSON.stringify((await validateUnattended(project, commit, { interrupt: UNINTERRUPTED })).result));`,
  });
  const run = await repo.world.run(bunCommand(repo.world.path("confined.js")), { cwd: repo.dir });
  expect(run.code, run.output).toBe(0);
  return run.json;
}

/** Each file's content and each link's target, by path. */
export function contentsOf(folder, skipped = /^$/) {
  const entries = readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (skipped.test(relative(folder, path))) return [];
    if (entry.isDirectory()) return Object.entries(contentsOf(path, skipped));
    return [[path, entry.isSymbolicLink() ? readlinkSync(path) : readFileSync(path, "latin1")]];
  });
  return Object.fromEntries(entries);
}
