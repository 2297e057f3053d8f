import { mkdirSync, mkdtempSync, readlinkSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { namesIn, remove } from "../../src/system/files.ts";
import { TEMP_ROOT } from "../../src/system/sandbox/temp.ts";

export const projectRoot = resolve(import.meta.dir, "../..");

// `npm test` starts Bun thousands of times, each for a moment. So compiled source is kept, by its content, and no time
// goes into optimizing or tidying a process that is about to end. The heavy tests and the benchmark leave Bun as it is.
const compiled = process.env.DROVER_TEST_COMPILED;
const QUICK_STARTS = compiled && {
  BUN_RUNTIME_TRANSPILER_CACHE_PATH: join(compiled, "javascript"),
  NODE_COMPILE_CACHE: join(compiled, "bytecode"),
  BUN_JSC_useBaselineJIT: "0",
  BUN_JSC_useDFGJIT: "0",
  BUN_JSC_numberOfGCMarkers: "1",
  BUN_JSC_largeHeapSize: String(128 << 20),
  BUN_GC_TIMER_DISABLE: "1",
};

export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(root, path);
    if (content === null) {
      rmSync(file, { recursive: true, force: true });
      continue;
    }
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
  }
}

/** Polls until `condition` returns something truthy. */
export async function until(condition, what = "the condition", timeout = 30_000) {
  const deadline = Date.now() + timeout;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}`);
    await Bun.sleep(20);
  }
}

/** A user's machine: a scratch home and an environment that holds nothing of the real one. Use with `using`. */
export class World {
  root = realpathSync(mkdtempSync(join(tmpdir(), "drover-test-")));
  home = join(this.root, "home");
  bin = join(this.root, "bin");
  env = {
    HOME: this.home,
    PATH: `${this.bin}:${process.env.PATH}`,
    XDG_CONFIG_HOME: join(this.home, ".config"),
    XDG_STATE_HOME: join(this.home, ".local/state"),
    XDG_CACHE_HOME: join(this.home, ".cache"),
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
    LANG: "C.UTF-8",
    ...QUICK_STARTS,
  };

  constructor() {
    writeFiles(this.root, {
      "home/.gitconfig":
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n",
      // Shadows a real `gh`, which could hand out the developer's own token.
      "bin/gh": "#!/bin/sh\nexit 1\n",
    });
  }

  path(...parts) {
    return join(this.root, ...parts);
  }

  /** Puts a stand-in program on the PATH. */
  program(name, script) {
    writeFiles(this.bin, { [name]: script });
  }

  /** Shortens drover's slow polls. */
  hurry() {
    this.env.BUN_OPTIONS = `--preload=${join(import.meta.dir, "hurried.ts")}`;
  }

  settings(toml) {
    writeFiles(this.env.XDG_CONFIG_HOME, { "drover/config.toml": toml });
  }

  /** Starts a program; `done` resolves to `{ code, stdout, stderr, output, json }`. */
  start(argv, { cwd = this.root, env = {}, stdin, detached = false } = {}) {
    const child = Bun.spawn(argv, {
      cwd,
      detached,
      env: { ...this.env, ...env },
      stdin: stdin === undefined ? "ignore" : Buffer.from(stdin),
      stdout: "pipe",
      stderr: "pipe",
    });
    const done = Promise.all([child.exited, child.stdout.text(), child.stderr.text()]).then(
      ([code, stdout, stderr]) => ({
        code,
        stdout,
        stderr,
        output: stdout + stderr,
        get json() {
          return JSON.parse(stdout);
        },
      }),
    );
    return { child, done };
  }

  run(argv, options) {
    return this.start(argv, options).done;
  }

  drover(args, options) {
    return this.run([join(projectRoot, "bin/drover"), ...args], options);
  }

  async repo(name = "app", files = undefined) {
    const repo = new Repo(this, this.path(name));
    mkdirSync(repo.dir, { recursive: true });
    await repo.git("init", "-q");
    if (files) await repo.commit(files);
    return repo;
  }

  async clone(url, name, ...flags) {
    await new Repo(this, this.root).git("clone", "-q", ...flags, url, name);
    return new Repo(this, this.path(name));
  }

  [Symbol.dispose]() {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
    removeTempFoldersOf(this.root);
  }
}

/** Its sandboxes' TMPDIRs lie outside a world, and every later sandbox would look through them. */
function removeTempFoldersOf(root) {
  for (const name of namesIn(TEMP_ROOT).filter((one) => one.endsWith(".for"))) {
    const link = join(TEMP_ROOT, name);
    try {
      if (!readlinkSync(link).startsWith(`${root}/`)) continue;
    } catch {
      // It was another world's, which has just gone.
      continue;
    }
    for (const path of [link.replace(/\.for$/, ""), link]) remove(path);
  }
}

/** Git runs asynchronously here, because the stand-in servers share the test's event loop. */
export class Repo {
  constructor(world, dir) {
    this.world = world;
    this.dir = dir;
  }

  async git(...args) {
    const { code, stdout, stderr } = await this.world.run(["git", ...args], { cwd: this.dir });
    if (code !== 0) throw new Error(`git ${args.join(" ")} failed: ${stderr}`);
    return stdout.trim();
  }

  /** `null` deletes a path; content that starts with `#!` is made executable. */
  write(files) {
    writeFiles(this.dir, files);
  }

  async commit(files = {}, message = "Change files") {
    this.write(files);
    await this.git("add", "-A");
    const summary = await this.git("-c", "core.abbrev=no", "commit", "--allow-empty", "-m", message);
    return summary.match(/^\[.* (\w{40,})\] /m)[1];
  }

  start(args, options = {}) {
    return this.world.start([join(projectRoot, "bin/drover"), ...args], { cwd: this.dir, ...options });
  }

  drover(args, options) {
    return this.start(args, options).done;
  }

  localCheck(args, options = {}) {
    return this.world.run([join(projectRoot, "bin/local-check"), ...args], { cwd: this.dir, ...options });
  }
}
