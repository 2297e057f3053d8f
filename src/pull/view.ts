import type { HostedCheck } from "../forge/progress.ts";
import { overall } from "../forge/summary.ts";
import { selectView, selectViews, upsertView } from "../store/pulls.ts";
import type { Store } from "../store/store.ts";
import type { Observation } from "./observation.ts";
import { type PullView, viewSchema } from "./view-schema.ts";

export function saveView(store: Store, view: PullView): void {
  upsertView(store, view);
}

export function findView(store: Store, repo: string, number: number): PullView | undefined {
  return selectView(store, repo, number, viewSchema);
}

export function allViews(store: Store): PullView[] {
  return selectViews(store, viewSchema);
}

export function checksSummary(checks: HostedCheck[], validation: Observation["validation"]): PullView["checks"] {
  const local = { running: "pending", success: "passed", failure: "failed", error: "failed" } as const;
  return overall([...checks, ...(validation ? [{ state: local[validation.state] }] : [])]);
}

export function isOpen({ state }: Pick<PullView, "state">): boolean {
  return state !== "merged" && state !== "closed";
}

export function nameOf({ address, number }: Pick<PullView, "address" | "number">): string {
  return `${address.owner}/${address.name}#${number}`;
}

export function keyOf({ repo, number }: Pick<PullView, "repo" | "number">): string {
  return `${repo}#${number}`;
}
