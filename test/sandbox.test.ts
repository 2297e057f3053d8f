import { expect, test } from "bun:test";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { bunCommand } from "../src/system/exec.ts";
import { markedProcesses } from "../src/system/processes.ts";
import { describeWith } from "./support/programs.ts";
import { projectRoot, until, World, writeFiles } from "./support/world.ts";

/** Confines `argv` from a process that has the world's environment, as drover would. */
function start(world, argv, policy = {}, env = {}) {
  const caches = world.path("caches");
  const { writable = [], readable = [], hidden = [] } = policy;
  writeFiles(world.root, {
    "parent.js": `
      import { confine, confinedEnvironment } from "${projectRoot}/src/system/sandbox/sandbox.ts";
      const env = { ...confinedEnvironment("${caches}"), ...${JSON.stringify(env)} };
      const argv = confine(${JSON.stringify(argv)}, ${JSON.stringify({ writable: [...writable, caches], readable, hidden })});
      await Bun.spawn(argv, { env, stdio: ["ignore", "inherit", "inherit"], ipc: (text) => console.log(text) }).exited;`,
  });
  return world.start(bunCommand(world.path("parent.js")));
}

const shell = async (world, script, policy) => (await start(world, ["sh", "-c", script], policy).done).stdout;

describeWith("bwrap")("the sandbox", () => {
  test("hides credentials, drover's folders and other processes, even in a home that is granted", async () => {
    using world = new World();
    const names = `.ssh/id .netrc .npmrc .git-credentials .config/gh/hosts.yml .aws/credentials .claude.json
      .claude/.credentials.json .codex/auth.json .zsh_history .cargo/credentials.toml .config/drover/env
      .local/state/drover/drover.db .cache/drover/other moved/config dotfiles/pypirc`.split(/\s+/);
    writeFiles(world.home, { ...Object.fromEntries(names.map((name) => [name, "PRIVATE\n"])), notes: "public\n" });
    symlinkSync("dotfiles/pypirc", join(world.home, ".pypirc"));
    Object.assign(world.env, { KUBECONFIG: join(world.home, "moved/config"), GH_TOKEN: "PRIVATE" });
    const script = `cd ${world.home}; cat notes .pypirc ${names.join(" ")}; grep -l PRIVATE /proc/*/environ; git config user.name`;
    expect(await shell(world, script, { readable: [world.home] })).toBe("public\n");
  });

  test("lets the most specific path win, and keeps a readable one in its place", async () => {
    using world = new World();
    const checkout = join(world.env.XDG_CACHE_HOME, "drover/checkout");
    writeFiles(checkout, { ".git/HEAD": "head\n", "sub/.git": "link\n" });
    writeFiles(world.root, { "clone/.env": "PRIVATE\n", "clone/objects/pack": "pack\n" });
    const policy = {
      writable: [checkout, world.path("missing")],
      readable: [join(checkout, ".git"), join(checkout, "sub/.git"), world.path("clone/objects")],
      hidden: [world.path("clone"), world.path("missing-too")],
    };
    const script = `cat clone/.env clone/objects/pack; cd ${checkout}; echo new > file; echo new > .git/HEAD
      for try in "mv .git moved" "mv sub moved" "touch ../stray" "touch ${world.home}/stray"; do $try && echo $try; done`;
    expect(await shell(world, script, policy)).toBe("pack\n");
    expect(readFileSync(join(checkout, "file"), "utf8")).toBe("new\n");
    expect(readFileSync(join(checkout, ".git/HEAD"), "utf8")).toBe("head\n");
  });

  test("has a private /tmp, scratch caches and no secret in its environment", async () => {
    using world = new World();
    const file = `/tmp/${basename(world.root)}.file`;
    writeFiles(world.home, { ".npmrc": "registry=http://127.0.0.1:1/\n//127.0.0.1:1/:_authToken=PRIVATE\n" });
    Object.assign(world.env, { NPM_TOKEN: "PRIVATE", PIP_INDEX_URL: "http://me:PRIVATE@127.0.0.1:1", TZ: "UTC" });
    const output = await shell(world, `echo written > ${file}; cat ${file}; mktemp; env`);
    expect(output).toStartWith("written\n/var/tmp/drover-");
    for (const line of ["TZ=UTC", "npm_config_registry=http://127.0.0.1:1/", `CARGO_HOME=${world.path("caches")}`]) {
      expect(output).toContain(line);
    }
    expect(output).not.toContain("PRIVATE");
    expect(existsSync(file)).toBe(false);
  });

  test("keeps the network, the IPC channel and drover's own code, but not an agent's socket", async () => {
    using world = new World();
    using site = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("page") });
    const unix = world.path("agent.sock");
    using _agent = Bun.serve({ unix, fetch: () => new Response("PRIVATE") });
    world.env.SSH_AUTH_SOCK = unix;
    writeFiles(world.root, {
      "child.js": `await import("${projectRoot}/src/config/schema.ts");
        const get = (options) => fetch("${site.url}", options).then((reply) => reply.text(), () => "refused");
        const licence = await Bun.file("${projectRoot}/LICENSE").exists();
        process.send([await get(), await get({ unix: "${unix}" }), licence].join());`,
    });
    const policy = { readable: [world.root], hidden: [projectRoot] };
    const { output } = await start(world, bunCommand(world.path("child.js")), policy).done;
    expect(output).toBe("page,refused,false\n");
  });

  test("dies with its parent", async () => {
    using world = new World();
    const marker = `DROVER_TEST_SANDBOX_${process.pid}`;
    const { child } = start(world, ["sh", "-c", "setsid sleep 600 & touch caches/up; wait"], {}, { [marker]: "1" });
    await until(() => existsSync(world.path("caches/up")));
    expect(markedProcesses(marker)).not.toEqual([]);
    child.kill("SIGKILL");
    await until(() => markedProcesses(marker).length === 0, "the sandbox to end");
  });
});
