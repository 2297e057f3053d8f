import { expect, test } from "bun:test";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { outcomes, tomlOf, tracing } from "./support/checks.ts";
import { expectGreen } from "./support/machine.ts";
import { describeWith, findProgram } from "./support/programs.ts";
import { World, writeFiles } from "./support/world.ts";

function checking(repo) {
  return async (change = {}, ...flags) => {
    await repo.commit(change);
    return Object.values(outcomes(await repo.drover(["check", "--json", ...flags]))).join(" ");
  };
}

// An editable build compiles native.in into the tree, as maturin does. The other kind copies the source.
const BACKEND = `
import os, shutil, zipfile
def wheel(folder, name, text):
    with zipfile.ZipFile(os.path.join(folder, "app-1-py3-none-any.whl"), "w") as archive:
        archive.writestr(name, text)
        archive.writestr("app-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: app\\nVersion: 1\\n")
        archive.writestr("app-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        archive.writestr("app-1.dist-info/RECORD", name + ",,\\n")
    return "app-1-py3-none-any.whl"
def build_editable(folder, config_settings=None, metadata_directory=None):
    shutil.copyfile("native.in", "src/native.py")
    return wheel(folder, "app.pth", os.path.abspath("src"))
def build_wheel(folder, config_settings=None, metadata_directory=None):
    return wheel(folder, "app.py", open("src/app.py").read())
`;
const PYPROJECT = `[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"
[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n`;

describeWith("uv", "python3")("uv's cache of local builds", () => {
  const install = (script) => ({ name: "Install", inputs: "install", script });
  const asserting = (module, flags = "") => ({
    name: `Test ${module}`,
    inputs: "auto",
    script: `uv run ${flags} python -B -c 'import ${module}; assert ${module}.N == 1'`,
  });

  async function project(world, checks, { files = {}, scratch = true } = {}) {
    symlinkSync(findProgram("uv"), join(world.bin, "uv"));
    const python = Bun.spawnSync([findProgram("python3"), "-c", "import sys; print(sys.executable)"]);
    Object.assign(world.env, { UV_OFFLINE: "1", UV_PYTHON: python.stdout.toString().trim() });
    const sources = { "backend.py": BACKEND, "native.in": "N = 1", "src/app.py": "N = 1", "README.md": "1" };
    const repo = await world.repo("app", { "pyproject.toml": PYPROJECT, ...sources, ...files });
    await world.run(["uv", "lock"], { cwd: repo.dir });
    repo.write(tomlOf(checks, { scratch }));
    return checking(repo);
  }

  test.concurrent.each([true, false])("serves no wheel of another commit, with scratch = %p", async (scratch) => {
    using world = new World();
    const next = await project(world, [install("uv sync --no-editable"), asserting("app", "--no-sync")], { scratch });
    expect(await next()).toBe("passed passed");
    expect(await next({ "src/app.py": "N = 2" })).toBe("passed failed");
  });

  test.concurrent("skips no build in the tree, and an install stands through changes to other sources", async () => {
    using world = new World();
    const next = await project(world, [install("uv sync --locked"), asserting("native")]);
    expect(await next()).toBe("passed passed");
    expect(await next({ "src/app.py": "N = 2" })).toBe("reused passed");
    expect(await next({ "src/app.py": "N = 3" })).toBe("reused passed");
    expect(await next({ "README.md": "2" })).toBe("reused reused");
    expect(await next({}, "--force")).toBe("passed passed");
    expect(await next({ "native.in": "N = 2" })).toBe("passed failed");
  });

  test.concurrent("skips none where there is no install, or the project names its own keys", async () => {
    using world = new World();
    const files = { "pyproject.toml": `${PYPROJECT}[tool.uv]\ncache-keys = [{ file = "*.in" }]\n` };
    const next = await project(world, [asserting("native")], { files });
    expect([await next(), await next({ "src/app.py": "N = 2" })]).toEqual(["passed", "passed"]);
  });

  test.concurrent.each([true, false])("serves none where the keys name no file, with scratch = %p", async (scratch) => {
    using world = new World();
    const files = { "pyproject.toml": `${PYPROJECT}[tool.uv]\ncache-keys = [{ git = { tags = true } }]\n` };
    const next = await project(world, [asserting("app", "--no-editable")], { files, scratch });
    expect([await next(), await next({ "src/app.py": "N = 2" })]).toEqual(["passed", "failed"]);
  });

  test.concurrent("serves no old copy behind an install that was put back", async () => {
    using world = new World();
    const next = await project(world, [install("uv sync --locked"), asserting("app", "--isolated --no-editable")]);
    expect(await next()).toBe("passed passed");
    expect(await next({ "src/app.py": "N = 2" })).toBe("reused failed");
  });
});

const keeping = (folder, script) => tomlOf([{ name: "Build", script }], { worktree: { keep: [folder] } });
const manifest = (name, more = "") => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${more}`;

describeWith("cargo", "rustc")("a kept target/", () => {
  function withRust(world) {
    const sysroot = Bun.spawnSync([findProgram("rustc"), "--print", "sysroot"]).stdout.toString();
    // rustup's own programs would look for a toolchain in the scratch home.
    Object.assign(world.env, { PATH: `${sysroot.trim()}/bin:${world.env.PATH}`, CARGO_NET_OFFLINE: "true" });
  }

  test.concurrent("holds only what the commit builds, and spares a dependency's build", async () => {
    using world = new World();
    withRust(world);
    const trace = tracing(world);
    writeFiles(world.path("dep"), { "Cargo.toml": manifest("dep"), "src/lib.rs": "" });
    const uses = `[dependencies]\ndep = { path = "${world.path("dep")}" }\n`;
    const script = `cargo build --bins --examples 2>&1 | grep -o 'Compiling [a-z]*' >> "$TRACE" || true
      for name in app tool examples/old examples/new; do ! test -e target/debug/$name || echo $name >> "$TRACE"; done
      test ! -e target/report; touch target/report`;
    const main = "fn main() {}";
    const files = { "Cargo.toml": manifest("app", uses), "src/main.rs": main, "examples/old.rs": main };
    const next = checking(await world.repo("app", { ...keeping("/target/", script), ...files }));
    expect([await next(), trace.take()]).toEqual(["passed", ["Compiling dep", "Compiling app", "app", "examples/old"]]);
    expect([await next(), trace.take()]).toEqual(["passed", ["app", "examples/old"]]);
    await next({ "Cargo.toml": manifest("tool", uses), "examples/old.rs": null, "examples/new.rs": main });
    expect(trace.take()).toEqual(["Compiling tool", "tool", "examples/new"]);
  });

  test.concurrent("holds nothing that a build script no longer generates", async () => {
    using world = new World();
    withRust(world);
    const repo = await world.repo("app", {
      ...keeping("/target/", "cargo check"),
      "Cargo.toml": manifest("app"),
      "build.rs": 'fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "").unwrap(); }',
      "src/lib.rs": 'include!(concat!(env!("OUT_DIR"), "/made.rs"));',
    });
    const next = checking(repo);
    expect([await next(), await next({ "build.rs": "fn main() {}" })]).toEqual(["passed", "failed"]);
  });

  test.concurrent("hides no file from a macro that lists and reads a folder", async () => {
    using world = new World();
    withRust(world);
    const repo = await world.repo("app", {
      ...keeping("/target/", "cargo run"),
      "Cargo.toml": manifest("app", '[dependencies]\nembed = { path = "embed" }\n'),
      "src/main.rs": 'fn main() { assert!(!embed::all!().contains("bad")); }',
      "embed/Cargo.toml": manifest("embed", "[lib]\nproc-macro = true\n"),
      "embed/src/lib.rs": `use {proc_macro::TokenStream, std::fs};
        #[proc_macro] pub fn all(_: TokenStream) -> TokenStream {
          let texts = fs::read_dir("sql").unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
          format!("{:?}", texts.collect::<String>()).parse().unwrap()
        }`,
      "sql/1": "good",
    });
    const next = checking(repo);
    expect(await next()).toBe("passed");
    expect(await next({ "sql/2": "bad" })).toBe("failed");
    expect(await next({ "sql/2": "fine" })).toBe("passed");
  });
});

test.concurrent("nothing is removed behind a link in a kept build folder", async () => {
  using world = new World();
  const theirs = world.path("theirs");
  writeFiles(theirs, { "CACHEDIR.TAG": "", "debug/.fingerprint/a": "", "debug/app": "" });
  const script = `rm -rf target; ln -s ${theirs} target
    mkdir -p a/target; touch a/target/CACHEDIR.TAG; ln -sfn ${theirs}/debug a/target/debug`;
  const repo = await world.repo("app", { ...keeping("target", script), "Cargo.toml": "", "a/Cargo.toml": "" });
  await expectGreen(repo);
  await expectGreen(repo);
  expect(readdirSync(join(theirs, "debug")).sort()).toEqual([".fingerprint", "app"]);
});

test.concurrent("a kept .build/ loses its programs, and keeps its objects", async () => {
  using world = new World();
  const trace = tracing(world);
  const script = `at=.build/arm64-apple-macosx/debug; mkdir -p $at/App.build; find $at -type f > "$TRACE"
    touch $at/App $at/App.build/main.o; chmod +x $at/App`;
  const repo = await world.repo("app", { ...keeping("/.build/", script), "Package.swift": "" });
  await expectGreen(repo);
  await expectGreen(repo);
  expect(trace.take()).toEqual([".build/arm64-apple-macosx/debug/App.build/main.o"]);
});

test.concurrent.each([true, false])("Yarn 1's copies of local tarballs go, with scratch = %p", async (scratch) => {
  using world = new World();
  const folder = join(world.env.XDG_CACHE_HOME, "yarn/v6/.tmp");
  const references = { absolute: "file:/work/a.tgz", relative: "../a.tgz", fetched: "https://registry.example/a.tgz" };
  for (const [name, reference] of Object.entries(references))
    writeFiles(folder, { [`${name}/.yarn-metadata.json`]: JSON.stringify({ remote: { type: "tarball", reference } }) });
  await expectGreen(await world.repo("app", tomlOf([{ name: "A", script: "true" }], { scratch })));
  expect(readdirSync(folder)).toEqual(["fetched"]);
});
