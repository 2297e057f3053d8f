const LOOPBACK = ["127.0.0.1", "::1"];
const HANG_UP_MS = 50;

/** "hung up" is how a container's published port answers until the server behind it listens. */
export type PortAnswer = "open" | "hung up" | "closed";

async function knockAt(hostname: string, port: number): Promise<PortAnswer> {
  const { promise, resolve } = Promise.withResolvers<PortAnswer>();
  const hungUp = (): void => resolve("hung up");
  const handlers = { data: () => resolve("open"), end: hungUp, close: hungUp, error: hungUp };
  const socket = await Bun.connect({ hostname, port, socket: handlers }).catch(() => undefined);
  if (!socket) return "closed";
  const timer = setTimeout(resolve, HANG_UP_MS, "open");
  const answer = await promise;
  clearTimeout(timer);
  socket.end();
  return answer;
}

export async function knock(port: number): Promise<PortAnswer> {
  const answers = await Promise.all(LOOPBACK.map((hostname) => knockAt(hostname, port)));
  return answers.includes("open") ? "open" : answers.includes("hung up") ? "hung up" : "closed";
}

/** `promised` are ports whose services may not be listening yet. */
export function freePort(promised: number[]): number {
  using listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  return promised.includes(listener.port) ? freePort(promised) : listener.port;
}
