import { readOverview } from "../ops/overview.ts";
import type { Next } from "../status/branch/next.ts";
import type { Standing } from "../status/branch/standing.ts";
import { plural, shortSha } from "../system/text.ts";
import { contextFor } from "./context.ts";
import { printJson } from "./json.ts";
import { Output, type Style } from "./render/output.ts";
import { STATE_STYLES } from "./render/pull.ts";
import { labelled } from "./render/table.ts";

type Row = [label: string, text: string, style?: Style];

const COLUMN = 8;
const CHECK_STYLES = { success: "green", failure: "red", error: "red", unfinished: "yellow" } as const;
const SYNC: Record<Standing["sync"], string> = {
  unpushed: "not pushed",
  pushed: "pushed",
  ahead: "ahead of the forge",
  behind: "behind the forge",
  diverged: "diverged from the forge",
};

function rowsOf({ branch, sha, sync, config, check, review, pull, items }: Standing): Row[] {
  const name = branch ?? "detached";
  const pushed = branch ? `, ${SYNC[sync]}` : "";
  return [
    ["Branch", sha ? `${name} at ${shortSha(sha)}${pushed}` : `${name}, with no commit yet`],
    config ? ["Config", config.committed ? config.file : `${config.file}, not committed`] : ["Config", "none", "dim"],
    check
      ? ["Check", `${check.description} (${check.posted ? "posted" : "not posted"})`, CHECK_STYLES[check.state]]
      : ["Check", "not run", "dim"],
    review
      ? ["Review", review.description, review.verdict === "approve" ? "green" : "red"]
      : ["Review", "not run", "dim"],
    pull
      ? ["PR", `#${pull.number}: ${pull.reason ?? "open"}\n${pull.url}`, pull.state && STATE_STYLES[pull.state]]
      : ["PR", "none that drover has seen", "dim"],
    ...items.map(({ id, title }): Row => ["Inbox", `${id} ${title}`, "yellow"]),
  ];
}

function print(rows: Row[], { command, why }: Next): void {
  const output = Output.for({});
  const line = ([label, text, style]: Row): void =>
    output.line(labelled(output, label.padEnd(COLUMN), output.paint(style, text)));
  rows.forEach(line);
  // Left to the terminal to wrap, so that it can be copied whole.
  output.line(`\n${"Next".padEnd(COLUMN)}${output.paint("cyan", command)}`);
  line(["", why, "dim"]);
  output.line(output.paint("dim", '\n"drover --help" lists the commands.'));
}

/** Bare `drover`. */
export async function overview(json: boolean): Promise<void> {
  const { standing, waiting, next } = await readOverview(contextFor("", {}));
  if (json) return printJson({ inRepository: Boolean(standing), ...standing, waiting, next });
  const rows: Row[] = standing ? rowsOf(standing) : [["Branch", "none: this is not a git repository", "dim"]];
  const elsewhere = waiting - (standing?.items.length ?? 0);
  if (elsewhere > 0) rows.push(["Inbox", `${plural(elsewhere, "item")} elsewhere`, "yellow"]);
  print(rows, next);
}
