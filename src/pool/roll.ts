// The roll call of a pool's workers. Each keeps its name on a list, so that a caller knows when all have answered.
import { isUnheard, isUnmade, LEASE_MS, type Link } from "./link.ts";
import { LEASES, read, Subject, type WorkerState, workerSchema } from "./protocol.ts";

/** Only one that is listed, and is slow or has just gone, makes it last this long. */
const ROLL_MS = 1000;
const LISTED = "worker.";

/** Until the link closes. The entry then expires by itself. */
export function stayListed(link: Link, id: string): void {
  const { connection } = link;
  const renew = (): void => void (link.isUp && connection.publish(`$KV.${LEASES}.${LISTED}${id}`));
  const renewing = setInterval(renew, LEASE_MS / 3);
  void connection.closed().then(() => clearInterval(renewing));
  renew();
}

export async function callRoll(link: Link): Promise<WorkerState[]> {
  const listed = await link.keysIn(LEASES, LISTED).catch((error) => (isUnmade(error) ? [] : Promise.reject(error)));
  const awaited = new Set(listed);
  const workers: WorkerState[] = [];
  try {
    for await (const message of await link.connection.requestMany(Subject.roll, "", {
      strategy: "timer",
      maxWait: ROLL_MS,
    })) {
      const worker = read(workerSchema, message);
      if (!worker) continue;
      workers.push(worker);
      if (awaited.delete(LISTED + worker.id) && awaited.size === 0) break;
    }
  } catch (error) {
    if (!isUnheard(error)) throw error;
  }
  return workers;
}
