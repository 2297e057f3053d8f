import { expect } from "bun:test";
import { Link } from "../src/pool/link.ts";
import { callRoll } from "../src/pool/roll.ts";
import { Pool } from "./support/pool.ts";
import { testWith } from "./support/programs.ts";
import { until } from "./support/world.ts";

testWith("nats-server", "bwrap")(
  "a roll call waits for a slow worker, and ends without one that has gone",
  async () => {
    await using pool = await Pool.start();
    const [, slow] = [await pool.worker("quick"), await pool.worker("slow")];
    await using link = await Link.open({ url: pool.url }, undefined);
    await until(async () => (await link.keysIn("leases", "worker.")).length === 2, "both to be listed");
    const names = async () => (await callRoll(link)).map(({ name }) => name).sort();
    slow.child.kill("SIGSTOP");
    setTimeout(() => slow.child.kill("SIGCONT"), 100);
    expect(await names()).toEqual(["quick", "slow"]);
    slow.child.kill("SIGKILL");
    await slow.child.exited;
    expect(await names()).toEqual(["quick"]);
  },
);
