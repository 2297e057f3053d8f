import { dismissalsIn, saveDismissal } from "../store/dismissals.ts";
import type { RepoInStore } from "../store/repo.ts";
import { DroverError } from "../system/errors.ts";
import { alikeTitles, blocks, type Finding } from "./findings.ts";
import { storedReports } from "./report.ts";
import { saveAcceptance } from "./unread.ts";

/** Tells why the user dismissed a finding, if they did. A dismissal holds for as long as that line of code stays. */
export function dismissalReasons(repo: RepoInStore): (finding: Finding) => string | undefined {
  const dismissals = dismissalsIn<Finding>(repo);
  return (finding) =>
    dismissals.find(
      ({ finding: old }) =>
        old.path === finding.path &&
        // Waving a nit away says nothing about a blocker.
        (blocks(old) || !blocks(finding)) &&
        Bun.deepEquals(old.anchor, finding.anchor) &&
        (old.id === finding.id || alikeTitles(old, finding)),
    )?.reason;
}

export function dismiss(repo: RepoInStore, id: string, reason: string): Finding {
  const reports = storedReports(repo, null);
  const finding = reports.flatMap((report) => [...report.findings, ...report.dropped]).find((known) => known.id === id);
  if (!finding)
    throw new DroverError(`No recent review of this repository has a finding "${id}". "drover review" prints the ids.`);
  saveDismissal(repo, finding, reason);
  return finding;
}

/** Lets the text that the last review of a commit named go unread, for as long as those files' changes stay the same. */
export function acceptUnread(repo: RepoInStore, commit: string, reason: string): { sha: string; paths: string[] } {
  if (!/^[\da-f]{7,}$/.test(commit))
    throw new DroverError(`"${commit}" is not a commit's id. Give the one that "drover review" printed.`);
  const report = storedReports(repo, null).find(({ sha }) => sha.startsWith(commit));
  const paths: string[] = [];
  for (const { path, textId } of report?.unread ?? []) {
    if (!textId) continue;
    saveAcceptance(repo, textId, reason);
    paths.push(path);
  }
  if (report && paths.length > 0) return { sha: report.sha, paths };
  throw new DroverError(`No recent review of ${commit} left text unread. Run "drover review" first.`);
}
