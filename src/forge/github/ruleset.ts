// Edits to drover's ruleset. Each keeps whatever else the user has put in it.
import * as v from "valibot";

const requiredCheck = v.looseObject({
  context: v.string(),
});
type RequiredCheck = v.InferOutput<typeof requiredCheck>;

const rulesetRule = v.looseObject({
  type: v.string(),
  parameters: v.nullish(
    v.looseObject({
      required_status_checks: v.nullish(v.array(requiredCheck)),
      strict_required_status_checks_policy: v.nullish(v.boolean()),
    }),
  ),
});

export const rulesetJson = v.looseObject({
  id: v.nullish(v.number()),
  name: v.string(),
  target: v.string(),
  enforcement: v.string(),
  conditions: v.nullish(
    v.looseObject({
      ref_name: v.nullish(v.looseObject({ include: v.array(v.string()), exclude: v.array(v.string()) })),
    }),
  ),
  rules: v.array(rulesetRule),
});
export type Ruleset = v.InferOutput<typeof rulesetJson>;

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
