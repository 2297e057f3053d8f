import { dismissalsIn, saveDismissal } from "../store/dismissals.ts";
import type { Scope } from "../store/scope.ts";
import { DroverError } from "../system/errors.ts";
import { alikeTitles, blocks, type Finding } from "./findings.ts";
import { storedReports } from "./report.ts";

/** Tells why the user dismissed a finding, if they did. A dismissal holds for as long as that line of code stays. */
export function dismissalReasons(scope: Scope): (finding: Finding) => string | undefined {
  const dismissals = dismissalsIn<Finding>(scope);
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

export function dismiss(scope: Scope, id: string, reason: string): Finding {
  const reports = storedReports(scope, null);
  const finding = reports.flatMap((report) => [...report.findings, ...report.dropped]).find((known) => known.id === id);
  if (!finding)
    throw new DroverError(`No recent review of this repository has a finding "${id}". "drover review" prints the ids.`);
  saveDismissal(scope, finding, reason);
  return finding;
}
