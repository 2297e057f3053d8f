import type { HeadStanding } from "../../service/presence.ts";
import { plural, shortSha } from "../../system/text.ts";
import type { Output } from "./output.ts";

/** What `[service] validate` has yet to give a verdict. No line is cut, as one may hold a comment to copy. */
export function printHeads(output: Output, heads: HeadStanding[]): void {
  const open = heads.filter(({ state }) => state !== "done");
  output.line(`Validated  ${heads.length - open.length} of ${plural(heads.length, "open commit")}`);
  for (const { name, sha, state, detail } of open) {
    const style = state === "failed" || state === "stuck" ? "yellow" : undefined;
    output.line(output.paint(style, `           ${name}: ${shortSha(sha)}: ${detail}`));
  }
}
