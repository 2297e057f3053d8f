import { ApiError, notFound, paginate } from "../http.ts";
import { activeRules, hasRules, mayBypass } from "../rules.ts";

const FIELDS = ["name", "target", "enforcement", "bypass_actors", "conditions", "rules"];

function rulesetsOf(repo) {
  if (!hasRules(repo)) {
    throw new ApiError(403, "Upgrade to GitHub Pro or make this repository public to enable this feature.");
  }
  return repo.rulesets;
}

function find({ repo, id }) {
  const ruleset = rulesetsOf(repo).find((known) => known.id === Number(id));
  if (!ruleset) throw notFound();
  return ruleset;
}

function isValidRule({ type, parameters }) {
  if (type !== "required_status_checks") return typeof type === "string";
  const { strict_required_status_checks_policy: strict, required_status_checks: checks } = parameters ?? {};
  return typeof strict === "boolean" && checks?.length > 0 && checks.every(({ context }) => context);
}

/** `before` with the request's fields in it, if that makes a valid ruleset. */
function revised(before, { repo, body }) {
  const ruleset = { ...before, ...Object.fromEntries(Object.entries(body).filter(([key]) => FIELDS.includes(key))) };
  const valid = {
    name: Boolean(ruleset.name),
    enforcement: ["active", "evaluate", "disabled"].includes(ruleset.enforcement),
    bypass_actors: ruleset.bypass_actors.every(({ actor_type }) => actor_type),
    conditions: ruleset.conditions !== null,
    rules: ruleset.rules.every(isValidRule),
  };
  const wrong = Object.keys(valid).find((field) => !valid[field]);
  if (wrong) throw new ApiError(422, `Invalid request.\n\nInvalid property /${wrong}.`);
  if (rulesetsOf(repo).some(({ id, name }) => name === ruleset.name && id !== ruleset.id)) {
    throw new ApiError(422, "Validation Failed", { errors: ["Name must be unique"] });
  }
  return ruleset;
}

function create(call) {
  const source = { id: call.state.nextId(), source_type: "Repository", source: call.repo.fullName };
  const ruleset = revised({ ...source, target: "branch", bypass_actors: [], conditions: {}, rules: [] }, call);
  call.repo.rulesets.push(ruleset);
  return Response.json(ruleset, { status: 201 });
}

function list({ repo, url }) {
  const inherited = url.searchParams.get("includes_parents") !== "false";
  const listed = rulesetsOf(repo).filter(({ source_type }) => inherited || source_type !== "Organization");
  const summary = ({ rules: _rules, conditions: _conditions, bypass_actors: _actors, ...rest }) => rest;
  return paginate(url, listed.map(summary));
}

function show(call) {
  const { repo, user } = call;
  const ruleset = { ...find(call), current_user_can_bypass: mayBypass(repo, user, find(call)) ? "always" : "never" };
  return { ...ruleset, ...(!repo.allows(user, "admin") && { bypass_actors: undefined }) };
}

function remove(call) {
  call.repo.rulesets.splice(call.repo.rulesets.indexOf(find(call)), 1);
  return new Response(null, { status: 204 });
}

function rulesForBranch({ repo, branch, url }) {
  rulesetsOf(repo);
  return paginate(url, activeRules(repo, branch));
}

export const rulesetRoutes = [
  ["GET", "/rulesets", "read", list],
  ["POST", "/rulesets", "admin", create],
  ["GET", "/rulesets/:id", "read", show],
  ["PUT", "/rulesets/:id", "admin", (call) => Object.assign(find(call), revised(find(call), call))],
  ["DELETE", "/rulesets/:id", "admin", remove],
  ["GET", "/rules/branches/:branch+", "read", rulesForBranch],
];
