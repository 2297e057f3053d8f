import { unreachableCase } from "../system/errors.ts";
import { address } from "./comments.ts";
import { fix } from "./fix.ts";
import type { Repaired, RepairJob, RepairTools } from "./job.ts";
import { mergeBaseIn } from "./merge-base.ts";

/** The job of repairing. It commits, stores and pushes nothing, and throws `TryFailed` if the try comes to nothing. */
export async function repair(job: RepairJob, tools: RepairTools): Promise<Repaired> {
  const { problem } = job;
  switch (problem.type) {
    case "fix":
      return { edits: await fix(job, tools, problem) };
    case "address":
      return address(job, tools, problem.remarks);
    case "merge-base":
      return { edits: await mergeBaseIn(job, tools, problem) };
    default:
      return unreachableCase(problem);
  }
}
