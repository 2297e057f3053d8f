import type { Service } from "../../../config/api.ts";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { isInstall } from "../../../scripts/shell/kinds.ts";
import { reach } from "../../../scripts/shell/reach.ts";
import { placeholder, type ShellTask } from "../../../scripts/shell-task.ts";
import { Missing } from "./expression.ts";
import type { Container } from "./schema.ts";
import { fill, type Scope } from "./scope.ts";

interface Kind {
  image: RegExp;
  port: string;
  ready: string;
  /** The variable that tells its clients the port. */
  portVariable?: string;
  /** Keeps the probe off the socket, which answers while the database is still being set up. */
  overTcp?: string;
}

const KINDS: readonly Kind[] = [
  {
    image: /postg|pgvector|timescale/,
    port: "5432",
    ready: "pg_isready",
    portVariable: "PGPORT",
    overTcp: "PGHOST=127.0.0.1",
  },
  {
    image: /mysql|mariadb|percona/,
    port: "3306",
    ready: "mysqladmin ping || mariadb-admin ping",
    portVariable: "MYSQL_TCP_PORT",
    overTcp: "MYSQL_HOST=127.0.0.1",
  },
  { image: /redis|valkey/, port: "6379", ready: "redis-cli ping || valkey-cli ping" },
  { image: /mongo/, port: "27017", ready: "mongosh --eval 1 || mongo --eval 1" },
];
// Any other option could reach beyond the container, or is about its health, which `ready` takes over.
const PLAIN_OPTION = /^(-e|--env|--entrypoint|--tmpfs|--shm-size|--ulimit|-u|--user|--hostname|--memory)$/;
const LOOPBACK = "(?:localhost|127\\.0\\.0\\.1)";

/** A workflow's service, filled in. */
export interface Planned {
  id: string;
  image: string;
  /** Without `host`, the runner picks a port too. */
  ports: { host?: string; inner: string }[];
  env: string[];
  options: string[][];
  command: string[];
}

function split(text: string): string[] {
  return (text.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? []).map((word) =>
    word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"),
  );
}

/** Nothing for one that is switched off by an empty image, and the reason for one that cannot be started. */
export function planService(id: string, container: Container, scope: Scope): Planned | string | undefined {
  const missing: Missing[] = [];
  const filled = (text: string = ""): string => {
    const value = fill(text, scope);
    if (value instanceof Missing) missing.push(value);
    return value instanceof Missing ? "" : value;
  };
  const image = filled(container.image);
  const env = Object.entries(container.env).map(([name, value]) => `${name}=${filled(value)}`);
  const words = split(filled(container.options)).flatMap((word) => /^(--[\w-]+)=(.*)/s.exec(word)?.slice(1) ?? [word]);
  if (container.entrypoint) words.push("--entrypoint", filled(container.entrypoint));
  const options = words.flatMap((word, at) => (word.startsWith("-") ? [[word, words[at + 1] ?? ""]] : []));
  const ports = container.ports.map((written) => {
    const [inner = "", host] = filled(written).replace("/tcp", "").split(":").reverse();
    return { inner, host: host === "0" ? undefined : host };
  });
  const usual = KINDS.find((kind) => kind.image.test(image))?.port;
  if (ports.length === 0 && usual) ports.push({ inner: usual, host: usual });
  const command = split(filled(container.command));
  if (missing[0]) return `the service ${id} needs ${missing[0].expression}`;
  if (!image) return undefined;
  if (container.volumes.some((volume) => /^[/.$].*:/.test(volume)))
    return `the service ${id} mounts a folder of the runner`;
  return ports.length > 0 ? { id, image, ports, env, options, command } : `the service ${id} names no port`;
}

function rewritten(task: ShellTask, change: (text: string, name?: string) => string): void {
  task.script = change(task.script);
  task.argv = task.argv.map((word) => change(word));
  task.env = Object.fromEntries(Object.entries(task.env).map(([name, value]) => [name, change(value, name)]));
}

/**
 * Whether every use of the port can be seen and changed. If one were missed, a test would talk to the user's own
 * server on the usual port; a fixed port that is taken stops the run instead.
 */
function isMovable(port: string, kind: Kind | undefined, tasks: ShellTask[], files: RepoFiles): boolean {
  const entries = tasks.flatMap((task) => [["", task.script], ...Object.entries(task.env)]);
  const inVariable = entries.some(([name = "", value]) => /PORT/i.test(name) && value === port);
  const address = new RegExp(`${LOOPBACK}:${port}\\b`, "g");
  const rest = entries.map(([name = "", value = ""]) =>
    /PORT/i.test(name) && value === port ? "" : value.replace(address, ""),
  );
  const deeper = tasks
    .flatMap((task) => reach(files, task))
    .map(({ words, via }) => (via ? words.join(" ") : words[0]));
  const others = [...rest, ...deeper].join("\n");
  const hostAlone = new RegExp(`${LOOPBACK}(?![:\\d])`).test(others) && !inVariable && !kind?.portVariable;
  const isPassed = inVariable || entries.some(([, value = ""]) => value.match(address));
  return isPassed && !hostAlone && !new RegExp(`\\b${port}\\b|\\b(redis-cli|mongosh)\\b`).test(others);
}

/** Podman asks which registry a short name means. */
function qualified(image: string): string {
  return /^([^/]*[.:][^/]*|localhost)\//.test(image)
    ? image
    : `docker.io/${image.includes("/") ? "" : "library/"}${image}`;
}

function serviceOf(
  { image, ports, env, options, command }: Planned,
  engine: string,
  port: number | undefined,
): Service {
  const name = placeholder("name");
  const kind = KINDS.find((one) => one.image.test(image));
  const published = ports.flatMap(({ host, inner }, at) => [
    "-p",
    `127.0.0.1:${at === 0 ? placeholder("port") : (host ?? "")}:${inner}`,
  ]);
  const probe = options.find(([option]) => option === "--health-cmd")?.[1] ?? kind?.ready;
  const variables = env.flatMap((one) => ["-e", one]);
  const plain = options.filter(([option = ""]) => PLAIN_OPTION.test(option)).flat();
  return {
    run: [
      engine,
      "run",
      "--rm",
      "--name",
      name,
      ...published,
      ...variables,
      ...plain,
      engine === "podman" ? qualified(image) : image,
      ...command,
    ],
    ...(probe && { ready: [engine, "exec", ...(kind?.overTcp ? ["-e", kind.overTcp] : []), name, "sh", "-c", probe] }),
    stop: [engine, "rm", "-f", "-v", name],
    ...(port && { port }),
  };
}

/** Gives each service a name that means the same in every job, and points the jobs' commands at it. */
export class JobServices {
  private readonly named = new Map<string, Service>();

  constructor(
    private readonly files: RepoFiles,
    private readonly engine: string,
  ) {}

  /** Steps in a container reach a service by its name and its own port, and here by the loopback address. */
  connect(planned: Planned, tasks: ShellTask[], fromContainer: boolean): [string, Service] {
    const { id, image, ports } = planned;
    const kind = KINDS.find((one) => one.image.test(image));
    const host = fromContainer ? ports[0]?.inner : ports[0]?.host;
    const byName = new RegExp(`(?<=@|//|(?:-h|--host)[ =])${RegExp.escape(id)}(?=[/\\s"']|:\\d+(?![^/\\s]*@)|$)`, "g");
    for (const task of fromContainer ? tasks : []) {
      rewritten(task, (text, name) =>
        /HOST|SERVER/i.test(name ?? "") && text === id ? "127.0.0.1" : text.replace(byName, "127.0.0.1"),
      );
    }
    const isFree = !host || isMovable(host, kind, tasks, this.files);
    const service = serviceOf(planned, this.engine, isFree ? undefined : Number(host));
    let name = id;
    for (let count = 2; !Bun.deepEquals(this.named.get(name) ?? service, service); count++) name = `${id}-${count}`;
    this.named.set(name, service);
    const port = placeholder(`ports.${name}`);
    for (const task of tasks) {
      rewritten(task, (text) => text.replaceAll(placeholder(`ports.${id}`), () => port));
      if (!host || !isFree) continue;
      const address = new RegExp(`(?<=${LOOPBACK}:)${host}\\b`, "g");
      rewritten(task, (text, variable) =>
        /PORT/i.test(variable ?? "") && text === host ? port : text.replace(address, () => port),
      );
      if (kind?.portVariable && !isInstall(task.script)) task.env[kind.portVariable] = port;
    }
    return [name, service];
  }
}
