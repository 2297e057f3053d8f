import { join } from "node:path";
import { Either } from "../expression.ts";
import { WORKTREE } from "../scope.ts";
import { type Equivalent, inputLines, type Use } from "./action.ts";
import { commandEquivalent } from "./commands.ts";
import { setupEquivalent } from "./setup.ts";

// Their tools check them against the sources. CI guards any other folder with the cache's key, which is not kept here.
const SELF_CHECKING =
  /(^|\/)(target|\.build|\.gradle|\.mypy_cache|\.ruff_cache|\.next\/cache|\.angular\/cache|\.parcel-cache|\.yarn\/cache|\.s?ccache|\.?zig-cache|[^/]*\.tsbuildinfo)$/;
const REPORTS =
  /codecov|coveralls|goveralls|codacy|codeclimate|qlty|octocov|upload-sarif|upload-code-coverage|test-(results?|report|summary)|junit|coverage-(comment|report)|comment|slack|discord|notif|annotat|problem-matcher|build-scan/;
const ONLY_ON_A_RUNNER =
  /harden-runner|free-disk|maximize-build|cancel-(workflow|previous)|ccache|cache|tmate|actions-permissions|setup-buildx|metadata-action|telemetry/;
const TELLS_WHAT_CHANGED = /paths-filter|changed-files|skip-duplicate/;
const INSTALLS = /setup|install|toolchain|get-cmake|mise-action|\bapt\b|emsdk/;

/** Whether it only sends or shows the results of other steps. */
export function onlyReports(action: string): boolean {
  return REPORTS.test(action);
}

export function isSetUpAction(action: string): boolean {
  return [INSTALLS, ONLY_ON_A_RUNNER, TELLS_WHAT_CHANGED, /checkout$|download-artifact/].some((kind) =>
    kind.test(action),
  );
}

export function isServerAction(action: string): boolean {
  return /postgres|mysql|mariadb|redis|mongo|elasticsearch|rabbitmq|compose|kind-action|minikube/.test(action);
}

function cachesOf({ action, given, files }: Use): string[] {
  const paths = action.endsWith("rust-cache")
    ? inputLines(given.workspaces ?? ".").map((line) =>
        join(...[...line.split("->"), "target"].slice(0, 2).map((part) => part.trim())),
      )
    : inputLines(given.path).map((path) => join(path.replace(`${WORKTREE}/`, ""), ".").replace(/\/(\*\*)?$/, ""));
  return (
    paths
      .filter(
        (path) =>
          SELF_CHECKING.test(path) && !/^[~/$!]|^\.\.|node_modules/.test(path) && files.below(path).length === 0,
      )
      // Maven's target/ keeps the classes of sources that are gone.
      .filter((path) => !path.endsWith("target") || files.named("Cargo.toml").length > 0)
      .map((path) => `/${path}${path.endsWith("tsbuildinfo") ? "" : "/"}`)
  );
}

/** A command is told that everything changed, and a condition may go either way, so that no check is skipped. */
function whatChanged(name: string): string | Either | undefined {
  // Lists of files and counts have no such answer.
  if (/_(files|keys|count)$|^changes$/.test(name)) return undefined;
  return name === "should_skip" ? "false" : new Either(name.startsWith("only_") ? "false" : "true");
}

/** What stands in for an action other than a checkout or an artifact's; nothing for one that is not known. */
export function equivalentOf(use: Use): Equivalent | undefined {
  const { action, ref, given } = use;
  const known = commandEquivalent(use) ?? setupEquivalent(use);
  if (known) return known;
  if (/^actions\/cache|rust-cache$/.test(action)) return { keep: cachesOf(use) };
  if (TELLS_WHAT_CHANGED.test(action)) return { outputs: whatChanged };
  if (REPORTS.test(action)) return { obstacle: { kind: "action", reason: "it only reports", minor: true } };
  if (INSTALLS.test(action) && !isServerAction(action) && !given.run && !given.script) {
    const inputs = [given.tool, given.tools, given.packages, given.crate, given.package].join(" ");
    const provides =
      `${action
        .split("/")
        .at(-1)
        ?.replace(/-?(setup|install|action|gha|get)-?/g, "")} ${ref} ${inputs}`.match(/[\w+.-]+/g) ?? [];
    return { provides, note: `CI runs ${action}, whose tools you need too` };
  }
  return ONLY_ON_A_RUNNER.test(action) ? {} : undefined;
}
