// What drover puts into a clone or into a coding agent's folder.

import * as v from "valibot";
import type { HookReport } from "../setup/hook/install.ts";
import { installHooks } from "../setup/hook/install.ts";
import type { SkillsReport } from "../setup/skills.ts";
import { changeSkills } from "../setup/skills.ts";
import type { OpContext } from "./context.ts";
import { checked, maybeFlag } from "./context.ts";

const dryRun = v.optional(v.boolean(), false);

const hooksInput = v.object({ dryRun, onCommit: maybeFlag });

export function installGitHooks({ cwd }: OpContext, input: v.InferInput<typeof hooksInput>): Promise<HookReport> {
  return installHooks(cwd, checked(hooksInput, input));
}

const skillsInput = v.object({
  verb: v.picklist(["install", "uninstall"]),
  agent: v.picklist(["claude", "codex"]),
  dryRun,
});

export function linkSkills(input: v.InferInput<typeof skillsInput>): SkillsReport {
  const { verb, agent, dryRun } = checked(skillsInput, input);
  return changeSkills(verb, agent, dryRun);
}
