// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are drover's placeholders
import { expect, test } from "bun:test";
import { outcomes, tracing } from "./support/checks.ts";
import { expectGreen, tomlWith } from "./support/machine.ts";
import { World } from "./support/world.ts";

const say = (...words) => ["sh", "-c", 'printf "%s\\n" "$@" >>"$TRACE"', "sh", ...words];

test.concurrent("variables apply in order, and placeholders are replaced once, as text", async () => {
  using world = new World();
  const trace = tracing(world);
  const checks = [
    { job: "a", script: 'echo "ORDER=$ORDER file" >>"$GITHUB_ENV"' },
    {
      job: "a",
      cwd: "my sub",
      variables: { ORDER: "${{ env.ORDER }} own" },
      run: say("${{env.ORDER}}", "${{ env.ODD }}", "[${{ env.UNSET }}]", "${{ matrix.os }}", "${{ sha }}"),
    },
    { job: "a", cwd: "my sub", script: 'test "$PWD" = "${{ worktree }}/my sub" && test -d "${{ temp }}"' },
  ];
  const jobs = { a: { variables: { ORDER: "${{ env.ORDER }} job" } } };
  const config = tomlWith(checks, { scratch: true, jobs, variables: { ORDER: "${{ env.ORDER }} config" } });
  const repo = await world.repo("app", { ...config, "my sub/file": "" });
  const { sha } = await expectGreen(repo, { env: { ORDER: "user", ODD: "$& ${{ sha }} $(id)" } });
  expect(trace.take()).toEqual(["user config job file own", "$& ${{ sha }} $(id)", "[]", "${{ matrix.os }}", sha]);
  expect((await repo.drover(["log"])).stdout).not.toContain("$(id)");
});

test.concurrent("values are handed on to the checks that wait, also from a reused check", async () => {
  using world = new World();
  const trace = tracing(world);
  const script = `printf 'A<<END\\r\\nx=1\\r\\n\\r\\ny\\r\\nEND\\r\\nB=b=<<c\\n' >>"$GITHUB_ENV"
    echo "version=1.2" >>"$GITHUB_OUTPUT"; printf '/one\\n/two\\n' >>"$GITHUB_PATH"`;
  const checks = [
    { name: "Give", job: "a", id: "give", script, inputs: "auto", outputs: "auto" },
    { name: "Same", job: "a", script: 'echo "$A" "$B" "${PATH:0:9}" >>"$TRACE"' },
    { name: "Beside", job: "a", needs: [], script: 'test -z "$A${{ outputs.give.version }}"' },
    { name: "Other", job: "b", needs: ["Same"], script: 'echo "[$A] ${{ outputs.give.version }}" >>"$TRACE"' },
  ];
  const repo = await world.repo("app", tomlWith(checks, { scratch: true, jobs: { a: {}, b: {} } }));
  for (const outcome of ["passed", "reused"]) {
    expect(outcomes({ json: await expectGreen(repo) }).Give).toBe(outcome);
    expect(trace.take()).toEqual(["x=1", "", "y b=<<c /two:/one", "[] 1.2"]);
  }
});

test.concurrent("a check that can't start, or writes a malformed file, says why", async () => {
  using world = new World();
  const checks = [
    { run: ["no-such-program"] },
    { run: ["true"], cwd: "gone" },
    { run: ["./plain"] },
    { run: ["./orphan"] },
    { script: 'echo "A<<END" >>"$GITHUB_OUTPUT"', id: "x" },
    { script: "echo one\nexit 3" },
  ];
  const repo = await world.repo("app", { ...tomlWith(checks), plain: "text", orphan: "#!/no/such/shell\n" });
  const { json } = await repo.drover(["check", "--json", "--keep-going"]);
  expect(json.checks.map(({ reason }) => reason)).toEqual([
    'no-such-program exited with 127: there is no program "no-such-program" on the PATH',
    expect.stringMatching(/there is no folder .*\/gone$/),
    './plain exited with 127: "./plain" is not executable',
    './orphan exited with 127: the interpreter on the first line of "./orphan" is missing',
    "line 1 of $GITHUB_OUTPUT: the value of A has no closing line",
    "its script exited with 3",
  ]);
});

test.concurrent("a function's commands and a setup's get the scratch home and the config's variables", async () => {
  using world = new World();
  const trace = tracing(world);
  const config = `const say = (ctx) => ctx.exec(["sh", "-c", 'echo "$A \${HOME##*/scratch/} $CI" >>"$TRACE"']);
    export default { scratch: true, variables: { A: "a" }, setup: [say], checks: [{ name: "F", run: say }] };`;
  await expectGreen(await world.repo("app", { "drover.config.ts": config }));
  expect(trace.take()).toEqual(["a home true", "a home true"]);
});
