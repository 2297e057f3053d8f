import { expect, test } from "bun:test";
import { cpSync, existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { bunCommand } from "../src/system/exec.ts";
import { findProgram, testWith } from "./support/programs.ts";
import { standInManagers, unitPath } from "./support/service.ts";
import { projectRoot, World, writeFiles } from "./support/world.ts";

const ODD = `Node's "v 22" 100%h $HOME & <é>`;

/** A copy of drover, and an agent, in a folder whose name needs every kind of escaping. */
function oddMachine(world, platform) {
  const root = world.path(ODD);
  for (const name of ["bin", "src", "package.json", "tsconfig.json"]) {
    cpSync(join(projectRoot, name), join(root, name), { recursive: true });
  }
  symlinkSync(join(projectRoot, "node_modules"), join(root, "node_modules"));
  writeFiles(root, {
    "tools/my-agent": "#!/bin/sh\n",
    "as-platform.ts": `Object.defineProperty(process, "platform", { value: "${platform}" });
      await import("./src/cli/main.ts");`,
  });
  world.settings('[agent]\nkind = "command"\ncommand = ["my-agent"]\n');
  const shell = { PATH: `${world.bin}:${root}/tools:.:/usr/bin:/bin`, GITEA_TOKEN: "only-in-the-shell" };
  const service = (args, env) => world.run(bunCommand(join(root, "as-platform.ts"), "service", ...args), { env });
  return { root, shell, service, calls: standInManagers(world), path: unitPath(world, platform) };
}

testWith("systemd-analyze")("systemd accepts the unit and reads its paths as they are", async () => {
  using world = new World();
  const { root, shell, service, calls, path } = oddMachine(world, "linux");
  expect((await service(["install"], shell)).stdout).toContain("GITEA_TOKEN is set only in this shell");
  expect(calls()).toEqual([`--user enable ${path}`, "--user daemon-reload", "--user restart drover.service"]);
  expect(readFileSync(path, "utf8")).not.toContain(shell.GITEA_TOKEN);

  const verify = (env) =>
    world.run([findProgram("systemd-analyze"), "--user", "verify", path], {
      env: { XDG_RUNTIME_DIR: world.root, ...env },
    });
  expect(await verify()).toMatchObject({ code: 0, output: expect.not.stringContaining("drover.service") });
  const { output } = await verify({ SYSTEMD_LOG_LEVEL: "debug" });
  expect(output).toContain(`Environment: PATH=${world.bin}:${root}/tools:/usr/bin:/bin\n`);
});

testWith("python3")("a plist parser reads the launchd unit's paths as they are", async () => {
  using world = new World();
  const { root, shell, service, calls, path } = oddMachine(world, "darwin");
  await service(["install"], shell);
  const job = `gui/${process.getuid()}/drover.service`;
  expect(calls()).toEqual([`bootout ${job}`, `enable ${job}`, `bootstrap gui/${process.getuid()} ${path}`]);
  const read = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
  const { json, stdout } = await world.run([findProgram("python3"), "-c", read, path]);
  expect(json).toMatchObject({
    ProgramArguments: [join(root, "bin/drover"), "service", "run"],
    EnvironmentVariables: {
      PATH: `${world.bin}:${root}/tools:/usr/bin:/bin`,
      XDG_STATE_HOME: world.env.XDG_STATE_HOME,
    },
    ProcessType: "Interactive",
    KeepAlive: { SuccessfulExit: false },
  });
  expect(stdout).not.toContain(shell.GITEA_TOKEN);
});

test.each(["linux", "darwin"])(
  "%s: status sees what the unit sees, from install to uninstall",
  async (platform) => {
    using world = new World();
    const { root, shell, service, calls, path } = oddMachine(world, platform);
    const status = async () => (await service(["status", "--json"])).json;
    const problems = async () => (await status()).problems.join();
    expect((await service(["install", "--dry-run"], shell)).stdout).toContain(`Would write ${path}`);
    expect((await service(["start"])).code).toBe(2);
    expect([calls(), existsSync(path), existsSync(world.env.XDG_STATE_HOME)]).toEqual([[], false, false]);
    expect(await problems()).toContain("my-agent, was not found");

    await service(["install"], shell);
    expect(await status()).toMatchObject({ installed: true, running: false, lastPassAt: null });
    expect(await problems()).not.toMatch(/my-agent|cannot start|git was/);
    await service(["install"], { PATH: world.bin });
    expect(await problems()).toMatch(/git was not found.*my-agent, was not found/s);
    rmSync(join(root, "bin"), { recursive: true });
    expect(await problems()).toContain("cannot start drover");

    calls();
    for (const verb of ["stop", "start", "uninstall", "uninstall"]) expect((await service([verb])).code).toBe(0);
    expect(calls().join()).toMatch(platform === "linux" ? /stop.*start.*disable --now/ : /bootout.*kickstart.*bootout/);
    expect(existsSync(path)).toBe(false);
  },
  20_000,
);

test("an install that the manager refuses leaves no unit behind, and names what to start by hand", async () => {
  using world = new World();
  for (const name of ["systemctl", "launchctl"]) world.program(name, "#!/bin/sh\necho 'No bus' >&2\nexit 1\n");
  expect(await world.drover(["service", "install"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/No bus\n.* start "drover service run" yourself/),
  });
  world.settings('[pool]\nurl = "nats://127.0.0.1:9"\n');
  expect((await world.drover(["service", "install", "--worker"])).stderr).toContain('start "drover worker" yourself');
  expect(existsSync(unitPath(world))).toBe(false);
});
