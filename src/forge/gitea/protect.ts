import * as v from "valibot";
import { ForgeError, type ProtectRequest, type ProtectResult } from "../forge.ts";
import { answered } from "../http/failures.ts";
import type { Gateway, Parameters, Route } from "../http/gateway.ts";
import { notAnAdmin, type Repository, readRepository } from "../repository.ts";

const ruleJson = v.looseObject({
  rule_name: v.string(),
  enable_status_check: v.boolean(),
  status_check_contexts: v.nullish(v.array(v.string())),
});
type Rule = v.InferOutput<typeof ruleJson>;

type Write = [route: Route, parameters: Parameters];

const RULES = "/repos/{owner}/{repo}/branch_protections";
const GLOB_CHARACTERS = /[*?[\]{}\\]/g;

/** A rule forbids all pushes unless it says otherwise, and Gitea has no way to exempt just the admins. */
const OPEN_TO_PUSHES = { enable_push: true, enable_force_push: true };

const NOT_RESTRICTIONS =
  /^((branch|rule)_name|priority|(created|updated)_at|enable_status_check|status_check_contexts)$/;

/** Gitea takes about a second to notice a repository's first push, and until then its branches answer 500. */
async function settledRepository(gateway: Gateway): Promise<Repository> {
  const deadline = Date.now() + 3000;
  for (;;) {
    const repository = await readRepository(gateway);
    if (!repository.empty || Date.now() > deadline) return repository;
    await Bun.sleep(200);
  }
}

/** Of the rules that match a branch, Gitea applies only one. A new rule would hide it, or be hidden by it. */
async function effectiveRuleName(gateway: Gateway, branch: string): Promise<string> {
  try {
    const route = "GET /repos/{owner}/{repo}/branches/{branch}";
    const data = await gateway.read(v.object({ effective_branch_protection_name: v.string() }), route, { branch });
    return data.effective_branch_protection_name;
  } catch (error) {
    if (!answered(error, 404)) throw error;
    const { host, owner, name } = gateway.address;
    throw new ForgeError("refused", `${owner}/${name} on ${host} has no branch ${branch} yet. Push it first.`);
  }
}

function setContexts({ rule_name: name }: Rule, contexts: string[]): Write {
  return [`PATCH ${RULES}/{name}`, { name, enable_status_check: contexts.length > 0, status_check_contexts: contexts }];
}

function adding(pattern: string, rule: Rule | undefined, branch: string, host: string): Write | undefined {
  if (!rule) {
    const status = { enable_status_check: true, status_check_contexts: [pattern] };
    return [`POST ${RULES}`, { rule_name: branch, ...OPEN_TO_PUSHES, ...status }];
  }
  const listed = rule.status_check_contexts ?? [];
  if (rule.enable_status_check) {
    // An empty list demands that every status pass. `*` keeps that demand once the list has an entry.
    return listed.includes(pattern) ? undefined : setContexts(rule, [...(listed.length > 0 ? listed : ["*"]), pattern]);
  }
  const dormant = listed.filter((other) => other !== pattern);
  if (dormant.length === 0) return setContexts(rule, [pattern]);
  throw new ForgeError(
    "refused",
    `The rule "${rule.rule_name}" on ${host} has status checks switched off, and switching them on would also require ` +
      `${dormant.join(", ")}. Switch them on or clear that list under Settings > Branches, then run this again.`,
  );
}

/** True for a rule as `adding` makes it: without its statuses, deleting it changes nothing. */
function onlyRequiresStatuses(rule: Rule, all: Rule[]): boolean {
  const isSet = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));
  const settings = Object.entries(rule).filter(([key, value]) => isSet(value) && !NOT_RESTRICTIONS.test(key));
  const mayHideAnother = all.some(({ rule_name }) => rule_name.match(GLOB_CHARACTERS));
  return !mayHideAnother && Bun.deepEquals(Object.fromEntries(settings), OPEN_TO_PUSHES);
}

function removing(pattern: string, rule: Rule | undefined, all: Rule[]): Write | undefined {
  if (!rule?.enable_status_check || !rule.status_check_contexts?.includes(pattern)) return undefined;
  const kept = rule.status_check_contexts.filter((other) => other !== pattern);
  if (kept.length > 0 || !onlyRequiresStatuses(rule, all)) return setContexts(rule, kept);
  return [`DELETE ${RULES}/{name}`, { name: rule.rule_name }];
}

export async function protect(gateway: Gateway, { context, remove, dryRun }: ProtectRequest): Promise<ProtectResult> {
  const { default_branch: branch, permissions } = await settledRepository(gateway);
  if (permissions?.admin === false) throw notAnAdmin(gateway.address);
  const [name, all] = await Promise.all([
    effectiveRuleName(gateway, branch),
    gateway.read(v.array(ruleJson), `GET ${RULES}`),
  ]);
  const rule = all.find(({ rule_name }) => rule_name === name);
  // Gitea reads each required context as a glob.
  const pattern = context.replace(GLOB_CHARACTERS, "\\$&");
  const write = remove ? removing(pattern, rule, all) : adding(pattern, rule, branch, gateway.address.host);
  if (!write) return { branch, change: "none" };
  if (!dryRun) await gateway.request(...write);
  return { branch, change: remove ? "removed" : "added" };
}
