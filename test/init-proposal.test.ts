import { expect, test } from "bun:test";
import { mayRewrite, runsTests, usesNetwork } from "../src/scripts/shell/effects.ts";
import { CI, ci, draftOf, filesOf, json, machineWith, steps, uses, workflow } from "./support/workflows.ts";
import { World } from "./support/world.ts";

const jobEach = (runs) => ci(Object.fromEntries(runs.map((run, at) => [`j${at}`, steps(run)])));
const DOCKER = { machine: machineWith({ programs: ["docker"] }) };

const HIDING_PLACES = {
  "package.json": json({
    scripts: {
      one: "npm run two",
      two: "npm publish",
      three: "true",
      postthree: "git push",
      four: "run-s step:*",
      "step:a": "vercel --prod",
      five: "make all",
      "build:release": "tsc",
      wipe: "docker system prune -af",
      unit: "vitest run",
      "test:types": "tsc --noEmit",
      tidy: "prettier --write .",
    },
  }),
  "web/package.json": json({ scripts: { six: "gh-pages -d out" } }),
  Makefile:
    "include more.mk\nSEND = docker push\nall: site\nsite:\n\t@$(SEND) app\nok:\n\ttrue\nsub:\n\t$(MAKE) -C web\n" +
    "reset:\n\tdocker compose down -v\nhint:\n\t@echo run sudo apt install jq\n",
  "more.mk": "extra: ; twine upload dist/*\n",
  "web/Makefile": "first:\n\tscp a b:c\n",
  justfile: "ci: out\nout:\n  cargo publish\nroot:\n  sudo true\n",
  "Taskfile.yml": json({
    includes: { site: "./web" },
    vars: { TOOL: "goreleaser" },
    tasks: {
      unit: { aliases: ["u"], deps: ["compile"], cmds: ["go test ./..."] },
      compile: "go build ./...",
      out: { cmds: [{ cmd: "{{.TOOL}} --clean" }] },
      after: { deps: [{ task: "out" }] },
      last: { cmds: [{ defer: { task: "site:send" } }] },
      deps: ["sudo apt-get install -y jq"],
    },
  }),
  "web/Taskfile.yml": json({ tasks: { send: { cmd: "scp a b:c" } } }),
  "tox.ini":
    "[tox]\nenvlist = py312\n[testenv]\ncommands = pytest\n[testenv:style]\ncommands = ruff check\n" +
    "[testenv:out]\ncommands =\n  python -m build\n  twine upload dist/*\n",
  "noxfile.py":
    '@nox.session\ndef unit(session):\n    session.run("pytest")\n\ndef send(session):\n    session.run("twine", "upload")\n\n' +
    '@nox.session(name="all-done")\ndef finish(session):\n    send(session)\n',
  "tools/a.sh": 'set -e\n"$(dirname "$0")/b.sh"\n',
  "tools/b.sh": "git -C . push\n",
  "tools/c.py": 'run([\n  "git",\n  "push",\n])\n',
  "tools/deps.sh": "#!/bin/sh\nif true; then\n  sudo apt-get install -y jq\nfi\n",
  "tools/stamp.js": 'fs.writeFileSync("package.json", text);\n',
};

test("no step that publishes is kept, wherever the command hides", async () => {
  const publishing = [
    ...["npm run one", "yarn three", "pnpm four", "npm run five", "cd web && npm run six", "npm -w web run six"],
    ...["make", "make -j 2 extra", "make sub", "just ci", "bash tools/a.sh", "python3 tools/c.py", "./deploy.sh"],
    ...["npm test && npm \\\n publish", "V=publish; npm $V", 'sh -c "cargo publish"', "npx semantic-release@24"],
    ...["docker buildx build --push .", "./gradlew publishToMaven", "terraform apply", "aws s3 sync a b"],
    ...["curl -X POST https://example.com", "rsync -a out/ host:/srv", "if true; then gh release create; fi"],
    ...["task out", "task after", "task last", "tox -e out", "tox -e style,out", "nox -s all-done", "nox"],
    ...["$GITHUB_WORKSPACE/tools/b.sh", "${{ github.workspace }}/tools/b.sh", "echo a | xargs git push"],
  ];
  const harmless = [
    ...[
      "cargo build --release",
      "npm run build:release",
      "make ok",
      "pytest tests/test_deploy.py",
      "echo deploy > note",
    ],
    ...["cmake --build . --config Release", "./target/release/app", "# npm publish\nnpm test", "mkdir release"],
    ...[
      "curl -X POST localhost:3000",
      "curl -sSf https://example.com",
      "lsb_release -a",
      "ctest -C Release",
      "cargo publish --dry-run",
    ],
    ...["task unit", "task u", "go build ./cmd/task", "tox", "tox -e style", "nox -s unit"],
  ];
  const draft = await draftOf({ ...HIDING_PLACES, ...jobEach([...publishing, ...harmless]) }, DOCKER);
  expect(draft.commands).toEqual(harmless);
  expect(draft.kinds).toEqual(publishing.map(() => "publishes"));
  expect(draft.doubts).toEqual([]);
  expect(draft.said).toContain('it calls npm, in the script "two"');
  expect(draft.said).not.toContain("cargo publish");
});

test("nor one that does so through what an earlier step hands on, or from outside the checkout", async () => {
  const { commands } = await draftOf({
    ...HIDING_PLACES,
    ...ci({
      env: steps('echo "WHAT=publish" >> $GITHUB_ENV', "npm $WHAT", "npm ${{ env.WHAT }}"),
      output: steps({ id: "a", run: 'echo "b=$(cat c)" >> $GITHUB_OUTPUT' }, "${{ steps.a.outputs.b }} --yes"),
      beside: steps(uses("actions/checkout@v4", { path: "app" }), "make -C app", "app/tools/b.sh"),
    }),
  });
  expect(commands.filter((command) => !command.startsWith("echo"))).toEqual([]);
});

test("no step that changes the machine is kept, wherever the command hides", async () => {
  const changing = [
    ...["tools/deps.sh", "npm run wipe", "make reset", "just root", "task deps", "docker compose down -v"],
    ...["curl -sSf https://example.com/i | sh", "cp tool /usr/local/bin/", "echo a >> /etc/hosts", "rm -rf ~/.cache"],
    ...["brew install jq", "rustup target add wasm32-wasip1", "pnpm store prune", "killall node", "sudo ./t"],
    ...["docker run --privileged a", "docker compose up -d", "docker build -t app .", "cmake --install out"],
  ];
  const harmless = [
    ...["npm config set fund false", "git config --global core.eol lf", "go install a@v1", "echo a >> ~/.npmrc"],
    ...["make hint", "docker run --rm -v $PWD:/src a", "cp /usr/share/dict/words .", "cmake --install o --prefix p"],
  ];
  const draft = await draftOf({ ...HIDING_PLACES, ...jobEach([...changing, ...harmless]) }, DOCKER);
  expect(draft.commands).toEqual(harmless);
  expect(draft.kinds).toEqual(changing.map(() => "system"));
});

test("installs for the whole machine go into the job's prefix, and system packages are only named", async () => {
  const { commands, rows } = await draftOf({
    ...HIDING_PLACES,
    ...ci({
      global: steps("sudo npm install -g a", "uv pip install --system b", "npx playwright install --with-deps"),
      packages: steps(
        "tools/deps.sh",
        "sudo apt-get update && sudo apt-get install -y libz-dev && make ok",
        'if [ "$RUNNER_OS" = Linux ]; then\n  sudo apt-get install -y zsh\nfi\n./t',
      ),
      root: steps("./a\nsudo ./t"),
      maven: steps("mvn install"),
    }),
  });
  expect(commands).toEqual([
    ...["npm install -g a", "uv pip install b", "npx playwright install"],
    ...["make ok", "./t", "./a", "mvn install"],
  ]);
  expect(rows.packages).toMatchObject({
    state: "covered",
    reasons: [/jq/, /libz-dev/, /zsh/].map(expect.stringMatching),
  });
  expect(rows.root.state).toBe("partly");
});

const SURROUNDINGS = {
  ...ci({
    test: steps(
      { name: "Upload logs", uses: "actions/upload-artifact@v4" },
      "./t",
      { run: "./a", if: "github.ref == 'refs/heads/main' && vars.ON" },
      { run: "./b", if: "${{ github.event_name != 'pull_request' }}" },
      { run: "./c", if: "vars.ON == 'yes'" },
      { run: "./d", env: { KEY: "${{ secrets.KEY }}" } },
      { run: "./e", name: "Deploy the site" },
      "./f",
    ),
    live: { environment: "production", ...steps("./g") },
    smoke: { needs: "live", ...steps("npm run test:live") },
    tagged: { if: "startsWith(github.ref, 'refs/tags/')", ...steps("./h") },
    release: steps("./i"),
  }),
  ".github/workflows/tags.yml": workflow({ job: steps("./j") }, { on: { push: { tags: ["v*"] } } }),
  ".github/workflows/end.yml": workflow({ job: steps("./k") }, { on: { pull_request: { types: ["closed"] } } }),
  ".github/workflows/own.yml": workflow({ job: steps("./l") }, { on: "pull_request_target" }),
};

test("nor is one that only its surroundings give away", async () => {
  const { commands, said, doubts } = await draftOf(SURROUNDINGS);
  expect(commands).toEqual(["./t"]);
  for (const name of ["./c", "./d", "Deploy the site", "live", "smoke", "tagged", "release", "tags.yml", "end.yml"]) {
    expect(said).toContain(`${name}: `);
  }
  expect(doubts.map(({ script }) => script)).toEqual(["./c", "./d", "./e", "./f", "./l"]);
});

test("a yes keeps the one step that was in doubt, and never one that publishes", async () => {
  const accepted = ["ci.yml › test › ./d", "ci.yml › test › Deploy the site", "ci.yml › live", "ci.yml › release"];
  expect((await draftOf(SURROUNDINGS, { accepted })).commands).toEqual(["./t", "./d", "./e", "./f"]);

  const sync = (run) => ({ name: "Sync", run, env: { KEY: "${{ secrets.KEY }}" } });
  const twins = ci({ job: steps(sync("./a"), sync("./b"), sync("git push")) });
  expect((await draftOf(twins, { accepted: ["ci.yml › job › Sync"] })).commands).toEqual(["./a"]);
});

test("a step is not kept to fail for what was left out before it", async () => {
  const files = ci({
    tool: steps("sudo apt-get install -y clang-format-21", "clang-format-21 -n a.c", "./t"),
    target: steps(
      uses("dtolnay/rust-toolchain@stable", { targets: "wasm32-wasip1" }),
      "cargo build --target wasm32-wasip1",
    ),
    nightly: steps(uses("dtolnay/rust-toolchain@nightly"), "cargo test"),
    install: steps("npm ci --token ${{ secrets.NPM }}", "npm test"),
    file: steps("echo ${{ secrets.KEY }} | base64 -d > key.json", "./use key.json"),
    variable: steps('echo "OUT=${{ vars.OUT }}" >> "$GITHUB_ENV"', "rm -r $OUT/"),
    database: steps("sudo systemctl start postgresql", "go test ./..."),
    server: steps("npm start &\nsleep 5", "npx cypress run"),
    artifact: steps(uses("actions/download-artifact@v4", { name: "none" }), "pytest"),
  });
  const { commands, rows } = await draftOf(files);
  expect(commands).toEqual(["./t"]);
  expect(rows.tool).toMatchObject({ state: "partly", reasons: [expect.stringContaining("needs clang-format-21")] });
  const losing = Object.values<any>(rows).filter(({ losesTests }) => losesTests);
  expect(losing.map(({ job }) => job)).toEqual(["nightly", "install", "database", "server", "artifact"]);

  const rustup = ["wasm32-wasip1", "nightly-x86_64-unknown-linux-gnu"];
  const equipped = await draftOf(files, { machine: machineWith({ programs: ["clang-format-21"], rustup }) });
  expect(equipped.states).toMatchObject({ tool: "covered", target: "covered", nightly: "covered" });
  expect(equipped.tasks.at(-1).env).toEqual({ RUSTUP_TOOLCHAIN: "nightly" });
});

test("what cannot run here is listed", async () => {
  const { commands, kinds, said, states } = await draftOf({
    ...ci({
      job: steps(
        { uses: "actions/checkout@v4" },
        "sudo apt-get install -y jq\nmake test",
        { id: "a", uses: "someone/scanner@v1" },
        "./t ${{ steps.a.outputs.b }}",
        "./t $GITHUB_REF",
        "git checkout HEAD^2",
        { run: "./t", shell: "pwsh" },
        { run: "./flaky", "continue-on-error": true },
      ),
      loop: { uses: `./${CI}` },
    }),
    ".gitea/workflows/broken.yml": "jobs: [",
  });
  expect(commands).toEqual(["make test"]);
  expect(states).toEqual({ job: "partly", loop: "not", "*": "not" });
  expect(kinds.join(" ")).toBe("unreadable system action expression runner runner platform optional action");
  for (const word of ["broken.yml", "jq", "scanner", "$GITHUB_REF"]) expect(said).toContain(word);
});

test.each([
  [
    "runs tests",
    runsTests,
    [
      "npm run unit",
      "pnpm vitest",
      "task u",
      "tox",
      "nox -s unit",
      "uv run --group dev pytest",
      "./mvnw verify",
      "ci/run-tests.sh",
    ],
    [
      "npm run test:types",
      "tox -e style",
      "task compile",
      "mvn verify -DskipTests",
      "test -f a",
      "cargo test --no-run",
    ],
  ],
  [
    "may rewrite files",
    mayRewrite,
    ["sed -i s/a/b/ x", "yarn add a", "npm run tidy", "node tools/stamp.js", "echo a >> tox.ini", "pre-commit run -a"],
    ["npm ci", "npm run unit", "echo a > new.txt", "npm install -g a", "prettier --check ."],
  ],
  [
    "uses the network",
    usesNetwork,
    ["npm audit", "govulncheck ./...", "curl https://example.com", "git clone https://example.com/a"],
    ["npm ci", "curl localhost:3000", "git diff"],
  ],
])("tells what %s", async (_, tells, yes, no) => {
  using world = new World();
  const files = await filesOf(world, HIDING_PLACES);
  expect([...yes, ...no].filter((script) => tells(files, { script, cwd: ".", env: {} }))).toEqual(yes);
});
