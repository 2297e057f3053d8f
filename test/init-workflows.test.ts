import { expect, test } from "bun:test";
import { CI, ci, draftOf, json, machineWith, steps, uses, workflow } from "./support/workflows.ts";

const on = (options) => ({ machine: machineWith(options) });

test("blocks keep their shape around an expression, with CRLF and a BOM too", async () => {
  const text = [
    "on: pull_request",
    "jobs:",
    "  job:",
    "    env: &shared { A: b }",
    "    steps:",
    "      - run: >",
    "          ./t ${{ runner.os }}",
    "          --more '${{ format('{{{0}}}', env.A) }}'",
    "        env: *shared",
    "      - run: |",
    "          cat <<END",
    "            ${{ case(runner.os == 'Linux', 'one', 'two') }}",
    "          END",
  ].join("\n");
  const expected = ["./t Linux --more '{b}'", "cat <<END\n  one\nEND"];
  expect((await draftOf({ [CI]: text })).commands).toEqual(expected);
  expect((await draftOf({ [CI]: `\uFEFF${text.replaceAll("\n", "\r\n")}` })).commands).toEqual(expected);
});

test("a key or a context that GitHub's schema lacks does not lose the workflow", async () => {
  const job = {
    novelty: true,
    ...steps(uses("https://code.example/actions/checkout@v4"), "./t ${{ gitea.sha }} | cat"),
  };
  const { tasks, said, states } = await draftOf({ ".forgejo/workflows/a.yml": workflow({ job }) });
  expect(tasks).toMatchObject([{ argv: ["bash", "-eo", "pipefail", "-c", "./t ${{ sha }} | cat"] }]);
  expect(said).toContain("line 1: Unexpected value 'novelty'");
  expect(states).toEqual({ job: "covered" });
});

test("local workflows and composite actions are read in place, with their inputs and outputs", async () => {
  const call = {
    inputs: { suite: {}, slow: { default: false } },
    outputs: { out: { value: "${{ jobs.inner.outputs.o }}" } },
  };
  const inner = {
    outputs: { o: "${{ steps.act.outputs.made }}" },
    ...steps(uses("$/act", { name: "${{ inputs.suite }}" }, { id: "act" }), { run: "./slow", if: "inputs.slow" }),
  };
  const { jobs, states } = await draftOf({
    ...ci({
      call: { uses: "./.github/workflows/called.yml", with: { suite: "unit" } },
      last: { needs: "call", "timeout-minutes": 9, ...steps("./last ${{ needs.call.outputs.out }}") },
      waits: { needs: "call", ...steps("./waits") },
    }),
    ".github/workflows/called.yml": workflow({ inner }, { on: { workflow_call: call } }),
    "act/action.yml": json({
      inputs: { name: {}, level: { default: 2 } },
      outputs: { made: { value: "${{ steps.t.outputs.file }}" } },
      runs: {
        using: "composite",
        ...steps({ id: "t", run: "./t ${{ inputs.name }} ${{ inputs.level }}", shell: "sh" }),
      },
    }),
  });
  expect(jobs).toMatchObject([
    { name: "inner", tasks: [{ id: "t", argv: ["sh", "-e", "-c", "./t unit 2"] }] },
    { needs: [{ name: "inner" }], tasks: [{ script: "./last ${{ outputs.t.file }}", timeoutMinutes: 9 }] },
    { needs: [] },
  ]);
  expect(states).toEqual({ "call / inner": "covered", last: "covered", waits: "covered" });
});

test("the runner's folders and the base commit become placeholders", async () => {
  const { tasks } = await draftOf(
    ci({
      job: steps(
        {
          run: 'cp ${{ runner.temp }}/a "${{ github.workspace }}/b"',
          "working-directory": "${{ runner.workspace }}/out",
        },
        "git fetch origin main\ngit diff origin/${{ github.base_ref }} ${{ github.event.pull_request.base.sha }}",
      ),
    }),
  );
  expect(tasks).toMatchObject([
    { script: 'cp "${{ temp }}"/a "${{ worktree }}/b"', cwd: "${{ worktree }}/../out" },
    { script: "git diff ${{ base }} ${{ base }}" },
  ]);
});

test("setup actions become tools, and only caches that check themselves are kept", async () => {
  const cache = "node_modules\ndist\n~/.npm\n./.mypy_cache\nweb/.next/cache\nvendor/bundle";
  const { jobs, commands } = await draftOf({
    ...ci({
      job: steps(
        "corepack enable",
        uses("actions/setup-node@v4", { "node-version": "22.x" }),
        uses("actions/setup-go@v5", { "go-version-file": "go.mod" }),
        uses("actions/setup-python@v5", { "python-version": "3.10" }),
        uses("ruby/setup-ruby@v1", { "bundler-cache": true }),
        uses("dtolnay/rust-toolchain@1.80.0"),
        uses("go-task/setup-task@v1"),
        uses("Swatinem/rust-cache@v2"),
        uses("actions/cache@v4", { path: cache, key: "${{ hashFiles('a') }}" }, { id: "cache" }),
        { run: "pnpm install", if: "steps.cache.outputs.cache-hit != 'true'" },
      ),
    }),
    "package.json": json({ packageManager: "pnpm@9.0.0" }),
    "go.mod": "",
    "Cargo.toml": "",
    ".ruby-version": "3.3.0",
  });
  expect(jobs[0].tools).toEqual({
    pnpm: "package.json",
    node: "22",
    go: "go.mod",
    python: "3.10",
    ruby: ".ruby-version",
    rust: "1.80.0",
    task: "*",
  });
  expect(jobs[0].keep).toEqual(["/target/", "/.mypy_cache/", "/web/.next/cache/"]);
  expect(commands).toEqual(["bundle install", "pnpm install"]);
});

test.each([
  [
    "golangci/golangci-lint-action",
    { args: "--timeout 5m", "only-new-issues": true },
    "golangci-lint run --new-from-rev=${{ base }} --timeout 5m",
  ],
  ["pre-commit/action", {}, "pre-commit run --show-diff-on-failure --all-files"],
  ["astral-sh/ruff-action", { args: "format --check", src: "lib" }, "ruff format --check lib"],
  ["biomejs/setup-biome", { version: "2.0.0" }, "npm install --global @biomejs/biome@2.0.0"],
  [
    "ludeeus/action-shellcheck",
    { severity: "error" },
    "git ls-files -z -- ./'*.sh' ./'*.bash' | xargs -0 -r shellcheck --severity error",
  ],
  ["raven-actions/actionlint", {}, "actionlint"],
  ["crate-ci/typos", { config: "my typos.toml" }, "typos --config 'my typos.toml'"],
  ["zizmorcore/zizmor-action", { "advanced-security": false }, "zizmor ."],
  ["golang/govulncheck-action", {}, "go run golang.org/x/vuln/cmd/govulncheck@latest ./..."],
])("%s is its command", async (action, given, command) => {
  const { commands, states } = await draftOf(ci({ job: steps(uses(`${action}@v1`, given)) }));
  expect([commands, states.job]).toEqual([[command], "covered"]);
});

test("a job that gets a build through a cache builds it again", async () => {
  const cache = uses("actions/cache@v4", { path: "out", key: "${{ github.sha }}" });
  const { jobs } = await draftOf(
    ci({
      build: steps(cache, "npm ci", "npm run lint", "npm run build"),
      test: { needs: "build", ...steps(cache, "npm test") },
    }),
  );
  expect(jobs[1].tasks.map(({ script }) => script)).toEqual(["npm ci", "npm run build", "npm test"]);
});

const POSTGRES = {
  image: "postgres:16",
  env: { POSTGRES_PASSWORD: "p" },
  ports: ["5432:5432"],
  options: '--health-cmd "pg_isready -U me" --privileged',
};
const withDatabase = (env, more = {}) => ({ services: { db: POSTGRES }, env, ...steps("npm ci", "npm test"), ...more });

test("a service gets a free port where the steps are seen to be told it", async () => {
  const { jobs } = await draftOf(
    ci({
      url: withDatabase({ URL: "postgres://u:p@localhost:5432/app" }),
      asked: withDatabase(
        { PORT: "${{ job.services.db.ports[5432] }}" },
        { services: { db: { ...POSTGRES, ports: [5432] } } },
      ),
      inside: withDatabase({ URL: "postgres://db:db@db:5432/db" }, { container: "node:22" }),
    }),
    on({ programs: ["podman"] }),
  );
  const name = "${{ name }}";
  expect(jobs[0].services.db).toEqual({
    run: [
      "podman",
      "run",
      "--rm",
      "--name",
      name,
      "-p",
      "127.0.0.1:${{ port }}:5432",
      "-e",
      "POSTGRES_PASSWORD=p",
      "docker.io/library/postgres:16",
    ],
    ready: ["podman", "exec", "-e", "PGHOST=127.0.0.1", name, "sh", "-c", "pg_isready -U me"],
    stop: ["podman", "rm", "-f", "-v", name],
  });
  expect(jobs.map(({ tasks }) => tasks[1].env)).toEqual([
    { URL: "postgres://u:p@localhost:${{ ports.db }}/app", PGPORT: "${{ ports.db }}" },
    { PORT: "${{ ports.db }}" },
    { URL: "postgres://db:db@127.0.0.1:${{ ports.db }}/db", PGPORT: "${{ ports.db }}" },
  ]);
});

test("otherwise it keeps its port; with no engine its steps are left out", async () => {
  const files = {
    ...ci({ hidden: withDatabase({ URL: "localhost:5432" }), second: withDatabase({}) }),
    "package.json": json({ scripts: { test: "jest --db=localhost:5432" } }),
  };
  const { jobs, rows } = await draftOf(files, on({ programs: ["docker"] }));
  const services = { db: { port: 5432 } };
  expect(jobs).toMatchObject([{ services, tasks: [{}, { env: { URL: "localhost:5432" } }] }, { services }]);
  expect(rows.second).toMatchObject({ state: "covered", losesTests: false });

  const without = await draftOf(files);
  expect(without.jobs).toEqual([]);
  expect(without.rows.hidden).toMatchObject({
    losesTests: true,
    reasons: [expect.stringContaining("Docker or Podman")],
  });
});

test("each job has a row that says what became of it", async () => {
  const { coverage, jobs } = await draftOf(
    ci({
      changes: {
        outputs: { src: "${{ steps.f.outputs.src }}" },
        ...steps(uses("dorny/paths-filter@v3", {}, { id: "f" })),
      },
      unit: {
        needs: "changes",
        if: "needs.changes.outputs.src == 'true' && github.repository_owner == 'us'",
        ...steps(
          "for n in ${{ github.event.pull_request.number }}; do echo $n; done",
          "./t",
          uses("actions/upload-artifact@v4", { path: "log" }),
          uses("codecov/codecov-action@v5", { token: "${{ secrets.T }}" }),
        ),
      },
      shared: { uses: "other/flows/.github/workflows/test.yml@v1" },
      windows: { "runs-on": "windows-latest", ...steps("npm test") },
      label: steps(uses("actions/labeler@v5")),
      scan: steps(uses("github/codeql-action/init@v3"), "make"),
      done: { needs: ["unit", "windows"], if: "always()", ...steps("test ${{ needs.unit.result }} = success") },
    }),
  );
  expect(jobs).toMatchObject([{ name: "unit", needs: [], tasks: [{ script: "./t" }] }]);
  expect(
    coverage.map((row) => [row.job, row.state, row.onLinuxPulls, row.losesTests, row.checksNothing ?? false]),
  ).toEqual([
    ["changes", "not", true, false, true],
    ["unit", "covered", true, false, false],
    ["shared", "not", true, true, false],
    ["windows", "not", false, false, false],
    ["label", "not", true, false, true],
    ["scan", "not", true, false, false],
    ["done", "covered", true, false, true],
  ]);
});

test("pushes count where they show on a pull request, or where nothing else runs", async () => {
  const pushes = (run, push = {}) => ({ ".gitea/workflows/push.yml": workflow({ job: steps(run) }, { on: { push } }) });
  const [pulls, labels] = [ci({ job: steps("./t") }), ci({ job: steps(uses("actions/labeler@v5")) })];
  const commandsOf = async (...files) => (await draftOf(Object.assign({}, ...files))).commands;
  expect(await commandsOf(pulls, pushes("./pushed"))).toEqual(["./t"]);
  expect(await commandsOf(pulls, pushes("npm test"))).toEqual(["./t", "npm test"]);
  expect(await commandsOf(pulls, pushes("npm test", { branches: ["main"] }))).toEqual(["./t"]);
  expect(await commandsOf(labels, pushes("./pushed", { branches: ["main"] }))).toEqual(["./pushed"]);

  const once = {
    if: "github.event_name == 'push' || github.event.pull_request.head.repo.full_name != github.repository",
  };
  const both = ci({ job: { ...once, ...steps("./t") } }, { on: ["push", "pull_request"] });
  expect((await draftOf(both, { repository: "us/app" })).commands).toEqual(["./t"]);
});

test("a filter on the source is no condition, and what a workflow ignores is passed on", async () => {
  const filtered = (filter) => ({ "src/a.go": "", ...ci({ job: steps("./t") }, { on: { pull_request: filter } }) });
  expect((await draftOf(filtered({ paths: ["**.go", "!docs/**"] }))).jobs).toMatchObject([
    { ignore: ["docs/**"], tasks: [{ script: "./t" }] },
  ]);
  expect((await draftOf(filtered({ "paths-ignore": ["**.md"] }))).jobs[0].ignore).toEqual(["**/*.md"]);
  expect((await draftOf(filtered({ paths: ["debian/**"] }))).rows.job).toMatchObject({
    state: "covered",
    onLinuxPulls: false,
  });
});

test("a checkout's path may come from the job's variables", async () => {
  const path = "${{ env.ROOT }}/src/${{ github.repository }}";
  const job = {
    env: { ROOT: "${{ github.workspace }}" },
    ...steps(uses("actions/checkout@v4", { path }), { run: "./t", "working-directory": path }),
  };
  const { tasks, states } = await draftOf(ci({ job }), { repository: "us/app" });
  expect([tasks.at(-1).cwd, tasks.at(-1).env, states.job]).toEqual([".", { ROOT: "${{ worktree }}/.." }, "covered"]);
});
