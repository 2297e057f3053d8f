// All that drover uses of the NATS client.
export { AckPolicy, JetStreamApiError, jetstream, RetentionPolicy, StorageType } from "@nats-io/jetstream";
export { Kvm } from "@nats-io/kv";
export { Objm } from "@nats-io/obj";
export { createInbox, errors, nanos, nkeys } from "@nats-io/transport-node";
export { connect } from "./transport.ts";
