import { expect, test } from "bun:test";
import { resolveNeeds } from "../src/check/config/graph.ts";
import { inStartingOrder } from "../src/check/order.ts";
import { sh, tomlOf, tracing } from "./support/checks.ts";
import { World } from "./support/world.ts";

const free = (more = {}) => ({ needs: [], ...more });

test.each([
  ["nothing is known", { a: free(), b: free(), c: { needs: ["b"] } }, "abc"],
  ["the longest goes first", { a: free({ ms: 1000 }), b: free({ ms: 3000 }), c: free({ ms: 2000 }) }, "bca"],
  ["noise changes nothing", { a: free({ ms: 10 }), b: free({ ms: 60 }) }, "ab"],
  ["a chain adds up", { a: free({ ms: 3000 }), b: free({ ms: 2000 }), c: { needs: ["b"], ms: 2000 } }, "bac"],
  [
    "so does one of after",
    { a: free({ ms: 3000 }), b: free({ ms: 2000 }), c: free({ after: ["b"], ms: 2000 }) },
    "bac",
  ],
  ["a failure brings what it needs", { a: free({ ms: 9000 }), b: free(), c: { needs: ["b"], failed: true } }, "bca"],
  ["without needs, the config's order holds", { a: {}, b: { ms: 1000 }, c: { failed: true } }, "abc"],
  [
    "nothing overtakes outputs",
    { a: free({ ms: 900 }), b: free({ outputs: "auto" }), c: free({ failed: true }) },
    "abc",
  ],
  ["nor do outputs overtake", { a: free(), b: free({ outputs: ["dist"], ms: 900 }) }, "ab"],
  ["another job's may", { a: free({ outputs: "auto" }), b: free({ job: "other", failed: true }) }, "ba"],
  ["a job that rewrites", { a: free({ job: "rewrites" }), b: free({ job: "rewrites", failed: true }) }, "ab"],
  ["a reused check costs nothing", { a: free({ ms: 100 }), b: free({ ms: 200 }), c: free({ reused: true }) }, "cba"],
])("%s", (_, written, expected) => {
  const nodes = Object.entries(written).map(([name, check]) => ({ name, job: "", services: [], ...check }));
  const edges = resolveNeeds(nodes, "");
  const checks = nodes.map((node, index) => ({ ...node, ...edges[index], index }));
  const last = new Map(nodes.map(({ name, ms = 0, failed = false }) => [name, { failed, durationMs: ms }]));
  const plan = { checks, jobs: [{ name: "rewrites", rewrites: true }], services: {} };
  const ordered = inStartingOrder(
    plan,
    last,
    checks.filter(({ reused }) => !reused),
  );
  expect(ordered.map(({ name }) => name).join("")).toBe(expected);
});

test("a run starts with what failed last time until that passes, and then with the longest", async () => {
  using world = new World();
  const trace = tracing(world);
  const check = (name, script) => ({ name, needs: [], run: sh(`echo ${name} >>"$TRACE"; ${script}`) });
  const checks = [check("quick", ""), check("slow", 'sleep "$SLOW"'), check("fragile", "test ! -e broken")];
  const repo = await world.repo("app", { ...tomlOf(checks), broken: "" });
  const order = async (SLOW, ...flags) => {
    const { json } = await repo.drover(["check", "--jobs=1", "--json", ...flags], { env: { SLOW } });
    expect(json.checks.map(({ name }) => name)).toEqual(["quick", "slow", "fragile"]);
    return trace.take();
  };
  expect(await order("0.7")).toEqual(["quick", "slow", "fragile"]);
  expect(await order("0")).toEqual(["fragile"]);
  repo.write({ broken: null });
  expect(await order("0.7", "--dirty")).toEqual(["fragile", "slow", "quick"]);
  expect((await order("0", "--dirty"))[0]).toBe("slow");
});
