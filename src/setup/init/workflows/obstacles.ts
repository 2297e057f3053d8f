import { join } from "node:path";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { commandsIn, lineOf, programOf, variablesIn } from "../../../scripts/shell/commands.ts";
import { pathsWrittenBy, runsTests } from "../../../scripts/shell/effects.ts";
import { isIdle, isInstall, isRoutine, onlyReads } from "../../../scripts/shell/kinds.ts";
import { type Reached, type Runnable, reach } from "../../../scripts/shell/reach.ts";
import { databaseChange } from "../harm/databases.ts";
import { strayIn } from "../harm/strays.ts";
import { installsABuild, startsAServer } from "../harm/system.ts";
import type { Missing } from "./expression.ts";
import { clonedInto, type Fetched } from "./fetched.ts";
import { containerEngine, type LocalMachine } from "./machine.ts";
import type { Obstacle } from "./report.ts";
import { runnerOnlyVariable } from "./script.ts";
import { systemObstacle } from "./trim.ts";

/** Programs whose package goes by another name. */
const PACKAGES: Record<string, RegExp> = {
  psql: /^postgresql/,
  createdb: /^postgresql/,
  mysql: /^(default-)?(mysql|mariadb)/,
  "redis-cli": /^redis/,
  ninja: /^ninja-build$/,
  protoc: /^protobuf-compiler$/,
  "xvfb-run": /^xvfb$/,
  ctest: /^cmake$/,
  "cargo-nextest": /^nextest$/,
};
const STRAYS = {
  ends: "end processes of yours",
  deletes: "delete files outside the job's folders",
  writes: "write outside the job's folders",
};
const BUILT_IN = /^(cd|echo|set|export|test|source|exit|true|false|read|local|type|command|install|add|\.|\d.*)$/;

export function lacking(missing: Missing, subject: string = "it"): Obstacle {
  return { kind: missing.isSecret ? "secret" : "expression", reason: `${subject} needs ${missing.expression}` };
}

function containerObstacle(lines: string[], machine: LocalMachine): Obstacle | undefined {
  const uses = lines.filter((line) => /^(docker|podman|docker-compose) (?!--version|version)/.test(line));
  if (uses.length === 0) return undefined;
  const program = uses[0]?.split(" ")[0] ?? "";
  if (!machine.has(program)) {
    return {
      kind: "service",
      reason: `it needs ${program}${containerEngine(machine) ? "" : ", which this machine lacks"}`,
    };
  }
  const lasting = uses.some((line) =>
    /compose .*\b(up|run|start|exec)\b| run (.* )?(-[it]*d[it]*|--detach|--name)\b| (build|buildx) .*(-t|--tag)[ =]|^\S+ (tag|load|\w+ create) /.test(
      line,
    ),
  );
  return lasting
    ? { kind: "system", reason: "it leaves containers or images on this machine", unsure: true }
    : undefined;
}

/** The job that a step is in. */
export interface StepSurroundings {
  files: RepoFiles;
  machine: LocalMachine;
  /** Its tasks so far. */
  earlier: Runnable[];
  /** The images of the services that it gets. */
  images: string[];
  fetched: Fetched;
}

/** What speaks against a step's own commands, whatever was left out before it. */
export function obstaclesIn(
  task: Runnable,
  reached: Reached[],
  { files, machine, earlier, images, fetched }: StepSurroundings,
): Obstacle[] {
  const { script, env, cwd } = task;
  const stray = strayIn(files, task);
  const database = databaseChange(reached, Object.fromEntries(variablesIn(script, env)), images);
  const lines = reached.map(({ words }) => lineOf(words));
  const variable = runnerOnlyVariable(script, env);
  const found: (Obstacle | undefined | false | "")[] = [
    systemObstacle(reached),
    installsABuild(reached, [...earlier, task]) && {
      kind: "system",
      reason: "it may install into the system's folders",
      unsure: true,
      isNeeded: true,
    },
    stray && {
      kind: "system",
      reason: `it may ${STRAYS[stray.does]} (${stray.program}${stray.via ? `, in ${stray.via}` : ""})`,
      unsure: true,
      isNeeded: stray.does === "writes",
    },
    database && {
      kind: "service",
      reason: `it may change a database of yours (${programOf(database.words)})`,
      unsure: true,
      isNeeded: true,
    },
    fetched.leavesTheCommit(task) && {
      kind: "runner",
      reason: "it moves to another commit",
    },
    lines.some((line) => /^git (-\S+ \S+ )*commit\b/.test(line)) &&
      !/git init|\bcd /.test(script) &&
      !isRoutine(script) && { kind: "runner", reason: "it makes a commit", unsure: true },
    (/\/(home|Users)\/runner\//.test([script, ...Object.values(env)].join(" ")) || /^\/(?!tmp\b)/.test(cwd)) && {
      kind: "runner",
      reason: "it uses a path on the runner",
    },
    variable && { kind: "runner", reason: `it uses $${variable}, which only a runner has` },
    containerObstacle(lines, machine),
    lines.some((line) => line.startsWith("gh release")) && {
      kind: "secret",
      reason: "it uses your GitHub login",
      unsure: true,
    },
    fetched.obstacleFor(task),
    commandsIn(script).some(([program = ""]) => program.startsWith("${{") && !program.includes("/")) && {
      kind: "expression",
      reason: "an earlier step decides what it runs",
      unsure: true,
    },
  ];
  return found.filter((one) => typeof one === "object");
}

/** Whether it starts a server for later steps, which would end with this one. */
export function leavesAServer(script: string): boolean {
  const [, after] = /(?<![&>])&[ \t]*(?:\n|$)(?!.*\bwait\b(?!-))(.*)$/s.exec(script) ?? [];
  return (
    after !== undefined &&
    commandsIn(after).every((words) => /^(sleep|wait-on|curl|echo|nc|disown|for|break|exit)$/.test(programOf(words)))
  );
}

/** What the steps that were left out would have given to the later ones, which must not fail for the lack of it. */
export class Gaps {
  /** Set by a step that publishes, since what follows one is usually the rest of the release. */
  release?: Obstacle;
  /** Whether a step that could have made files is left out. */
  hasLostWork = false;
  /** Set by a step that builds and tests may need. */
  private broken?: Obstacle;
  /** A lint needs no more than that. */
  private installsAreWhole = true;
  private readonly paths = new Map<string, string>();
  private readonly provided = new Set<string>();

  constructor(
    private readonly files: RepoFiles,
    private readonly machine: LocalMachine,
  ) {}

  provide(names: string[] = []): void {
    for (const name of names) this.provided.add(name);
  }

  followPublishing(): void {
    this.release ??= { kind: "publishes", reason: "it follows a step that publishes", unsure: true };
  }

  /** All that follows may need this step, and what uses its folder does. */
  breakAt(name: string, path?: string): void {
    this.hasLostWork = true;
    this.broken ??= { kind: "condition", reason: `it may need "${name}", which is left out`, unsure: true };
    if (path) this.paths.set(path, name);
  }

  /** The new files that its text shows it to write will not be there. */
  lackFilesOf(name: string, task: Runnable): void {
    const written = commandsIn(task.script)
      .flatMap(pathsWrittenBy)
      .filter((path) => /^[\w.][\w./-]+$/.test(path));
    for (const path of written.map((one) => join(task.cwd, one, ".").replace(/\/$/, ""))) {
      if (!this.files.has(path) && this.files.below(path).length === 0) this.paths.set(path, name);
    }
  }

  leftOut(name: string, task: Runnable, { kind, isNeeded }: Obstacle): void {
    this.hasLostWork ||= !onlyReads(task.script) && kind !== "publishes";
    if (/^install /i.test(name)) this.provide(name.toLowerCase().split(" "));
    const commands = commandsIn(task.script);
    this.lackFilesOf(name, task);
    const prepares = commands
      .map(lineOf)
      .some((script) => isRoutine(script) && !onlyReads(script) && !runsTests(this.files, { ...task, script }));
    this.installsAreWhole &&= !prepares;
    const clone = clonedInto(task);
    const serves = leavesAServer(task.script) || startsAServer(reach(this.files, task));
    const setsUp = kind === "system" && /\b(set ?up|prepare|start|configure)\b/i.test(name);
    if (prepares || clone || serves || setsUp || isNeeded) this.breakAt(name, clone);
  }

  obstaclesFor(task: Runnable, reached: Reached[], doubt: Obstacle | undefined): Obstacle[] {
    const words = commandsIn(task.script).flatMap((one) => one.map((word) => join(task.cwd, word)));
    const absent = [...this.paths].find(
      ([path]) => path === "." || [task.cwd, ...words].some((one) => `${one}/`.startsWith(`${path}/`)),
    );
    const tool = this.lackedBy(reached, task);
    const found: (Obstacle | undefined | false | "")[] = [
      absent && { kind: "condition", reason: `it needs "${absent[1]}", which is left out` },
      tool && { kind: "system", reason: `it needs ${tool}, which CI installs and this machine lacks` },
      !isInstall(task.script) && !(this.installsAreWhole && onlyReads(task.script)) && this.broken,
      !isRoutine(task.script) && (this.release ?? (!(doubt?.isOfTheJob && isIdle(task.script)) && doubt)),
    ];
    return found.filter((one) => typeof one === "object");
  }

  private lackedBy(reached: Reached[], { env }: Runnable): string | undefined {
    const { machine, provided } = this;
    const hasRust = (name: string): boolean =>
      machine.rustup.some(
        (one) => one === name || (one.startsWith(`${name}-`) && !/^-\d/.test(one.slice(name.length))),
      );
    for (const { words } of reached) {
      const line = lineOf(words);
      const [, channel = env.RUSTUP_TOOLCHAIN, subcommand] = /^cargo(?: \+(\S+))? (\S+)/.exec(line) ?? [];
      const target = /--target[ =](\S+)/.exec(line)?.[1] ?? "";
      if (subcommand && channel && channel !== "stable" && !hasRust(channel)) return `Rust ${channel}`;
      if (subcommand && provided.has(target) && !hasRust(target)) return `the Rust target ${target}`;
      const programs = [words[0] ?? "", ...(subcommand ? [`cargo-${subcommand}`] : [])];
      const lacked = programs.find((program) => {
        const isProvided =
          provided.has(program) ||
          (Object.hasOwn(PACKAGES, program) && [...provided].some((name) => PACKAGES[program]?.test(name)));
        return isProvided && !BUILT_IN.test(program) && !machine.has(program);
      });
      if (lacked) return lacked;
    }
    return undefined;
  }
}
