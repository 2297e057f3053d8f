import type { Check, Policy, Tools } from "../../config/api.ts";
import type { Plan } from "./plan.ts";

/** What a base branch's config lays down for the changes that are proposed to it. */
export interface BaseConfig {
  context: string;
  policy: Policy;
  report?: boolean;
  /** The config's files: it and all that it imports. */
  files: string[];
  /** The commands that leave outputs for other checks, such as installed dependencies. */
  producers: Check[];
  /** The tools that those use. */
  tools?: Tools;
  split?: boolean;
}

/** Of one job only, since they will share a checkout. Outputs that drover works out count only for an install. */
export function producersIn({ checks, jobs, split }: Plan): Pick<BaseConfig, "producers" | "tools" | "split"> {
  const all = checks.filter(
    ({ command, inputs, outputs }) => command && (Array.isArray(outputs) ? outputs.length > 0 : inputs === "install"),
  );
  const producers = all
    .filter(({ job }) => job === all[0]?.job)
    .map(({ name, command = [], cwd, variables, inputs, outputs }) => ({
      name,
      run: command,
      cwd,
      variables: Object.assign({}, ...variables),
      inputs,
      outputs: outputs === "auto" ? undefined : outputs,
    }));
  return { producers, split, tools: jobs.find(({ name }) => name === all[0]?.job)?.tools };
}
