import { expect, test } from "bun:test";
import { withheldFrom } from "./withheld.ts";

const SHA = "3f786850e387550fdab836ed7e6dc881de23001b";
const valuesOf = (name, value) => withheldFrom({ [name]: value }).map((found) => found.value);

test.each([
  ["NODE_ENV", "production"],
  ["FOO", "production"],
  ["EDITOR", "vim"],
  ["VISUAL", "code --wait"],
  ["DEBIAN_FRONTEND", "noninteractive"],
  ["TERM_PROGRAM", "Apple_Terminal"],
  ["FOO", "billing"],
  ["FOO", "/tmp/x9Qz7Lw2/not-there-yet"],
  ["MANPATH", ":/usr/share/man:/opt/x/man"],
  ["CONFIG", "./config/local.json"],
  ["PWD", "/usr/local"],
  ["SSH_AUTH_SOCK", "/tmp/ssh-XXXXb9Kq2z/agent.1234"],
  ["PASSWORD_FILE", "/run/app/password"],
  ["GIT_BRANCH", "feature/ABC-1234-add-oauth2-login"],
  ["BRANCH", "fix/a1b2c3-retry"],
  ["ANTHROPIC_MODEL", "claude-sonnet-4-5-20250929"],
  ["DOCKER_DEFAULT_PLATFORM", "linux/amd64"],
  ["GIT_CONFIG_KEY_0", "safe.directory"],
  ["API_KEY_HEADER", "Authorization"],
  ["TOKEN_URL", "https://login.example/oauth2/token"],
  ["GITHUB_REF", "refs/heads/main"],
  ["GIT_AUTHOR_NAME", "Zoë van der Berg"],
  ["GIT_AUTHOR_EMAIL", "zoe.berg@example.com"],
  ["PGUSER", "reporting"],
  ["PORT", "8080"],
  ["MAX_THINKING_TOKENS", "128000"],
  ["LISTEN", "127.0.0.1:8080"],
  ["TOOL", "v20.11.1"],
  ["API", "https://api.example.com/v2"],
  ["AWS_REGION", "eu-central-1"],
  ["GITHUB_SHA", SHA],
  ["GIT_COMMIT", SHA.slice(0, 12)],
  ["npm_lifecycle_script", "drover check"],
  ["PGPASSWORD", "postgres"],
  ["DB_PASS", "root"],
  ["AUTH_MODE", "kerberos"],
  ["JAVA_HOME", "any7Thing9Allowed"],
  ["BASH_FUNC_greet%%", "() {  echo hello there;\n return 0\n}"],
])("%s=%j is ordinary", (name, value) => {
  expect(valuesOf(name, value)).toEqual([]);
});

test.each([
  ["PGPASSWORD", "madeupPg123456", "secret"],
  ["DB_PASS", "hunter2", "secret"],
  ["DB_PASS", "swordfish", "unknown"],
  ["PIN", "483920", "unknown"],
  ["NPM_TOKEN", "madeup-npm-token", "secret"],
  ["GITEA_TOKEN", SHA, "secret"],
  ["AWS_SECRET_ACCESS_KEY", "/adeUp9x/K7MDENG+bPxRfiCY0123456789abcde", "secret"],
  ["FOO", "madeupPlain99", "unknown"],
  ["FOO", "s3cr3t", "unknown"],
  ["FOO", "swordfish", "words"],
  ["FOO", "payments-api", "words"],
  ["FOO", "correct horse battery staple", "unknown"],
  ["FOO", "4000123412341234", "unknown"],
  ["FOO", SHA, "unknown"],
  ["FOO", "пароль-от-базы", "unknown"],
  ["HOOK_SECRET", "https://hooks.example/made-up", "secret"],
  ["IMAGE_TAG", "q8Zr2LmX0vTt5Yw1", "unknown"],
  ["APP_NAME", "q8Zr2LmX0vTt5Yw1", "unknown"],
  ["HOOK", "https://hooks.example/services/T0A1/q8Zr2LmX0vTt5Yw1", "unknown"],
])("%s=%j is withheld", (name, value, kind) => {
  expect(withheldFrom({ [name]: value })).toEqual([{ value, certain: kind === "secret", plain: kind === "words" }]);
});

test.each([
  ["DATABASE_URL", "postgres://app:made%2Fup%40pw@db.example/app", ["made%2Fup%40pw", "made/up@pw"]],
  ["DATABASE_URL", "postgres://app:made@up/pw@db.example/app", ["made@up/pw"]],
  ["REDIS_URL", "redis://:madeuppw@cache.example", ["madeuppw"]],
  ["HTTPS_PROXY", "http://me:madeup-pw@proxy.example:3128", ["madeup-pw"]],
  ["SENTRY_DSN", "https://9f8e7d6c5b4a39281706@errors.example/1", ["9f8e7d6c5b4a39281706"]],
  ["FEED", "https://feed.example/all?page=1&access_token=madeup77&x=y", ["madeup77"]],
  ["CONNECTION", "Server=db;User Id=app;Password=madeup!77;", ["madeup!77"]],
  ["JAVA_OPTS", "-Xmx2g -Ddb.password='made up 77'", ["made up 77"]],
  ["FOO", "tool --verbose --api-token madeup77", ["madeup77"]],
  ["HEADERS", "X-Team: blue\nAuthorization: Bearer madeup77", ["madeup77"]],
  ["LOGIN", "deploy:q8Zr2LmX0vTt5Yw1", ["q8Zr2LmX0vTt5Yw1"]],
  ["ACCOUNT", '{"type":"service_account","private_key":"line1Madeup\\nline2Madeup"}', ["line1Madeup", "line2Madeup"]],
  [
    "FOO",
    "-----BEGIN THING-----\r\nq8Zr2LmX0vTt5Yw1\r\nZz9Yy8Xx7\r\n-----END THING-----\r\n",
    ["q8Zr2LmX0vTt5Yw1", "Zz9Yy8Xx7"],
  ],
])("%s=%j is withheld in its parts too", (name, value, parts) => {
  const values = valuesOf(name, value);
  expect(values).toEqual(expect.arrayContaining([value.trim(), ...parts]));
  for (const harmless of ["service_account", "-----BEGIN THING-----", "deploy"]) expect(values).not.toContain(harmless);
});

test("what the secrets file holds is a secret whatever its name, unless it is plainly a setting", () => {
  const stored = { FOO: "made-up", AWS_REGION: "eu-central-1", CLAUDE_CODE_USE_VERTEX: "1" };
  expect(withheldFrom({}, stored)).toEqual([{ value: "made-up", certain: true, plain: false }]);
});

test.each(["a", "a=", "://a:", "://a:@", "key=\\", "Aaa"])("a huge value of %j is still read", (piece) => {
  expect(valuesOf("FOO_KEY", `!${piece.repeat(20_000 / piece.length)}`).length).toBeGreaterThan(0);
});
