// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are drover's placeholders
import { expect, test } from "bun:test";
import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { tomlOf, tracing } from "./support/checks.ts";
import { checkConfined, expectGreen, tomlWith } from "./support/machine.ts";
import { findProgram, testWith } from "./support/programs.ts";
import { linesOf, untilNoted } from "./support/running.ts";
import { until, World, writeFiles } from "./support/world.ts";

const SERVER = `Bun.serve({ hostname: "127.0.0.1", port: process.argv[1], fetch: () => new Response(process.argv[2]) });
  console.log("listening"); setTimeout(() => process.exit(), 60_000);`;
const WEB = { run: [process.execPath, "-e", SERVER, "${{ port }}", "${{ name }}"] };

const answers = (port) =>
  Bun.connect({ hostname: "127.0.0.1", port: Number(port), socket: { data() {} } }).then(
    (socket) => {
      socket.end();
      return true;
    },
    () => false,
  );

const withService = (service, ...checks) =>
  tomlWith(
    checks.map((script) => ({ script, services: ["db"] })),
    { services: { db: service } },
  );

testWith("initdb")("each job gets a PostgreSQL of its own, which ends with the run", async () => {
  using world = new World();
  const trace = tracing(world);
  world.env.PATH += `:${dirname(realpathSync(findProgram("initdb")))}`;
  // PostgreSQL refuses to run as root.
  const asUser = process.getuid() === 0 ? "setpriv --reuid=65534 --regid=65534 --clear-groups" : "";
  const start = `${asUser && 'chown 65534 "$PGDATA"'}
    cd /; ${asUser} initdb -U me -A trust --no-sync; exec ${asUser} postgres -h 127.0.0.1 -k "" -p "$0"`;
  const postgres = {
    run: ["sh", "-ec", start, "${{ port }}"],
    ready: ["pg_isready", "-h", "127.0.0.1", "-p", "${{ port }}"],
    variables: { PGDATA: "${{ data }}" },
  };
  const variables = { PGHOST: "127.0.0.1", PGPORT: "${{ ports.postgres }}", PGUSER: "me", PGDATABASE: "postgres" };
  const job = { services: ["postgres"], variables };
  const checks = ["a", "b"].flatMap((name) => [
    { job: name, run: ["psql", "-c", `create table t as select '${name}'`] },
    { job: name, script: `echo $(psql -Atc 'table t' -c 'show data_directory') $PGPORT >>"$TRACE"` },
  ]);
  const repo = await world.repo("app", tomlWith(checks, { services: { postgres }, jobs: { a: job, b: job } }));
  await expectGreen(repo);
  const rows = trace.take().map((line) => line.split(" "));
  expect(rows.map(([value]) => value).sort()).toEqual(["a", "b"]);
  for (const [, data, port] of rows) expect([existsSync(data), await answers(port)]).toEqual([false, false]);
  expect((await repo.drover(["log"])).stdout).toContain("ready to accept connections");
});

/** Like a container, its server outlives `docker run`, and its port hangs up on callers at first. */
function addDocker(world) {
  writeFiles(world.root, {
    "container.js": `const { writeFileSync } = require("node:fs");
      const upAt = Date.now() + 400;
      const open = (socket) => Date.now() < upAt && socket.end();
      const data = (socket) => socket.end("HTTP/1.0 200 OK\\r\\n\\r\\n");
      Bun.listen({ hostname: "127.0.0.1", port: Number(process.argv[2]), socket: { open, data } });
      writeFileSync(process.argv[3], String(process.pid));
      setTimeout(() => process.exit(), 60_000);`,
    "run.js": `Bun.spawn([process.execPath, ...process.argv.slice(2)], { detached: true, env: {}, stdio: ["ignore", "ignore", "ignore"] });`,
  });
  world.program(
    "docker",
    `#!/bin/sh
    case $1 in
      run) port=\${6#*:}; echo \${port%:*} >"$HOME/port"
        exec "${process.execPath}" "${world.path("run.js")}" "${world.path("container.js")}" \${port%:*} "$HOME/$4";;
      exec) test -s "$HOME/$2";;
      rm) kill $(cat "$HOME/$3"); echo removed >>"$HOME/notes";;
    esac\n`,
  );
  return {
    run: ["docker", "run", "--rm", "--name", "${{ name }}", "-p", "127.0.0.1:${{ port }}:5432", "postgres:16"],
    ready: ["docker", "exec", "${{ name }}", "pg_isready"],
    stop: ["docker", "rm", "-f", "${{ name }}"],
  };
}

test.concurrent.each([
  ["passes", "true"],
  ["fails", "false"],
  ["is interrupted", "sleep 60", "SIGINT"],
  ["is interrupted twice", 'trap "" TERM; sleep 60', "SIGINT", "SIGINT"],
  ["is killed", "sleep 60", "SIGKILL"],
  ["loses its runner", "kill -9 $PPID"],
])("a container is removed, once, when the run %s", async (_, ending, ...rest) => {
  using world = new World();
  const script = `curl -fsS http://127.0.0.1:\${{ ports.db }}; echo used >>"${world.home}/notes"; ${ending}`;
  const config = tomlWith([{ script, services: ["db"] }], { scratch: true, services: { db: addDocker(world) } });
  const { child, done } = (await world.repo("app", config)).start(["check"]);
  await untilNoted(world, "used");
  for (const signal of rest.filter((one) => typeof one === "string")) {
    child.kill(signal);
    await Bun.sleep(200);
  }
  await done;
  await untilNoted(world, "removed");
  await until(async () => !(await answers(linesOf(world, "port")[0])), "the port to close");
  expect(linesOf(world, "notes")).toEqual(["used", "removed"]);
});

test.concurrent.each([
  [{ run: ["sh", "-c", "exit 4"] }, "true", "The service db did not start: sh -c exit 4 exited with 4"],
  [{ run: ["no-such-server"] }, "true", 'there is no program "no-such-server"'],
  [{ run: ["true"] }, "true", "has to stay in the foreground"],
  [{ run: ["sleep", "60"], timeout: "300ms" }, "true", "The service db was not ready after 0.3s"],
  [{ ...WEB, ready: ["sleep", "60"], timeout: "300ms" }, "true", "was not ready after"],
  [{ ...WEB, ready: ["no-such-probe"] }, "true", 'there is no program "no-such-probe" for its ready command'],
  [
    { run: ["sh", "-c", "echo $$ >pid; exec sleep 60"], ready: ["test", "-s", "pid"] },
    "kill $(cat pid); sleep 0.2; false",
    "The service db ended early",
  ],
])("a service that fails is an error, not the commit's fault: %#", async (service, script, message) => {
  using world = new World();
  const run = await (await world.repo("app", withService(service, script))).drover(["check", "--json"]);
  expect(run.output).toContain(JSON.stringify(message).slice(1, -1));
  expect(run.code).toBe(2);
});

test.concurrent("a fixed port that is in use is never taken for the service's", async () => {
  using world = new World();
  const trace = tracing(world);
  const users = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("the user's") });
  const { port } = users;
  const repo = await world.repo("app", withService({ ...WEB, port }, `curl -fsS http://127.0.0.1:${port} >"$TRACE"`));
  const run = await repo.drover(["check"]);
  await users.stop(true);
  expect([run.code, trace.take()]).toEqual([2, []]);
  expect(run.output).toContain(`needs port ${port}, which is in use`);
  await expectGreen(repo);
  expect(trace.take()[0]).toStartWith("drover-db-");
});

test.concurrent("jobs with the same fixed port take turns, each with a service of its own", async () => {
  using world = new World();
  const trace = tracing(world);
  const probe = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  const { port } = probe;
  await probe.stop(true);
  const script = `sleep 0.2; echo "$(curl -fsS http://127.0.0.1:${port})" >>"$TRACE"`;
  const checks = ["a", "b", "a"].map((job, at) => ({ name: `${at}`, job, script }));
  const jobs = { a: { services: ["db"] }, b: { services: ["db"] } };
  await expectGreen(await world.repo("app", tomlOf(checks, { jobs, services: { db: { ...WEB, port } } })));
  const [first, second, third] = trace.take();
  expect([second === first, third === first, third]).toEqual([true, false, expect.stringMatching(/^drover-db-/)]);
});

testWith("bwrap")("a service runs in the sandbox", async () => {
  using world = new World();
  const repo = await world.repo("app", withService(WEB, "curl -fsS http://127.0.0.1:${{ ports.db }}"));
  expect(await checkConfined(repo)).toMatchObject({ state: "success" });
});
