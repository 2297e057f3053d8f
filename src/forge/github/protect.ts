import * as v from "valibot";
import { ForgeError, type ProtectRequest, type ProtectResult } from "../forge.ts";
import { answered } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import { notAnAdmin, readRepository } from "../repository.ts";
import { NEW_RULESET, type Ruleset, requiring, rulesetJson, withoutContext } from "./ruleset.ts";

const RULESETS = "/repos/{owner}/{repo}/rulesets";

async function findRuleset(gateway: Gateway): Promise<Ruleset | undefined> {
  const summaries = await gateway.list(v.array(v.pick(rulesetJson, ["id", "name"])), `GET ${RULESETS}`, {
    includes_parents: false,
  });
  const id = summaries.find(({ name }) => name === NEW_RULESET.name)?.id;
  return id === undefined ? undefined : gateway.read(rulesetJson, `GET ${RULESETS}/{id}`, { id });
}

function save(gateway: Gateway, ruleset: Ruleset): Promise<unknown> {
  const { id, enforcement, conditions, rules } = ruleset;
  if (id === undefined) return gateway.request(`POST ${RULESETS}`, { ...ruleset });
  if (rules.length === 0) return gateway.request(`DELETE ${RULESETS}/{id}`, { id });
  return gateway.request(`PUT ${RULESETS}/{id}`, { id, enforcement, conditions, rules });
}

async function update(gateway: Gateway, { context, remove, dryRun }: ProtectRequest): Promise<ProtectResult> {
  const [repository, existing] = await Promise.all([readRepository(gateway), findRuleset(gateway)]);
  const branch = repository.default_branch;
  const wanted = remove
    ? existing && withoutContext(existing, context)
    : requiring(existing ?? NEW_RULESET, context, branch);
  if (!wanted || Bun.deepEquals(wanted, existing)) return { branch, change: "none" };
  if (repository.permissions?.admin === false) throw notAnAdmin(gateway.address);
  if (!dryRun) await save(gateway, wanted);
  return { branch, change: remove ? "removed" : "added" };
}

/** Keeps every status that drover requires in one ruleset of its own, and touches no other. */
export async function protect(gateway: Gateway, request: ProtectRequest): Promise<ProtectResult> {
  try {
    return await update(gateway, request);
  } catch (error) {
    if (!answered(error, 403, /Upgrade to GitHub/i)) throw error;
    const { host, owner, name } = gateway.address;
    throw new ForgeError(
      "refused",
      `${host} has no rulesets for ${owner}/${name}, because it is a private repository on the free plan. ` +
        "Make it public, or upgrade to GitHub Pro or Team. Until then statuses still show, but cannot block a merge.",
    );
  }
}
