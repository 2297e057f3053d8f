// Usage: many-sweeps.ts <count>. Runs the service's passes with no wait between them, and prints what each left behind.
import { statSync } from "node:fs";
import { log, logPath } from "../../src/service/log.ts";
import { Rounds } from "../../src/service/rounds.ts";
import { Store } from "../../src/store/store.ts";
import { watchSignals } from "../../src/system/interrupt.ts";

const store = new Store();
const rounds = new Rounds({ store, interrupt: watchSignals(), say: log });
const pragma = (name: string): number => store.db.query(`PRAGMA ${name}`).values()[0][0];
const samples = [];
for (let pass = 0; pass < Number(process.argv[2]); pass++) {
  const { problems, warnings = [] } = await rounds.pass({ workingHours: true });
  if (problems.length + warnings.length > 0) throw new Error([...problems, ...warnings].join("\n"));
  await rounds.finish();
  const logBytes = statSync(logPath(), { throwIfNoEntry: false })?.size ?? 0;
  samples.push([process.memoryUsage.rss(), pragma("page_count") * pragma("page_size") + logBytes]);
}
console.log(JSON.stringify(samples));
