// The real claude and codex reach their model by the user's own login. Every address is on loopback.
import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { AgentWorld, ANSWER } from "../support/agent-job.ts";
import { ModelServer, realClaude, realCodex } from "../support/agents.ts";
import { testWith } from "../support/programs.ts";
import { writeFiles } from "../support/world.ts";

const OWN = { CI_REVIEW_PROVIDER: "" };

/** Refuses whatever it is asked, and remembers it. */
function refusing(options = {}) {
  const requests = [];
  const server = Bun.serve({
    ...{ hostname: "127.0.0.1", port: 0, ...options },
    fetch({ url, headers }) {
      requests.push({ url: decodeURIComponent(url), headers: Object.fromEntries(headers) });
      return Response.json({ message: "scripted" }, { status: 400 });
    },
  });
  return { requests, url: server.url.origin, [Symbol.dispose]: () => server.stop(true) };
}

function withClaude(world, server, settings) {
  realClaude(world, server);
  writeFiles(world.home, { ".claude/settings.json": `\uFEFF${JSON.stringify(settings)}` });
}

function bedrockAt({ url }) {
  const nowhereElse = { AWS_ENDPOINT_URL: url, AWS_EC2_METADATA_DISABLED: "true" };
  return { CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_BEDROCK_BASE_URL: url, AWS_REGION: "us-east-1", ...nowhereElse };
}

const invocation = ({ requests }) => requests.findLast(({ url }) => url.includes("/invoke"));

test("claude on Bedrock keeps its credential commands, which do not run in the checkout, and its model overrides", async () => {
  using world = new AgentWorld();
  using aws = refusing();
  const Credentials = { AccessKeyId: "MADEUPEXPORTED", SecretAccessKey: "made-up", SessionToken: "made-up" };
  withClaude(world, aws, {
    env: bedrockAt(aws),
    model: "claude-sonnet-4-6",
    modelOverrides: { "claude-sonnet-4-6": "company-profile" },
    awsAuthRefresh: `pwd >${world.path("refreshed")}`,
    awsCredentialExport: `echo '${JSON.stringify({ Credentials })}'`,
  });
  const reply = await world.job({ env: OWN });
  expect(reply.identity.billed).toBe("your Bedrock account");
  expect(invocation(aws).url).toContain("/model/company-profile/");
  expect(invocation(aws).headers.authorization).toContain("Credential=MADEUPEXPORTED/");
  expect(readFileSync(world.path("refreshed"), "utf8").trim()).toBe(world.home);
});

test("claude gets the shell's AWS keys where its settings choose Bedrock", async () => {
  using world = new AgentWorld();
  using aws = refusing();
  withClaude(world, aws, { env: bedrockAt(aws) });
  await world.job({ env: { ...OWN, AWS_ACCESS_KEY_ID: "MADEUPSHELL", AWS_SECRET_ACCESS_KEY: "made-up" } });
  expect(invocation(aws).headers.authorization).toContain("Credential=MADEUPSHELL/");
});

test("claude keeps a Vertex login and a Foundry login", async () => {
  using world = new AgentWorld();
  using cloud = refusing();
  withClaude(world, cloud, {});
  const place = { ANTHROPIC_VERTEX_PROJECT_ID: "company", CLOUD_ML_REGION: "us-east5" };
  const vertex = {
    CLAUDE_CODE_USE_VERTEX: "1",
    CLAUDE_CODE_SKIP_VERTEX_AUTH: "1",
    ANTHROPIC_VERTEX_BASE_URL: cloud.url,
  };
  await world.job({ env: { ...OWN, ...vertex, ...place } });
  expect(cloud.requests.at(-1).url).toContain("/projects/company/locations/us-east5/");

  const foundry = { ANTHROPIC_FOUNDRY_BASE_URL: cloud.url, ANTHROPIC_FOUNDRY_API_KEY: "made-up-foundry" };
  await world.job({ env: { ...OWN, CLAUDE_CODE_USE_FOUNDRY: "1", ...foundry } });
  expect(JSON.stringify(cloud.requests.at(-1).headers)).toContain("made-up-foundry");
});

test("claude goes through the proxy in its settings, with a provider too", async () => {
  using world = new AgentWorld();
  using proxy = new ModelServer([{ answer: ANSWER }]);
  withClaude(world, { url: "http://model.invalid" }, { env: { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url } });
  expect((await world.job()).answer).toEqual(ANSWER);
  expect(proxy.requests[0].headers.host).toBe("model.invalid");
});

testWith("openssl")("claude trusts the certificate and shows the client certificate in its settings", async () => {
  using world = new AgentWorld();
  const [key, cert] = [world.path("key.pem"), world.path("cert.pem")];
  const subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"];
  await world.run([
    "openssl",
    "req",
    "-x509",
    "-newkey",
    "rsa:2048",
    "-nodes",
    "-keyout",
    key,
    "-out",
    cert,
    ...subject,
  ]);
  const tls = {
    key: Bun.file(key),
    cert: Bun.file(cert),
    ca: Bun.file(cert),
    requestCert: true,
    rejectUnauthorized: true,
  };
  using gateway = refusing({ tls });
  const certificates = { NODE_EXTRA_CA_CERTS: cert, CLAUDE_CODE_CLIENT_CERT: cert, CLAUDE_CODE_CLIENT_KEY: key };
  withClaude(world, gateway, {
    env: { ANTHROPIC_BASE_URL: gateway.url, ...certificates },
    apiKeyHelper: "echo made-up-key",
  });
  await world.job({ env: OWN });
  expect(gateway.requests.at(-1).headers["x-api-key"]).toBe("made-up-key");
});

testWith("bwrap", "socat", "rg").each(["claude", "codex"])(
  "%s's commands see neither its login nor pass_env",
  async (kind) => {
    using world = new AgentWorld();
    using server = new ModelServer([{ run: "sh -c env" }, { answer: ANSWER }]);
    ({ claude: realClaude, codex: realCodex })[kind](world, server, { settings: 'pass_env = ["FOR_HELPER"]' });
    const provider = `name = "own"\nbase_url = "${server.url}/v1"\nenv_key = "OWN"\nenv_http_headers = { team = "TEAM" }`;
    writeFiles(world.home, {
      ".codex/config.toml": `model_provider = "own"\n[model_providers.own]\n${provider}\nwire_api = "responses"`,
      ".config/drover/env": "CLAUDE_CODE_OAUTH_TOKEN=PRIVATE-login\nOWN=PRIVATE-login\n",
    });
    const network = {
      ANTHROPIC_BASE_URL: server.url,
      HTTPS_PROXY: "http://me:PRIVATE@127.0.0.1:1",
      NO_PROXY: "127.0.0.1",
    };
    const env = { ...OWN, ...network, FOR_HELPER: "PRIVATE-helper", TEAM: "PRIVATE-team", PGPASSWORD: "PRIVATE-db" };
    expect((await world.job({ role: "fix", access: "write", env })).answer).toEqual(ANSWER);
    const { headers, results } = server.requests.at(-1);
    expect(headers).toMatchObject({
      authorization: "Bearer PRIVATE-login",
      ...(kind === "codex" && { team: "PRIVATE-team" }),
    });
    expect(results[0]).toContain("PATH=");
    expect(results[0]).not.toContain("PRIVATE");
  },
);

test("Claude settings that cannot be read stop the job, since another account could be billed", async () => {
  using world = new AgentWorld();
  using server = new ModelServer();
  realClaude(world, server);
  writeFiles(world.home, { ".claude/settings.json": '{ "env": ' });
  await expect(world.job({ env: OWN })).rejects.toThrow(/Could not read \S+settings\.json/);
  expect(existsSync(world.logPath)).toBe(false);
});
