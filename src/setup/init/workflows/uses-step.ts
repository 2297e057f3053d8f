import { join } from "node:path";
import type { DraftJob } from "../draft.ts";
import { isPublishingAction } from "../harm/publishing.ts";
import type { Equivalent } from "./actions/action.ts";
import { download, folderFor, uploadScript } from "./actions/artifacts.ts";
import { checkoutScript, checksOutTheBase, checksOutTheCommit } from "./actions/checkout.ts";
import { equivalentOf, isServerAction, onlyReports } from "./actions/others.ts";
import type { CarriedStep, Carrier } from "./carrier.ts";
import { Missing } from "./expression.ts";
import { lacking } from "./obstacles.ts";
import type { Reading } from "./reading.ts";
import type { JobReport, Obstacle } from "./report.ts";
import { envOf, type Filled, taskOf } from "./run-step.ts";
import { actionOf } from "./schema.ts";
import { fill, known, type StepOutputs } from "./scope.ts";
import { folderOf } from "./script.ts";
import { withOwnTemp } from "./temp.ts";

const NO_PART_OF_THE_COMMAND = /token|cache|key|tags|labels|annotations/;

/** With the job's variables, so that the config names them once for all of its checks. */
function inWorkspace(script: string, { setting: { scope } }: CarriedStep): Filled {
  return { script, cwd: folderOf(".", scope), env: envOf(script, scope) };
}

/** Carries over the steps of one job that use another repository's action. */
export class ActionReader {
  constructor(
    private readonly reading: Reading,
    private readonly report: JobReport,
    private readonly job: DraftJob,
    private readonly carrier: Carrier,
  ) {}

  read(candidate: CarriedStep): void {
    const { step, setting } = candidate;
    const action = actionOf(step) ?? "";
    const inputs = Object.fromEntries(
      Object.entries(step.with).map(([name, text]) => [name, fill(text, setting.scope)]),
    );
    const given = Object.fromEntries(
      Object.entries(known(inputs)).map(([name, text]) => [name, withOwnTemp(text, setting.scope.fixedInTemp)]),
    );
    const unknown = Object.entries(inputs).flatMap(([name, value]) =>
      value instanceof Missing && !NO_PART_OF_THE_COMMAND.test(name) ? [value] : [],
    )[0];
    const buildsOnly =
      action === "docker/build-push-action" &&
      (inputs.push ?? "false") === "false" &&
      !/registry|push=/.test(step.with.outputs ?? "");
    if (isPublishingAction(action) && !buildsOnly && !onlyReports(action)) {
      this.leave(candidate, { kind: "publishes", reason: "the action publishes" });
      this.carrier.gaps.followPublishing();
    } else if (/(^|\/)checkout$/.test(action)) this.checkout(candidate, given);
    else if (action.endsWith("upload-artifact")) this.upload(candidate, unknown ? undefined : given);
    else if (action.endsWith("/download-artifact")) this.download(candidate, unknown ? undefined : given);
    else this.other(candidate, action, given, unknown);
  }

  private leave(candidate: CarriedStep, obstacle: Obstacle): void {
    this.report.omit(obstacle, candidate.name);
    this.carrier.forget(candidate);
  }

  private add(candidate: CarriedStep, name: string, script: string): ReturnType<Carrier["add"]> {
    return this.carrier.add(candidate, taskOf(name, inWorkspace(script, candidate), script));
  }

  private other(
    candidate: CarriedStep,
    action: string,
    given: Record<string, string>,
    unknown: Missing | undefined,
  ): void {
    const { step, setting } = candidate;
    const { scope } = setting;
    const ref = step.uses?.split("@")[1] ?? "";
    const equivalent = equivalentOf({ action, ref, given, files: this.reading.files, scope });
    if (!equivalent) {
      const reports = /^(\W*)(post|comment|label|annotate|report|notify)\b/i.test(step.name ?? "");
      this.leave(candidate, { kind: "action", reason: "the action does not run here", minor: reports });
      this.report.losesTests ||= /(^|[^a-z])(tests?|cypress|playwright|emulator|tox|cibuildwheel)\b/i.test(
        `${action} ${step.name}`,
      );
      if (/build|generate|compile|maturin|download/.test(action) || isServerAction(action))
        this.carrier.gaps.breakAt(candidate.name);
      return;
    }
    const { run, cwd, tools, env, keep = [], provides, obstacle, uploads, probe } = equivalent;
    Object.assign(this.job.tools, tools);
    Object.assign(this.carrier.defaults, env);
    this.job.keep = [...new Set([...this.job.keep, ...keep])];
    this.carrier.gaps.provide(provides);
    if (obstacle) this.report.omit(obstacle, candidate.name);
    if (equivalent.note) this.report.note("action", equivalent.note, candidate.name);
    if (run) {
      const now = { ...scope, env: { ...env, ...scope.env } };
      const filled = {
        script: run,
        cwd: folderOf(cwd ?? ".", scope),
        env: envOf(run, now),
        missing: tools && /install/.test(run) ? undefined : unknown,
      };
      const plain = { ...step, env: {} };
      this.carrier.carry(
        {
          ...candidate,
          step: plain,
          name:
            (step.name && !/install/.test(run)) || run.includes("\n")
              ? candidate.name
              : run.replace(/^(.{1,50})(?: .*|$)/, "$1"),
        },
        filled,
      );
    }
    if (uploads) this.upload(candidate, uploads);
    const probed = probe && step.id ? this.probe(candidate, probe) : undefined;
    const outputs: StepOutputs = (name) => {
      if (name === "cache-hit") return "";
      const value = name === probe?.output ? probed?.(name) : equivalent.outputs?.(name);
      return value ?? new Missing(`an output of ${action}`);
    };
    if (step.id) scope.steps.set(step.id, outputs);
  }

  private probe(
    candidate: CarriedStep,
    { output, command }: NonNullable<Equivalent["probe"]>,
  ): StepOutputs | undefined {
    this.reading.probes.add(
      this.add(candidate, `Read ${output}`, `echo "${output}=$(${command})" >> "$GITHUB_OUTPUT"`),
    );
    return candidate.setting.scope.steps.get(candidate.step.id ?? "");
  }

  private checkout(candidate: CarriedStep, given: Record<string, string>): void {
    const { step, name } = candidate;
    const { scope } = candidate.setting;
    const path = join(given.path || ".", ".");
    if (checksOutTheCommit(step, scope) && folderOf(path, scope) === ".") return;
    const folder = folderOf(path, scope);
    const script = checkoutScript(step, given, scope);
    // In the checkout's place, or around it, the other commit would push this one out.
    const isApart = path !== "." && folder !== ".";
    if (typeof script !== "string" || !isApart) {
      this.leave(
        candidate,
        typeof script === "string" ? { kind: "action", reason: "it checks out another commit" } : script,
      );
      this.carrier.gaps.breakAt(name, folder);
      return;
    }
    const isBase = checksOutTheBase(step, scope);
    if (isBase) this.carrier.fetched.addFolder(folder);
    this.carrier.carry(
      { ...candidate, step: { ...step, env: {} }, name: `Fetch ${isBase ? "the base" : given.repository}` },
      inWorkspace(script, candidate),
    );
  }

  private upload(candidate: CarriedStep, given: Record<string, string> | undefined): void {
    // What a job that lost a step uploads may be incomplete.
    if (!given?.path || this.carrier.gaps.hasLostWork) return;
    const { artifacts } = this.reading;
    const name = given.name || "artifact";
    // A bar on coverage counts on all the combinations of a matrix.
    if (/cov/i.test(name) && candidate.setting.hasAlternatives) return;
    const folder = folderFor(name, artifacts.length);
    const upload = this.add(candidate, `Upload ${name}`, uploadScript(given.path, folder));
    artifacts.push({ name, folder, job: this.job, upload, usedBy: [] });
  }

  private download(candidate: CarriedStep, given: Record<string, string> | undefined): void {
    const { artifacts } = this.reading;
    const upstream = artifacts.filter(
      ({ job, upload }) => candidate.setting.upstream.includes(job) && job.tasks.includes(upload),
    );
    const { found, script } = given && !given["run-id"] ? download(given, upstream) : { found: [], script: "" };
    if (found.length === 0) {
      this.leave(candidate, lacking(new Missing("an artifact that no job makes here")));
      this.carrier.gaps.breakAt(candidate.name, ".");
      return;
    }
    for (const artifact of found) artifact.usedBy.push(this.job);
    this.job.needs = [...new Set([...this.job.needs, ...found.map(({ job }) => job)])];
    this.add(candidate, `Download ${given?.name ?? "artifacts"}`, script);
  }
}
