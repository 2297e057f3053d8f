// The client leaves its socket open when it gives up on a server that is silent, which would keep drover from exiting.
import { once } from "node:events";
import { createConnection, type Socket } from "node:net";
import type { NatsConnection, NodeConnectionOptions } from "@nats-io/transport-node";
import { NatsConnectionImpl, setTransportFactory } from "@nats-io/transport-node";
import { NodeTransport } from "@nats-io/transport-node/lib/node_transport.js";

class Transport extends NodeTransport {
  private dialled: Socket | undefined;

  override async dial({ hostname, port }: { hostname: string; port: number }): Promise<Socket> {
    this.dialled = createConnection({ host: hostname, port, noDelay: true });
    await once(this.dialled, "connect");
    return this.dialled;
  }

  override close(error?: Error): Promise<void> {
    if (!this.connected) this.dialled?.destroy();
    return super.close(error);
  }
}

/** With no resolver of the client's own, looking the name up is part of the dial, and within its time limit. */
export function connect(options: NodeConnectionOptions): Promise<NatsConnection> {
  setTransportFactory({ factory: () => new Transport() });
  return NatsConnectionImpl.connect(options);
}
