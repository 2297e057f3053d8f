import { expect, test } from "bun:test";
import fc from "fast-check";
import { World } from "./support/world.ts";

const FOLDERS = ["a", "b", "c"];

// Each check's result and output are functions of its inputs and of what the checks it waits for left behind.
const checkShape = fc.record({
  folder: fc.constantFrom(...FOLDERS),
  glob: fc.constantFrom("/**", "/*.txt", "", null),
  needs: fc.option(fc.subarray([0, 1, 2]), { nil: undefined, freq: 3 }),
  declaresOutputs: fc.boolean(),
  after: fc.constantFrom("", "", "litter", "spoil"),
  skips: fc.constantFrom(false, false, false, true),
});

const edit = fc.record({
  folder: fc.constantFrom(...FOLDERS, "docs"),
  file: fc.constantFrom("1.txt", "2.txt"),
  content: fc.constantFrom("x", "y", "skip", "poison"),
});

function checkSource(shape, index) {
  const needs = shape.needs?.filter((need) => need < index);
  const read = (needs ?? [...Array(index).keys()]).map((need) => `out${need}`);
  const script = [
    `mkdir out${index}`,
    `cat ${shape.folder}/*.txt > out${index}/value`,
    ...read.map((folder) => `(cat ${folder}/* || echo absent) >> out${index}/value`),
    `echo "c${index} $(cksum < out${index}/value)" >> $TRACE`,
    `[ $(grep -c poison out${index}/value) -lt 2 ] || exit 1`,
  ].join("; ");
  const check = {
    name: `c${index}`,
    run: ["sh", "-c", script],
    needs: needs?.map((need) => `c${need}`),
    inputs: shape.glob === null ? undefined : [shape.folder + shape.glob],
    outputs: shape.declaresOutputs ? [`out${index}`] : undefined,
  };
  const skip = shape.skips ? `, skip: async (ctx) => (await ctx.capture(["grep", "-r", "skip", "docs"])).stdout` : "";
  return `{ ...${JSON.stringify(check)}${skip} }`;
}

/** A teardown that damages outputs after every check has read them. */
function vandal(shapes) {
  const harm = { "": "true", litter: "echo litter > OUT/extra", spoil: "echo spoilt >> OUT/value" };
  const script = shapes.map(({ after }, index) => harm[after].replace("OUT", `out${index}`)).join("; ");
  return `(ctx) => () => ctx.capture(["sh", "-c", ${JSON.stringify(script)}])`;
}

async function validate(repo, name, flags) {
  const { world } = repo;
  const env = {
    TRACE: world.path(`${name}.trace`),
    XDG_STATE_HOME: world.path(name),
    XDG_CACHE_HOME: world.path(`${name}-cache`),
  };
  await Bun.write(env.TRACE, "");
  const { json } = await repo.drover(["check", "--json", "--keep-going", ...flags], { env });
  const outcomes = json.checks.map(({ outcome }) => outcome);
  return { state: json.state, outcomes, seen: (await Bun.file(env.TRACE).text()).split("\n") };
}

test("reuse and a full run always agree", async () => {
  const counts = { reused: 0, failed: 0, skipped: 0 };
  const history = fc.array(edit, { minLength: 4, maxLength: 5 });
  const property = fc.asyncProperty(
    fc.array(checkShape, { minLength: 3, maxLength: 4 }),
    history,
    async (shapes, edits) => {
      using world = new World();
      const setup = shapes.some(({ after }) => after) ? vandal(shapes) : "";
      const repo = await world.repo("app", {
        "drover.config.ts": `export default { setup: [${setup}], checks: [${shapes.map(checkSource)}] };`,
        ...Object.fromEntries([...FOLDERS, "docs"].map((folder) => [`${folder}/1.txt`, "x\n"])),
      });
      for (const { folder, file, content } of edits) {
        await repo.commit({ [`${folder}/${file}`]: `${content}\n` });
        const [reusing, full] = await Promise.all([validate(repo, "reusing", []), validate(repo, "full", ["--clean"])]);
        expect(reusing.state).toBe(full.state);
        expect(reusing.outcomes.map((outcome) => (outcome === "reused" ? "passed" : outcome))).toEqual(full.outcomes);
        // What did run saw exactly what it would have in a full run.
        expect(full.seen).toEqual(expect.arrayContaining(reusing.seen));
        for (const outcome of reusing.outcomes) if (outcome in counts) counts[outcome]++;
      }
    },
  );
  await fc.assert(property, { seed: 7, numRuns: Number(process.env.DROVER_TEST_RUNS ?? 10), endOnFailure: true });
  expect(Math.min(...Object.values(counts))).toBeGreaterThan(0);
}, 900_000);
