import { expect, test } from "bun:test";
import { describeOmissions } from "../src/setup/init/draft.ts";
import { CI, json, proposalFor, scripts, steps, workflow } from "./support/init.ts";

const PACKAGE = scripts({ test: "mocha", lint: "eslint ." });

test("only the files that gave a check are named as the source", async () => {
  const other = (job) => json({ on: "pull_request", jobs: { job } });
  const { from, text } = await proposalFor({
    ...PACKAGE,
    ...workflow({ test: steps("npm test") }),
    ".github/workflows/codeql.yml": other(steps({ uses: "github/codeql-action/init@v3" })),
    ".github/workflows/twin.yml": other(steps("npm test")),
  });
  expect(from).toEqual([CI]);
  expect(text).toContain("from ci.yml.");
});

test("a step that runs with a difference is not listed as left out, nor the other way round", async () => {
  const undecided = "vars.LINT != ''";
  const { omissions, commands } = await proposalFor({
    ...PACKAGE,
    ...workflow({
      test: steps(
        "npm test",
        { name: "Lint", if: undecided, run: "npm run lint" },
        { name: "Live", if: undecided, run: "npm test -- ${{ secrets.KEY }}" },
      ),
    }),
  });
  expect(commands).toEqual(["npm test", "npm run lint"]);
  expect(describeOmissions(omissions).slice(1)).toEqual([
    { title: "Not carried over:", lines: [expect.stringMatching(/› Live: .*secret/)] },
    { title: "Carried over, with a difference:", lines: [expect.stringContaining("› Lint: it always runs")] },
  ]);
});

test.each([
  [{ include: [22, 20].map((node) => ({ name: `Node.js ${node}.x`, node })) }, '"Node.js 22.x"'],
  [{ node: [20, 22], react: ["18.2.0", "19.22.0"] }, '"22" with "19.22.0"'],
])("the entry of the matrix %j is called %s", async (matrix, name) => {
  const { coverage } = await proposalFor({
    ...PACKAGE,
    ...workflow({ test: { strategy: { matrix }, ...steps("npm test") } }),
  });
  expect(coverage[0].reasons).toEqual([`of its matrix, only ${name} runs`]);
});
