import { gateFor, inspect, screen } from "../change/gate.ts";
import { commitSubject } from "../change/message.ts";
import { pushCommit } from "../change/push.ts";
import { findConfig } from "../check/config/source.ts";
import { redact } from "../config/mask.ts";
import { inert } from "../forge/markdown.ts";
import { heldBy } from "../git/holder.ts";
import { Tree } from "../git/tree.ts";
import { findOrOpen } from "../pull/merge/open.ts";
import { markShown } from "../pull/merge/shown.ts";
import type { Interrupt } from "../system/interrupt.ts";
import type { TaskCandidate } from "./decide.ts";
import type { TaskSession } from "./session.ts";
import { branchOf, lastOf, titleOf } from "./task.ts";

// The user approved a plan, so a task's change may be much larger than a repair.
const SIZE_FACTOR = 10;
const MOST_PLAN_SHOWN = 20_000;

/** The same gate as a repair's: the guards, unless the user has accepted the change, and then the checks. */
export async function screenDraft(
  work: TaskSession,
  { sha, from, objection }: TaskCandidate,
  guarded: boolean,
  interrupt: Interrupt,
): Promise<void> {
  const { hosted } = work;
  const { clone } = hosted;
  const { base, baseConfig, policy } = await work.ground();
  const { secrets } = await work.agent();
  const roomy = { ...policy, mostLines: policy.mostLines * SIZE_FACTOR, mostFiles: policy.mostFiles * SIZE_FACTOR };
  const inspection = guarded ? await inspect(hosted, [from, sha], { policy: roomy, baseConfig, secrets }) : undefined;
  const hasConfig = (await findConfig(new Tree(clone.git, sha))) !== undefined;
  const gate = gateFor(hasConfig, baseConfig, base, policy.testCmd);
  const screened = await screen(hosted, sha, {
    ...work.options,
    interrupt,
    secrets,
    inspection,
    objections: guarded && objection ? [objection] : [],
    gate,
    accepted: !guarded,
  });
  work.record({ ...screened, sha });
}

export async function push(work: TaskSession, { sha, from }: TaskCandidate): Promise<void> {
  const { task, hosted, options } = work;
  const session = work.session();
  // A push would throw it out of the queue, which the user has to do by name.
  if (session && (await session.forge.snapshot(session.number)).queue) {
    return work.record({
      type: "refused",
      sha,
      message: `Its pull request is in the merge queue. "drover task back ${task.id}" takes it out.`,
    });
  }
  const target = {
    repo: task.headRepo,
    branch: branchOf(task),
    from: lastOf(work.history(), "pushed") ? from : undefined,
    to: sha,
  };
  const result = await pushCommit(hosted, target, options.interrupt.stop);
  if (result.outcome === "refused") work.record({ type: "refused", sha, message: result.message });
  else work.record({ type: result.outcome === "pushed" ? "pushed" : "overtaken", sha });
}

export async function openDraft(work: TaskSession): Promise<void> {
  const { task, hosted } = work;
  const history = work.history();
  const secrets = [...(await work.agent()).secrets, ...hosted.secrets];
  const base = await hosted.fetchBranch(task.base);
  const holder = heldBy(hosted.clone, base.sha);
  // "Fixes #1" in a model's words would close that issue.
  const safe = async (text: string): Promise<string> =>
    inert((await redact(text, secrets, holder)).replace(/#(?=\d)/g, "# "));
  const plan = await safe((lastOf(history, "planned")?.plan ?? "").slice(0, MOST_PLAN_SHOWN));
  const body = [
    await safe(lastOf(history, "drafted")?.summary ?? ""),
    task.issue ? `Closes #${task.issue}` : "",
    `<details><summary>The plan</summary>\n\n${plan}\n\n</details>`,
  ];
  const wanted = {
    head: { repo: task.headRepo, branch: branchOf(task) },
    base: task.base,
    title: await commitSubject(titleOf(task, history), secrets, holder),
  };
  const { pull } = await findOrOpen(hosted, { ...wanted, body: body.filter(Boolean).join("\n\n") }, base);
  markShown(work.store, { repo: task.repo, number: pull.number }, { base: task.base });
  work.record({ type: "opened", number: pull.number, url: pull.url });
  work.options.say(`Opened ${pull.url}`);
}
