// Proves a key to the server. The client's own way computes the curve in JavaScript, which takes longer than connecting.
import { createPrivateKey, sign } from "node:crypto";
import type { Authenticator } from "@nats-io/transport-node";
import type { Pair } from "./key.ts";
import { nkeys } from "./nats.ts";

/** What comes before an Ed25519 secret in PKCS #8. */
const HEADER = Buffer.from("302e020100300506032b657004220420", "hex");

export function newPair(): Pair {
  const pair = nkeys.createUser() as ReturnType<typeof nkeys.createUser> & { getRawSeed(): Uint8Array };
  return { nkey: pair.getPublicKey(), secret: pair.getRawSeed().toBase64() };
}

export function signerFor({ nkey, secret }: Pair): Authenticator {
  const key = createPrivateKey({
    key: Buffer.concat([HEADER, Buffer.from(secret, "base64")]),
    format: "der",
    type: "pkcs8",
  });
  return (nonce = "") => ({ nkey, sig: sign(null, Buffer.from(nonce), key).toString("base64") });
}
