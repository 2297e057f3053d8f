import { expect, test } from "bun:test";
import { startDashboard } from "./support/dashboard.ts";
import { taskRepo } from "./support/tasks.ts";
import { World } from "./support/world.ts";

test("a press that is sent again, at once or later, is carried out once and gets the same answer", async () => {
  using world = new World();
  using _app = await taskRepo("github", world);
  await using dashboard = await startDashboard(world);
  const board = async () => (await dashboard.api("board")).json();
  const [{ repo, workflows }] = (await board()).repos;
  const send = async (press, request) =>
    (
      await dashboard.api("do", {
        method: "POST",
        body: JSON.stringify(request),
        headers: { "idempotency-key": press },
      })
    ).json();
  const start = { do: "new", repo, workflow: workflows[0], text: "Add it" };

  const drop = await send("drop", { do: "drop", task: 1 });
  const replies = [...(await Promise.all([send("one", start), send("one", start)])), await send("one", start)];
  expect(replies.map(({ key }) => key)).toEqual(["task:1", "task:1", "task:1"]);
  expect(replies.filter(({ repeated }) => repeated)).toHaveLength(2);
  // It was refused, and stays so although there is now a task to drop.
  expect(await send("drop", { do: "drop", task: 1 })).toEqual(drop);
  expect((await board()).cards).toMatchObject([{ key: "task:1", state: "PLANNING" }]);
  expect(await send("two", start)).toMatchObject({ key: "task:2" });
});
