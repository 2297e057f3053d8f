// Two stacked pull requests on the stand-in, the things that can happen to them, and what their user has seen.
import { expect } from "bun:test";
import { openedPull } from "./babysit.ts";

const LOWER = { "lower.txt": "lower\n", "scaffold.txt": "for now\n" };

/** Every change has its own file, so a file stands for a change. The child also deletes a file that the parent adds. */
export class StackModel {
  /** The files that the user has read, and those of them that they had read when they last approved. */
  seen = new Set(["lower.txt", "scaffold.txt", "upper.txt"]);
  approved = new Set();
  screen = "";
  mergesChecked = 0;
  files = 0;

  /** `rules` is `plain`, `upToDate` or `queue`. Use with `using`. */
  static async start(world, { rules, method }) {
    const app = await openedPull("github", world, { base: { "app.txt": "fine\n" }, change: LOWER });
    const { repo, hosted } = app;
    if (rules === "queue") hosted.requireQueue([], { method });
    else await hosted.require([], { upToDate: rules === "upToDate" });
    await repo.git("checkout", "-qb", "upper");
    const childsOwn = await repo.commit({ "scaffold.txt": null, "upper.txt": "upper\n" });
    await repo.drover(["open"]);
    // So that reading can move both branches.
    await repo.git("checkout", "-q", "--detach");
    const [parent, child] = hosted.stored.pulls;
    const other = await world.clone(hosted.url, "other");
    return Object.assign(new StackModel(), { app, hosted, parent, child, childsOwn, other, method });
  }

  async filesAt(commit) {
    return (await this.hosted.stored.git("ls-tree", "--name-only", commit)).split("\n");
  }

  async drover(...args) {
    const before = await this.hosted.tip("main");
    const { code, output } = await this.app.repo.drover(args);
    this.screen += `$ ${args.join(" ")}\n${output}`;
    expect(code, this.screen).not.toBe(2);
    const had = await this.filesAt(before);
    const unseen = (await this.filesAt("main")).filter((file) => !had.includes(file) && !this.approved.has(file));
    expect(unseen, `it landed unseen\n${this.screen}`).toEqual([]);
  }

  async expectChildsChange(commit) {
    const files = await this.filesAt(commit);
    const found = { adds: files.includes("upper.txt"), deletes: !files.includes("scaffold.txt") };
    expect(found, `the child lost its change\n${this.screen}`).toEqual({ adds: true, deletes: true });
    expect(files, `the child lost its parent's change\n${this.screen}`).toContain("lower.txt");
  }

  /** After every step: drover has merged only into the root, and neither pull request has lost its change. */
  async check() {
    const { merges, stored } = this.hosted;
    await this.expectChildsChange("upper");
    expect(await stored.git("merge-base", "upper", this.childsOwn), "the child was rewritten").toBe(this.childsOwn);
    for (const { number, head, sha } of merges.slice(this.mergesChecked)) {
      expect(stored.pulls[number - 1].base, `#${number} missed the root\n${this.screen}`).toBe("main");
      if (number === 2) await this.expectChildsChange(sha);
      else expect(await this.filesAt(sha)).toEqual(expect.arrayContaining(await this.filesAt(head)));
    }
    this.mergesChecked = merges.length;
  }

  // What the user does.

  async read() {
    await this.app.repo.git("fetch", "-q", "origin", "+work:work", "+upper:upper");
    for (const branch of ["work", "upper"]) for (const file of await this.filesAt(branch)) this.seen.add(file);
    this.lastBase = this.child.base;
  }

  approve(flags = ["--timeout", "1ms"]) {
    this.approved = new Set(this.seen);
    const base = this.lastBase ? ["--base", this.lastBase] : [];
    return this.drover("merge", "2", "--stack", "--method", this.method, ...base, ...flags);
  }

  detach() {
    return this.approve(["--detach"]);
  }

  sweep() {
    return this.drover("sweep");
  }

  /** Whatever has gone before, this is what it takes to get the child merged. */
  async seeToIt() {
    if (this.parent.state === "closed" && this.child.base === "work") await this.retargetChild();
    for (const { id, verbs } of await this.app.inbox())
      if (verbs.includes("accept")) await this.drover("inbox", "accept", id);
    await this.read();
    await this.approve();
  }

  // What others do.

  async commitOn(start, files, branch) {
    await this.other.git("fetch", "-q");
    await this.other.git("checkout", "-q", "--detach", `origin/${start}`);
    await this.other.commit({ ...files, [`other-${++this.files}.txt`]: `${this.files}\n` });
    await this.other.git("push", "-qf", "origin", `HEAD:${branch}`);
  }

  pushToParent() {
    return this.commitOn("work", {}, "work");
  }

  /** It starts again from the root, which drops what was pushed to it. */
  async rewriteParent() {
    if (this.parent.state === "open") await this.commitOn("main", LOWER, "work");
  }

  moveRoot() {
    return this.commitOn("main", {}, "main");
  }

  async closeParent() {
    if (this.parent.state === "open") await this.hosted.close(1);
  }

  async mergeParent(method) {
    if (this.parent.state === "open") await this.hosted.mergeByHand(1, method);
  }

  async retargetChild() {
    if (this.child.state === "open") await this.hosted.retarget(2, this.child.base === "work" ? "main" : "work");
  }

  [Symbol.dispose]() {
    this.app[Symbol.dispose]();
  }
}
