import type { Benchmark } from "../harness/benchmark.ts";
import { configFile, underDrover } from "../harness/drover.ts";

export const requests: Benchmark = {
  about: "API requests that one run sends to the GitHub stand-in",
  async *run({ world }) {
    const repo = await world.repo("app", configFile([{ name: "no-op", run: ["true"] }]));
    using drover = await underDrover(repo, true);
    const counts: number[] = [];
    for (let run = 0; run < 3; run++) {
      await drover.commit();
      await drover.check(["passed"]);
      // What a process left in the background sends counts too.
      await Bun.sleep(500);
      counts.push(drover.hosted.server.requests.splice(0).length);
    }
    yield { work: "Forge requests in a run", unit: "requests", drover: [Math.max(...counts)], target: { atMost: 2 } };
  },
};
