import { expect, test } from "bun:test";
import { isPassingFault } from "./passing-fault.ts";

const HTTP = "fatal: unable to access 'https://git.example.test/acme/app.git/':";
const HUNG_UP = "fatal: the remote end hung up unexpectedly";

test.each([
  `${HTTP} Empty reply from server`,
  `${HTTP} The requested URL returned error: 503`,
  `${HTTP} The requested URL returned error: 429`,
  `${HTTP} Could not resolve host: git.example.test`,
  `${HTTP} gnutls_handshake() failed: The TLS connection was non-properly terminated.`,
  `error: RPC failed; curl 52 Empty reply from server\nsend-pack: unexpected disconnect while reading sideband packet`,
  `error: RPC failed; HTTP 502 curl 22 The requested URL returned error: 502\n${HUNG_UP}`,
  "ssh: connect to host git.example.test port 22: Network is unreachable",
  `client_loop: send disconnect: Broken pipe\n${HUNG_UP}`,
  "kex_exchange_identification: Connection closed by remote host",
])("another try may get past: %s", (message) => expect(isPassingFault(message)).toBe(true));

test.each([
  `${HTTP} The requested URL returned error: 403`,
  `${HTTP} SSL certificate problem: self-signed certificate`,
  `error: RPC failed; HTTP 413 curl 22 The requested URL returned error: 413\n${HUNG_UP}`,
  `remote: fatal: pack exceeds maximum allowed size\n${HUNG_UP}`,
  `ERROR: Permission to acme/app.git denied to deploy key\n${HUNG_UP}`,
  "remote: the lint timed out\n!\tabc:refs/heads/work\t[remote rejected] (pre-receive hook declined)",
  ".git/hooks/pre-push: line 3: unexpected EOF while looking for matching `\"'",
  "error: failed to push some refs",
])("it is a refusal: %s", (message) => expect(isPassingFault(message)).toBe(false));
