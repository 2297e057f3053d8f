// Edits to drover's ruleset. Each keeps whatever else the user has put in it.

interface RequiredCheck {
  context: string;
}

interface Rule {
  type: string;
  parameters?: { required_status_checks?: RequiredCheck[]; strict_required_status_checks_policy?: boolean };
}

export interface Ruleset {
  id?: number;
  name: string;
  target: string;
  enforcement: string;
  bypass_actors?: { actor_id: number; actor_type: string; bypass_mode: string }[];
  conditions: { ref_name?: { include: string[]; exclude: string[] } } | null;
  rules: Rule[];
}

const ADMIN_ROLE_ID = 5;
const DEFAULT_BRANCH = "~DEFAULT_BRANCH";
const STATUS_RULE = "required_status_checks";

export const NEW_RULESET: Ruleset = {
  name: "drover",
  target: "branch",
  enforcement: "active",
  bypass_actors: [{ actor_id: ADMIN_ROLE_ID, actor_type: "RepositoryRole", bypass_mode: "always" }],
  conditions: null,
  rules: [],
};

function checksOf({ rules }: Ruleset): RequiredCheck[] {
  return rules.find(({ type }) => type === STATUS_RULE)?.parameters?.required_status_checks ?? [];
}

function isFor(check: RequiredCheck, context: string): boolean {
  return check.context.toLowerCase() === context.toLowerCase();
}

function withChecks(ruleset: Ruleset, checks: RequiredCheck[]): Ruleset {
  const others = ruleset.rules.filter(({ type }) => type !== STATUS_RULE);
  const before = ruleset.rules.find(({ type }) => type === STATUS_RULE)?.parameters;
  const parameters = { strict_required_status_checks_policy: false, ...before, required_status_checks: checks };
  return { ...ruleset, rules: checks.length > 0 ? [...others, { type: STATUS_RULE, parameters }] : others };
}

function covering({ conditions }: Ruleset, branch: string): Ruleset["conditions"] {
  const { include = [], exclude = [] } = conditions?.ref_name ?? {};
  const names = [DEFAULT_BRANCH, "~ALL", `refs/heads/${branch}`];
  const ref_name = {
    include: include.some((name) => names.includes(name)) ? include : [...include, DEFAULT_BRANCH],
    exclude: exclude.filter((name) => !names.includes(name)),
  };
  return { ...conditions, ref_name };
}

/** Also revives a ruleset that was disabled or aimed elsewhere, since that one requires nothing of the branch. */
export function requiring(ruleset: Ruleset, context: string, branch: string): Ruleset {
  const checks = checksOf(ruleset);
  const listed = checks.some((check) => isFor(check, context))
    ? ruleset
    : withChecks(ruleset, [...checks, { context }]);
  return { ...listed, enforcement: "active", conditions: covering(ruleset, branch) };
}

export function withoutContext(ruleset: Ruleset, context: string): Ruleset {
  const checks = checksOf(ruleset);
  const kept = checks.filter((check) => !isFor(check, context));
  return kept.length === checks.length ? ruleset : withChecks(ruleset, kept);
}
