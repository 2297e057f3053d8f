import { describe, expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { tracing } from "./support/checks.ts";
import { contentsOf, expectGreen, tomlWith } from "./support/machine.ts";
import { describeWith, findProgram, testWith } from "./support/programs.ts";
import { World, writeFiles } from "./support/world.ts";

const inJobAndMain = (script, rest = {}) => tomlWith([script, { job: "a", script }], { jobs: { a: {} }, ...rest });
const tool = (text) => `#!/bin/sh\necho ${text}\n`;

describe("paths into the working folder", () => {
  test.concurrent("lead to each job's checkout, however they are written", async () => {
    using world = new World();
    const trace = tracing(world);
    const script = `test "$LIST $FLAGS $LINKED $SIBLING" = "/usr:$PWD/src -I$PWD/src --x=$PWD $PWD/src $PWD/src"
      test -z "$VIRTUAL_ENV$DIRENV_DIFF$UV_PROJECT_ENVIRONMENT"; echo "$(tool) $(linked) $NEAR $KEY" >>"$TRACE"`;
    const repo = await world.repo("my app", { ...inJobAndMain(script), "bin/tool": tool("committed") });
    await repo.git("worktree", "add", "-q", world.path("other"));
    repo.write({ "bin/tool": tool("edited") });
    symlinkSync(repo.dir, world.path("link"));
    symlinkSync(join(repo.dir, "bin/tool"), join(world.bin, "linked"));
    world.settings('[check]\npass_env = ["KEY"]\n');
    const env = {
      PATH: `${repo.dir}/bin:${world.env.PATH}`,
      LIST: `/usr:${repo.dir}/src`,
      FLAGS: `-I${repo.dir}/src --x=${repo.dir}`,
      LINKED: world.path("link/src"),
      SIBLING: world.path("other/src"),
      NEAR: `${repo.dir}-2`,
      KEY: `${repo.dir}/key.json`,
      VIRTUAL_ENV: `${repo.dir}/.venv`,
      UV_PROJECT_ENVIRONMENT: world.path("env"),
      DIRENV_DIFF: "x",
    };
    await expectGreen(repo, { env });
    expect(trace.take()).toEqual(Array(2).fill(`committed committed ${env.NEAR} ${env.KEY}`));
  });

  test.concurrent("stay usable when they only pass through it, as a Nix profile does", async () => {
    using world = new World();
    const repo = await world.repo("app", tomlWith(["tool"]));
    writeFiles(world.root, { "store/bin/tool": tool("stored") });
    symlinkSync(world.path("store"), join(repo.dir, ".profile"));
    await expectGreen(repo, { env: { PATH: `${repo.dir}/.profile/bin:${world.env.PATH}` } });
  });

  test.concurrent("do not include the whole home, where that is a repository", async () => {
    using world = new World();
    const repo = await world.repo("home", tomlWith([`test "$HOME" = "${world.home}"`]));
    await expectGreen(repo);
  });
});

describeWith("python3")("Python", () => {
  const python = async (world, program, code) => (await world.run([program, "-c", code])).stdout.trim();
  const SHOW = `import importlib.util as u, app; print(app.STATE, bool(u.find_spec("forgotten")))`;

  /** The commit and the working folder differ, and the latter has a file that was never added. */
  async function project(world, config) {
    const repo = await world.repo("app", { ...config, "src/app.py": 'STATE = "committed"\n' });
    repo.write({ "src/app.py": 'STATE = "edited"\n', "src/forgotten.py": "" });
    world.env.PYTHONDONTWRITEBYTECODE = "1";
    return repo;
  }

  async function virtualenv(world, folder) {
    await world.run(["python3", "-m", "venv", "--without-pip", folder]);
    const site = await python(world, `${folder}/bin/python`, "import site; print(site.getsitepackages()[0])");
    writeFiles(site, { "library.py": "" });
    writeFiles(folder, { "bin/show": `#!${folder}/bin/python\nimport library\n${SHOW}\n` });
    return { site, env: { VIRTUAL_ENV: folder, PATH: `${folder}/bin:${world.env.PATH}` } };
  }

  const EDITABLE = {
    "a path": (src) => ({ "app.pth": `${src}\n` }),
    "a finder": (src) => ({
      "__editable__.app.pth": "import __editable___app_finder\n",
      "__editable___app_finder.py": `import importlib.machinery, sys
MAPPING = {"app": ${JSON.stringify(src)}, "forgotten": ${JSON.stringify(src)}}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.machinery.PathFinder.find_spec(name, [MAPPING[name]]) if name in MAPPING else None
sys.meta_path.append(Finder)\n`,
    }),
  };

  test.concurrent.each(Object.keys(EDITABLE))(
    "an active virtualenv lends its tools, but its editable install by %s imports the commit",
    async (kind) => {
      using world = new World();
      const trace = tracing(world);
      const install = `python -c 'import sysconfig; open(sysconfig.get_path("purelib") + "/new.py", "x")'`;
      const script = `PYTHONPATH=/none show >>"$TRACE"; ${install}; touch "$VIRTUAL_ENV/bin/new"`;
      const repo = await project(world, inJobAndMain(script));
      const { site, env } = await virtualenv(world, world.path("venv"));
      writeFiles(site, EDITABLE[kind](join(repo.dir, "src")));
      expect((await world.run(["show"], { env })).stdout).toBe("edited True\n");
      const before = contentsOf(world.path("venv"));
      await expectGreen(repo, { env });
      await expectGreen(repo, { env }, "--force");
      expect(trace.take()).toEqual(Array(4).fill("committed False"));
      expect(contentsOf(world.path("venv"))).toEqual(before);
    },
  );

  test.concurrent("a virtualenv in the working folder is not used", async () => {
    using world = new World();
    const repo = await project(
      world,
      tomlWith([`test -z "$VIRTUAL_ENV$(command -v show)"; ! python3 -c "import app"`]),
    );
    const { site, env } = await virtualenv(world, join(repo.dir, ".venv"));
    writeFiles(site, EDITABLE["a path"](join(repo.dir, "src")));
    await expectGreen(repo, { env });
  });

  test.concurrent.each([false, true])("a conda environment lends its programs (scratch: %p)", async (scratch) => {
    using world = new World();
    const trace = tracing(world);
    const folder = world.path("conda");
    const script = `echo $(native) $(show) >>"$TRACE"; test "$CONDA_PREFIX" != "${folder}"`;
    const repo = await project(world, tomlWith([script], { scratch }));
    const { site, env } = await virtualenv(world, folder);
    mkdirSync(join(folder, "conda-meta"));
    writeFiles(folder, { "bin/native": tool("native") });
    writeFiles(site, EDITABLE["a path"](join(repo.dir, "src")));
    await expectGreen(repo, { env: { PATH: env.PATH, CONDA_PREFIX: folder } });
    expect(trace.take()).toEqual(["native committed False"]);
  });

  test.concurrent.each([false, true])(
    "the user site's editable install imports the commit (scratch: %p)",
    async (scratch) => {
      using world = new World();
      const trace = tracing(world);
      const repo = await project(world, tomlWith([`PYTHONPATH=/none python3 -c '${SHOW}' >>"$TRACE"`], { scratch }));
      const site = await python(world, "python3", "import site; print(site.getusersitepackages())");
      writeFiles(site, EDITABLE["a path"](join(repo.dir, "src")));
      expect(await python(world, "python3", SHOW)).toBe("edited True");
      await expectGreen(repo);
      expect(trace.take()).toEqual(["committed False"]);
    },
  );

  test.concurrent("so does that of a tool with an environment of its own", async () => {
    using world = new World();
    const trace = tracing(world);
    const repo = await project(world, tomlWith(['show >>"$TRACE"']));
    const folder = join(world.home, ".local/share/pipx/venvs/app");
    writeFiles((await virtualenv(world, folder)).site, EDITABLE["a finder"](join(repo.dir, "src")));
    symlinkSync(join(folder, "bin/show"), join(world.bin, "show"));
    await expectGreen(repo);
    expect(trace.take()).toEqual(["committed False"]);
  });
});

testWith("mise")("a mise.toml works in the checkouts once the user trusts it, and not before", async () => {
  using world = new World();
  symlinkSync(findProgram("mise"), join(world.bin, "mise"));
  writeFiles(world.home, { ".config/mise/config.toml": "[settings]\noffline = true\ndisable_update_warning = true\n" });
  const tasks = { "mise.toml": `[env]\nWANT = "good"\n[tasks.test]\nrun = "test $WANT = good"\n` };
  const repo = await world.repo("app", { ...inJobAndMain("mise run test"), ...tasks });
  expect((await repo.drover(["check"])).output).toContain("not trusted");
  await world.run(["mise", "trust"], { cwd: repo.dir });
  await expectGreen(repo);
  await world.run(["mise", "trust", "--untrust"], { cwd: repo.dir });
  expect((await repo.drover(["check"])).code).toBe(1);
  await expectGreen(repo, { env: { MISE_TRUSTED_CONFIG_PATHS: dirname(repo.dir) } });
});
