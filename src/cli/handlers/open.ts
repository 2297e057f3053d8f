import type { OpenInput } from "../../ops/open.ts";
import { openPull } from "../../ops/open.ts";
import { ExitCode } from "../../system/errors.ts";
import { shortSha } from "../../system/text.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { showingChecks } from "../render/check-summary.ts";

export interface OpenFlags extends OpenInput {
  json?: boolean;
}

export async function openCommand(flags: OpenFlags): Promise<ExitCode> {
  const context = showingChecks(contextFor("open", flags));
  const result = await openPull(context, flags);
  if (result.outcome === "would-open") {
    const { sha, remote, branch, base, title, known } = result;
    const isChanged = base !== known?.base.branch || title !== known.title || flags.body !== undefined;
    const moved = base === known?.base.branch ? "" : `, with ${base} as its new base`;
    const then = known
      ? `${isChanged ? "update" : "keep"} ${known.url}${moved}`
      : `open the draft "${title}" into ${base}`;
    context.output.say(`Would validate ${shortSha(sha)}, push it to ${remote}/${branch} and ${then}.`);
    if (flags.json) printJson({ dryRun: true, sha, remote, branch, base, title, pr: known?.number ?? null });
    return ExitCode.ok;
  }
  const { pr, url, sha, created, movedTo, wasRefused } = result;
  context.output.say(`${created ? "Opened" : "Updated"} ${url}${movedTo ? `, which now goes into ${movedTo}` : ""}`);
  if (created && !wasRefused) context.output.say('"drover review" reviews it, and "drover merge" merges it.', "dim");
  if (flags.json) printJson({ pr, url, sha, created });
  return wasRefused ? ExitCode.couldNotRun : ExitCode.ok;
}
