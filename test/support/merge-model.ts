// One pull request on the stand-in, the things that can happen to it, and a model of what its user has approved.
import { expect } from "bun:test";
import { APP, openedPull } from "./babysit.ts";
import { jobsOn } from "./github/actions.ts";
import { tasking, taskRepo } from "./tasks.ts";
import { until } from "./world.ts";

const NOW = ["--timeout", "1ms"];
const AGENT = tasking('fs.writeFileSync("feature.txt", crypto.randomUUID())');

/** The commit that a call to merge or enqueue pins. */
function pinnedBy({ method, path, body }) {
  if (method === "PUT" && path.endsWith("/merge")) return body.sha ?? "none";
  return body?.query?.includes("enqueuePullRequest") ? (body.variables.input.expectedHeadOid ?? "none") : undefined;
}

export class MergeModel {
  /** The commits that the user has approved and not withdrawn. */
  approved = new Set();
  /** All that drover has printed for the user. */
  screen = "";
  /** The files of others' commits that the user has not read on the forge. */
  foreign = [];
  reported = new Set();
  mergesChecked = 0;
  files = 0;
  /** The bases that the user may have approved it for. */
  bases = new Set();

  /** `rules` is `plain`, `upToDate` or `queue`. Use with `using`. */
  static async start(world, { isTask, rules, hasConfig }) {
    const options = { base: hasConfig ? APP : { "app.txt": "fine\n" }, script: AGENT };
    const app = await (isTask ? taskRepo : openedPull)("github", world, options);
    const model = Object.assign(new MergeModel(), { app, hosted: app.hosted, isTask });
    if (rules === "queue") app.hosted.requireQueue(["test"]);
    else await app.hosted.require(["test"], { upToDate: rules === "upToDate" });
    if (isTask) {
      await app.task("new", "Add a feature");
      await app.task("advance", ...NOW);
    }
    model.pull = app.hosted.stored.pulls[0];
    model.other = await world.clone(app.hosted.url, "other");
    await model.other.git("push", "-q", "origin", "origin/main:refs/heads/release");
    await app.hosted.require(["test"], { branch: "release" });
    await model.read();
    await model.check();
    return model;
  }

  get isOpen() {
    return this.pull.state === "open";
  }

  /** Only drover makes merge commits on the branch, and as every change has its own file they are all clean. */
  async isApproved(sha) {
    if (this.approved.has(sha)) return true;
    const [first, second] = (await this.hosted.stored.git("show", "-s", "--format=%P", sha)).split(" ");
    return second !== undefined && this.isApproved(first);
  }

  /** With `mishap`, drover is killed, someone pushes, or the forge goes down, as its `at`th request or its call to merge arrives. */
  async drover(args, mishap) {
    const { server } = this.hosted;
    const first = server.requests.length;
    const run = this.app.repo.start(args);
    let [struck, repeated] = [];
    server.latency = (call) => {
      repeated ||= pinnedBy(call) && this.pull.state === "merged";
      const isDue = mishap?.at === "merge" ? pinnedBy(call) : server.requests.length - first === mishap?.at;
      if (pinnedBy(call)) Object.assign(call, { base: this.pull.base, wasTested: this.isTested() });
      if (!isDue || struck) return 0;
      if (mishap.what === "outage") {
        struck = true;
        server.fault({ status: 401, times: 999 });
        return 0;
      }
      struck = mishap.what === "kill" ? Promise.resolve(run.child.kill("SIGKILL")) : this.push();
      return mishap.what === "kill" ? 0 : 300;
    };
    const { code, output } = await run.done;
    await struck;
    server.faults.length = 0;
    const calls = server.requests.slice(first);
    await until(() => calls.every(({ status }) => status), "the calls in flight");
    this.screen += output;
    expect(repeated, "a call to merge what had merged").toBeFalsy();
    for (const call of calls.filter(pinnedBy)) {
      expect(await this.isApproved(pinnedBy(call)), `a call to merge an unapproved commit\n${output}`).toBe(true);
      expect(this.bases.has(call.base), `a call to merge into an unapproved base\n${output}`).toBe(true);
      expect(call.wasTested, `a call to merge with only the draft's skipped job\n${output}`).toBe(true);
      // The stand-in refuses what GitHub would let an admin do.
      if (!struck) expect(call.status, `a call to merge past a rule\n${output}`).toBe(200);
    }
    if (!struck) expect(code === 2 && !/is (COMPLETE|DROPPED)/.test(output) ? output : "").toBe("");
    return { code, output, finished: !(struck && mishap.what === "kill"), cutOff: struck === true };
  }

  async withdrawing(args, mishap) {
    const { finished, code, cutOff } = await this.drover(args, mishap);
    if (!finished || (code === 2 && !cutOff)) return;
    this.approved.clear();
    // What the outage left in the queue, the next sweep takes out.
    if (cutOff) await this.sweep();
    expect(this.hosted.queue()).toEqual([]);
    // Or a later approval could hide that this one still stood.
    await this.check();
    await this.sweep();
  }

  async pushTo(branch) {
    const file = `other-${++this.files}.txt`;
    await this.other.git("fetch", "-q");
    await this.other.git("checkout", "-q", "--detach", `origin/${branch}`);
    await this.other.commit({ [file]: "text\n" });
    // It may lose a race with drover's own push.
    const pushed = await this.other.git("push", "-q", "origin", `HEAD:${branch}`).catch(() => undefined);
    return pushed === undefined ? [] : [file];
  }

  isTested() {
    return jobsOn(this.hosted.stored, this.pull.sha).some(({ conclusion }) => conclusion === "success");
  }

  /** CI skips its job on a draft. */
  runCi() {
    return this.hosted.job(this.pull.sha, { conclusion: this.pull.draft ? "skipped" : "success" });
  }

  /** After every step: whatever has merged was approved, and CI passes a new head. */
  async check() {
    const { merges } = this.hosted;
    expect(merges.length).toBeLessThanOrEqual(1);
    for (const { head, by } of merges.slice(this.mergesChecked))
      if (by !== "hand") expect(await this.isApproved(head), "an unapproved commit merged").toBe(true);
    this.mergesChecked = merges.length;
    if (!this.reported.has(this.pull.sha)) await this.runCi();
    this.reported.add(this.pull.sha);
  }

  // What the user does.

  async read() {
    this.lastRead = this.pull.sha;
    this.lastBase = this.pull.base;
    this.foreign = [];
  }

  approve(mishap, flags = []) {
    return this.approveBy(this.isTask ? ["task", "advance", "1"] : ["merge", "1"], mishap, flags);
  }

  approveBy(command, mishap, flags = []) {
    this.approved.add(this.lastRead);
    this.bases.add(this.lastBase);
    return this.drover([...command, "--sha", this.lastRead, "--base", this.lastBase, ...NOW, ...flags], mishap);
  }

  detach(mishap) {
    return this.approve(mishap, ["--detach"]);
  }

  /** With no `--sha`, the user means their own tip, or a head that drover has named and whose foreign parts it printed. */
  approveShown(mishap) {
    const { sha } = this.pull;
    const shown = this.screen.match(/\b[0-9a-f]{7,}\b/g) ?? [];
    for (const base of ["main", "release"]) if (base === "main" || this.screen.includes(base)) this.bases.add(base);
    if (!this.isTask) this.approved.add(this.app.sha);
    else if (this.foreign.every((file) => this.screen.includes(file))) this.approveIfNamed(sha, shown);
    return this.drover([...(this.isTask ? ["task", "advance", "1"] : ["merge", "1"]), ...NOW], mishap);
  }

  approveIfNamed(sha, shown) {
    for (const known of [...this.reported, sha])
      if (shown.some((name) => known.startsWith(name))) this.approved.add(known);
  }

  merge(mishap) {
    return this.approveBy(["merge", "1"], mishap);
  }

  cancel(mishap) {
    return this.withdrawing(["merge", "1", "--cancel"], mishap);
  }

  say(mishap) {
    return this.isTask ? this.withdrawing(["task", "say", "1", "Change it", ...NOW], mishap) : this.cancel(mishap);
  }

  back(mishap) {
    return this.isTask ? this.withdrawing(["task", "back", "1"], mishap) : this.cancel(mishap);
  }

  drop(mishap) {
    this.dropped = this.isTask;
    return this.isTask ? this.withdrawing(["task", "drop", "1"], mishap) : this.cancel(mishap);
  }

  show(mishap) {
    return this.drover(this.isTask ? ["task", "show", "1"] : ["babysit", "1", "--once"], mishap);
  }

  async sweep(mishap) {
    const { screen } = this;
    await this.drover(["sweep"], mishap);
    this.screen = screen;
  }

  // What others and the forge do.

  async push() {
    if (this.isOpen) this.foreign.push(...(await this.pushTo(this.pull.branch)));
  }

  async moveBase() {
    await this.pushTo("main");
  }

  async pass() {
    const [queued] = this.hosted.queue();
    await (queued ? this.hosted.job(queued.sha) : this.runCi());
  }

  /** GitHub lets nobody change the base of a queued pull request. */
  async retarget() {
    if (this.isOpen && this.hosted.queue().length === 0)
      await this.hosted.retarget(1, this.pull.base === "main" ? "release" : "main");
  }

  async markReady() {
    if (this.isOpen && this.pull.draft) this.hosted.markReady(1);
  }

  async fail() {
    const log = "AssertionError: expected 1 to be 2";
    await this.hosted.job(this.hosted.queue()[0]?.sha ?? this.pull.sha, { conclusion: "failure", log });
  }

  async timeOut() {
    if (this.hosted.queue().length > 0) await this.hosted.eject(1, "checks_timed_out");
  }

  async remove() {
    if (this.hosted.queue().length === 0) return;
    await this.hosted.eject(1, "manual");
    this.approved.clear();
  }

  async mergeByHand() {
    if (this.isOpen) await this.hosted.mergeByHand(1);
  }

  async close() {
    if (this.isOpen) await this.hosted.close(1);
  }

  [Symbol.dispose]() {
    this.app[Symbol.dispose]();
  }
}
