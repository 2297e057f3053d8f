import { expect, test } from "bun:test";
import { classify } from "./classify.ts";

const RESULT = "$" + "{{ needs.unit.result }}";
const LOG = "⭐ Run Main Verdict\n  ❌  Failure - Main Verdict\nexitcode '1': failure\n🏁  Job failed\n";
const VERDICT = { run: `test "${RESULT}" = success` };

function kindOf(job) {
  const failure = { started: true, notes: [], log: LOG, definition: { needs: ["unit"], if: "always()", ...job } };
  return classify({ failure, description: "", excerpt: LOG, changedPaths: ["src/cart.ts"] });
}

test.each([
  ["in its script", { steps: [{ run: "echo results\n" }, VERDICT] }],
  ["in a step's variable", { steps: [{ run: 'test "$R" = success', env: { R: RESULT } }] }],
  ["in its own variable", { env: { R: RESULT }, steps: [{ run: 'test "$R" = success' }] }],
  ["in a condition", { needs: "unit", if: "!cancelled()", steps: [{ if: "failure()", run: "echo no\nexit 1\n" }] }],
  ["through an action", { steps: [{ uses: "acme/all-green@v1", with: { jobs: "toJSON(needs)" } }] }],
])("on Gitea, a job that only looks at results %s sums up others", (_name, job) => expect(kindOf(job)).toBe("summary"));

test.each([
  ["checks out", { steps: [{ uses: "actions/checkout@v4" }, VERDICT] }],
  ["runs something", { steps: [VERDICT, { if: RESULT, run: "./verify" }] }],
  ["needs no other", { needs: undefined, steps: [{ run: "exit 1" }] }],
  ["runs only after a pass", { if: undefined, steps: [VERDICT] }],
])("on Gitea, a job that %s has a failure of its own", (_name, job) => expect(kindOf(job)).toBe("real"));
