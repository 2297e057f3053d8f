// Knows a failure that no commit can mend: CI's token, account or machine is not set up for the job.

import { anyPattern, isExpectation, isHarmlessLine, isQuotedCode, namesFailingTest, statesError } from "./lines.ts";
import type { Log } from "./steps.ts";

/** A refusal that a step outlived is not why it failed. */
const LAST_LINES = 30;

/** In the words of a forge, a registry or a cloud. A bare 401 or 403 may come from the code under test. */
const tellsOfRefusal: (line: string) => boolean = anyPattern(
  /Resource not accessible by (?:integration|personal access token)|\bBad credentials\b.*\b401\b|HttpError.*Bad credentials/,
  /remote: (?:Permission to \S+ denied|Write access to repository not granted|Invalid username or)/,
  /fatal: (?:unable to access .* error: 40[13]|Authentication failed for)|refusing to allow .* to create or update workflow/,
  /denied: (?:permission_denied|installation not allowed)|unauthorized: (?:incorrect username|authentication required)/,
  /^npm (?:error|ERR!) code (?:E401|ENEEDAUTH|EOTP)$/,
  /^Error: (?:Input required and not supplied: \S*(?:token|key|password|secret)|Username and password required)/i,
  /^Error: (?:Credentials could not be loaded|Could not assume role with OIDC)|Unable to get ACTIONS_ID_TOKEN_REQUEST_URL/,
);

/** What an app's status says when it waits for a person. */
const asksForPerson: (line: string) => boolean = anyPattern(
  /^\W*authori[sz]ation (?:is )?required\b|\b(?:must|needs to) (?:first )?(?:be )?authori[sz]ed? (?:it|this|the deploy|by)/i,
  /\bmust have access to the project\b|\b(?:CLA|Contributor License Agreement)\b.* not (?:yet |been )*signed/i,
);

// Only what a machine provides. A project's own tools go missing when a commit drops a dependency.
const MISSING_TOOLCHAIN =
  /(?:^|: )(?:node|npm|pnpm|yarn|bun|python3?|pip3?|uv|cargo|go|java|mvn|ruby|dotnet|docker|git|make): (?:command )?not found$/;
const OTHER_OWNER = /^fatal: detected dubious ownership in repository/;

const CI_FILE = /^\.(?:github|gitea|forgejo)\/(?:workflows|actions)\//;
const SAYS_WHAT_RUNS =
  /(?:^|\/)(?:(?:gnu)?makefile|justfile|taskfile[^/]*|[^/]*dockerfile[^/]*|package\.json|\.npmrc|\.gitmodules|\.tool-versions|\.?mise\.toml|[^/]+\.(?:sh|bash|mk))$/i;

/** A compiler's or a linter's finding. */
const pointsAtCode: (line: string) => boolean = anyPattern(
  /^(?:Error: |\[ERROR\] |e: )?\s*\S+\.\w+(?::\d+(?::\d+)?[: ]|\(\d+,\d+\):|:\[\d+,\d+\])/,
  /^\s*\d+:\d+ +error |^error\[\w+\]:|^\s*(?:Assertion|Syntax|Type|Reference|Name)Error\b/,
);

/** Only if nothing else in the failed steps could be the commit's fault. */
export function isSetupFault({ lines, failed }: Log, notes: string[], changedPaths: string[]): boolean {
  if (lines.length === 0) return notes.some(asksForPerson) && !notes.some(pointsAtCode);
  if (changedPaths.some((path) => CI_FILE.test(path) || SAYS_WHAT_RUNS.test(path))) return false;
  return failed.every(({ first, last }) => {
    const said = lines.slice(first, last + 1).filter((line) => !isHarmlessLine(line) && !line.startsWith("Run "));
    if (said.some((line) => namesFailingTest(line) || pointsAtCode(line))) return false;
    if (OTHER_OWNER.test(said.find(statesError) ?? "")) return true;
    return said
      .slice(-LAST_LINES)
      .some(
        (line) => (tellsOfRefusal(line) || MISSING_TOOLCHAIN.test(line)) && !isQuotedCode(line) && !isExpectation(line),
      );
  });
}
