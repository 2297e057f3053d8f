// A runner for Gitea's Actions. It takes jobs as Gitea's own runner does, and `act` runs them, with no network.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "./programs.ts";

/** Registers for jobs with `runs-on: host`. The function that it returns runs the next job, if one is waiting. */
export async function giteaRunner(world, hosted) {
  let login = {};
  async function call(method, body) {
    const url = `http://${hosted.address.host}/api/actions/runner.v1.RunnerService/${method}`;
    const headers = { "content-type": "application/json", ...login };
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method}: ${response.status} ${await response.text()}`);
    return response.json();
  }
  const { token } = await hosted.api("POST", "/actions/runners/registration-token");
  const { runner } = await call("Register", { name: "tests", token, labels: ["host"] });
  login = { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token };

  async function act({ id, context, workflowPayload }) {
    const checkout = await world.clone(hosted.url, `job-${id}`);
    await checkout.git("checkout", "-q", context.sha);
    const home = mkdtempSync(join(world.root, "runner-"));
    const workflow = join(home, "workflow.yml");
    writeFileSync(workflow, Buffer.from(workflowPayload, "base64"));
    const offline = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/run", "--unshare-net"];
    const flags = ["-W", workflow, "-C", checkout.dir, "-P", "host=-self-hosted", "--no-cache-server", "--json"];
    const env = { PATH: process.env.PATH, HOME: home, ACT_DISABLE_VERSION_CHECK: "1" };
    const { stdout, stderr } = await Bun.$`${offline} ${findProgram("act")} ${context.event_name} ${flags}`
      .cwd(home)
      .env(env)
      .quiet()
      .nothrow();
    const entries = Bun.JSONL.parse(stdout);
    if (!entries.some(({ jobResult }) => jobResult)) throw new Error(`act ran no job: ${stdout}${stderr}`);
    return entries;
  }

  return async () => {
    const { task } = await call("FetchTask", {});
    if (!task) return false;
    const entries = await act(task);
    const time = new Date().toISOString();
    const rows = entries.map(({ msg }) => ({ time, content: msg.trimEnd() }));
    await call("UpdateLog", { taskId: task.id, rows, noMore: true });
    const result = `RESULT_${entries.find(({ jobResult }) => jobResult).jobResult.toUpperCase()}`;
    await call("UpdateTask", { state: { id: task.id, result, stoppedAt: time } });
    return true;
  };
}
