import { expect, test } from "bun:test";
import { resolve } from "node:path";
import { forUnit } from "./variables.ts";

test.each([
  ["CLAUDE_CODE_USE_VERTEX", "1"],
  ["CLAUDE_CODE_SKIP_BEDROCK_AUTH", "true"],
  ["CLAUDE_CODE_API_KEY_HELPER_TTL_MS", "3600000"],
  ["AWS_PROFILE", "AdministratorAccess-123456789012"],
  ["AWS_REGION", "eu-central-1"],
  ["AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/dev"],
  ["AWS_STS_REGIONAL_ENDPOINTS", "regional"],
  ["AWS_SHARED_CREDENTIALS_FILE", "/usr/not-there-yet/credentials"],
  ["ANTHROPIC_VERTEX_PROJECT_ID", "acme-prod-4f2a9c"],
  ["VERTEX_REGION_CLAUDE_4_0_OPUS", "europe-west1"],
  ["ANTHROPIC_MODEL", "claude-sonnet-4@20250514"],
  ["AZURE_TENANT_ID", "0b1f6471-1bf0-4dda-aec3-111122223333"],
  ["ANTHROPIC_BASE_URL", "https://llm-7f3a.acme.example:8443/v1/anthropic"],
  ["HTTPS_PROXY", "http://proxy.example:3128"],
  ["all_proxy", "proxy.example:1080"],
  ["NO_PROXY", "localhost,.acme.example,10.0.0.0/8"],
  ["GH_HOST", "github.acme.example"],
  ["GIT_SSH_COMMAND", "ssh -i ~/.ssh/work"],
])("a unit holds %s=%s", (name, value) => {
  expect(forUnit(name, value)).toBe(value);
});

test.each([
  ["CLAUDE_CODE_OAUTH_TOKEN", "made-up"],
  ["CLAUDE_CODE_CLIENT_KEY_PASSPHRASE", "pw"],
  ["CLAUDE_CODE_CLIENT_KEY", "-----BEGIN THING-----\nq8Zr2LmX0vTt5Yw1"],
  ["AWS_ACCESS_KEY_ID", "MADEUP7Q2LMX0VTT5YW1"],
  ["AWS_SECRET_ACCESS_KEY", "/q8Zr2LmX0vTt5Yw1/Zz9Yy8Xx7"],
  ["AWS_BEARER_TOKEN_BEDROCK", "q8Zr2LmX0vTt5Yw1"],
  ["GOOGLE_APPLICATION_CREDENTIALS", '{"private_key":"q8Zr2LmX0vTt5Yw1"}'],
  ["ANTHROPIC_CUSTOM_HEADERS", "X-Gate: opensesame"],
  ["ANTHROPIC_BASE_URL", "https://llm.example/q8Zr2LmX0vTt5Yw1/v1"],
  ["ANTHROPIC_BASE_URL", "https://llm.example/?k=abc"],
  ["HTTPS_PROXY", "http://bob:pw@proxy.example"],
  ["https_proxy", "bob:pw@proxy.example:3128"],
  ["GIT_SSH_COMMAND", "sshpass -p opensesame ssh"],
  ["SESSION_ID", "q8Zr2LmX0vTt5Yw1"],
])("a unit does not hold %s=%j", (name, value) => {
  expect(forUnit(name, value)).toBeUndefined();
});

test.each(["GOOGLE_APPLICATION_CREDENTIALS", "CLAUDE_CODE_CLIENT_KEY", "GIT_SSL_CAINFO"])(
  "%s still names its file from another folder",
  (name) => {
    expect(forUnit(name, "package.json")).toBe(resolve("package.json"));
  },
);
