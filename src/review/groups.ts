// Each defect once: which reports belong together, and what follows from a group of them.
import type { Finding, MergedFinding } from "./findings.ts";
import { blocks, JUDGES, SEVERITIES, sameDefect } from "./findings.ts";

/** The reports of one defect, the gravest first. */
export type Group = [Finding, ...Finding[]];

const gravity = ({ severity }: Pick<Finding, "severity">): number => SEVERITIES.indexOf(severity);

/** By place and title. A judge says each thing once, so two of its findings are two defects, however alike. */
function alikeGroup(finding: Finding, groups: Group[]): Group | undefined {
  const bySameJudge = ({ judges }: Finding): boolean => judges.some((name) => finding.judges.includes(name));
  const alike = groups.filter((group) => sameDefect(group[0], finding) && !group.some(bySameJudge));
  return (
    groups.find((group) => group.some(({ id }) => id === finding.id)) ??
    alike.find(([{ line }]) => line === finding.line) ??
    alike[0]
  );
}

/** As the editor grouped them. Those that it has not grouped go by their place and title. */
export function groupDuplicates(findings: Finding[]): Group[] {
  const groups: Group[] = [];
  const byCause = new Map<string, Group>();
  const byPath = new Map<string, Group[]>();
  const inOrder = findings.toSorted(
    (a, b) => gravity(a) - gravity(b) || a.path.localeCompare(b.path) || a.line - b.line,
  );
  for (const finding of inOrder) {
    const { cause, path } = finding;
    const inFile = byPath.get(path) ?? [];
    const known = cause ? byCause.get(cause) : alikeGroup(finding, inFile);
    if (known) {
      known.push(finding);
      continue;
    }
    const group: Group = [finding];
    groups.push(group);
    if (cause) byCause.set(cause, group);
    else byPath.set(path, [...inFile, group]);
  }
  return groups;
}

/** The highest, unless one of them has none. */
function scoreOf(group: Finding[]): number | undefined {
  const scores = group.flatMap(({ score }) => score ?? []);
  return scores.length === group.length ? Math.max(...scores) : undefined;
}

/** A score can only stop a major finding from blocking, and not if it is about security or has blocked before. */
function whyFirm(group: Group): MergedFinding["blocksDespiteScore"] {
  const [{ severity }] = group;
  if (severity !== "major") return severity === "critical" ? severity : undefined;
  if (group.some(({ judges }) => judges.includes("security"))) return "security";
  return group.some(({ hasBlocked }) => hasBlocked) ? "earlier" : undefined;
}

function scoresLow(group: Group, cutoff: number): boolean {
  const score = scoreOf(group);
  return score !== undefined && (blocks(group[0]) ? score < cutoff : score <= cutoff);
}

/** One finding with the worst severity, the clearest wording and all the judges. */
export function merged(group: Group, cutoff: number): MergedFinding {
  const clearest = group.find(({ id, cause }) => id === cause) ?? group[0];
  const others = [...Map.groupBy(group, ({ id }) => id)].flatMap(([id, [one]]) =>
    one && id !== clearest.id ? [one] : [],
  );
  const isLow = scoresLow(group, cutoff);
  return {
    ...clearest,
    severity: group[0].severity,
    judges: JUDGES.filter((name) => group.some(({ judges }) => judges.includes(name))),
    // The mending of a lesser remark may not be that of the defect.
    suggestion: clearest.severity === group[0].severity ? clearest.suggestion : undefined,
    score: scoreOf(group),
    folded: (isLow && !whyFirm(group)) || undefined,
    blocksDespiteScore: isLow ? whyFirm(group) : undefined,
    duplicates: others.length > 0 ? others : undefined,
  };
}

/** What is critical, then what blocks, then by score. One with no score keeps its place by severity. */
export function bestFirst(a: MergedFinding, b: MergedFinding): number {
  const rank = (one: MergedFinding): number => (one.severity === "critical" ? 0 : blocks(one) ? 1 : one.folded ? 3 : 2);
  return rank(a) - rank(b) || (b.score ?? 100) - (a.score ?? 100) || gravity(a) - gravity(b);
}
