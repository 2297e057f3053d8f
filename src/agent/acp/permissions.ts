// The answers to an agent's requests for permission. The sandbox is what confines it; these keep its own tools from
// the network, and from its own key and login.
import { isAbsolute, join } from "node:path";
import type { PermissionOption, ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import { isInside } from "../../system/paths.ts";
import type { AgentJob } from "../agent.ts";
import { followInside } from "./checkout.ts";

/** What a job may touch. */
export interface Bounds extends Pick<AgentJob<unknown>, "access" | "worktree" | "readable"> {
  /** In the checkout. An edit of one of these would go nowhere. */
  concealed: string[];
}

export interface Call {
  kind: ToolKind | undefined;
  paths: string[];
}

const NAMES_PATHS = /^(file_?|dir_?)?paths?$/i;

/** Agents differ in where they name a call's files, and in which of their messages. */
export function callAfter(before: Call | undefined, { kind, locations, content, rawInput }: ToolCallUpdate): Call {
  const parts = [locations, content].flat().map((part) => Object(part).path);
  const inputs = Object.entries(Object(rawInput)).flatMap(([key, value]) => (NAMES_PATHS.test(key) ? value : []));
  const paths = [...(before?.paths ?? []), ...parts, ...inputs].filter((path) => typeof path === "string");
  return { kind: kind ?? before?.kind, paths: [...new Set(paths)] };
}

export function isAllowed({ kind, paths }: Call, { access, worktree, readable, concealed }: Bounds): boolean {
  const canRead = (path: string): boolean =>
    (isAbsolute(path) ? [worktree, ...readable] : [worktree]).some((root) => followInside(root, path));
  const canWrite = (path: string): boolean => {
    const real = followInside(worktree, path);
    return real !== undefined && ![join(worktree, ".git"), ...concealed].some((closed) => isInside(real, closed));
  };
  switch (kind) {
    case "think":
      return true;
    case "read":
      return paths.length > 0 && paths.every(canRead);
    case "search":
      return paths.every(canRead);
    case "execute":
      return access === "write";
    case "fetch":
    case "switch_mode":
      return false;
    default:
      return access === "write" && paths.every(canWrite);
  }
}

/** Never "allow always": the agent would stop asking. */
export function optionFor(allowed: boolean, options: PermissionOption[]): PermissionOption | undefined {
  const wanted = [...(allowed ? ["allow_once"] : []), "reject_once", "reject_always"];
  return wanted.flatMap((kind) => options.filter((offered) => offered.kind === kind))[0];
}
