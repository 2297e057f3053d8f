import { join } from "node:path";
import { isBerry, managerOf } from "../managers.ts";
import { dependenciesOf, readManifest } from "../manifest.ts";
import type { RepoFiles } from "../repo-files.ts";
import { usesNetwork } from "../shell/effects.ts";
import { isInstall, onlyPrints } from "../shell/kinds.ts";
import { receives, type ShellTask } from "../shell-task.ts";
import { type ScriptCall, scriptCall, scriptsNamed } from "./calls.ts";
import { type Effect, effectByName, effectOf, interfere, isPortable, UNKNOWN_EFFECT } from "./effects.ts";
import { bash, chainOf, commandLine, type Link, shellText } from "./shell-text.ts";
import { dependenciesFirst, type Package, readWorkspace, unrelatedTo } from "./workspace.ts";
import { type WorkspaceCall, workspaceCall } from "./workspace-calls.ts";

/** A step's command, or one of the commands that it comes down to. */
export interface Part extends Pick<ShellTask, "name" | "argv" | "script" | "cwd"> {
  effects: Effect[];
  /** It stood in a script's text, and now runs outside that script. */
  isLifted?: boolean;
  package?: Package;
  /** What it leaves that another package could use without depending on its own. */
  leaves?: "nothing" | "files" | "anything";
  ignore?: string[];
  /** An install that leaves the project's own `prepare` to the part after it. */
  preparesLater?: boolean;
}

/** Where a command stands: in a step, or in the scripts that led to it. */
interface Place {
  cwd: string;
  manager?: string;
  inside: string[];
}

export interface SplitOptions {
  /** The repository reads the variables that tell a script its name or its package's. */
  readsScriptVariables: boolean;
  /** How far commands are taken apart. */
  depth: "packages" | "scripts" | "none";
}

const RUN_ALL = ["npm-run-all", "npm-run-all2"];
/** The packages that supply each. */
const RUNNERS: Record<string, string[]> = {
  ...{ "run-s": RUN_ALL, "run-p": RUN_ALL, "npm-run-all": RUN_ALL, "npm-run-all2": RUN_ALL },
  ...{ turbo: ["turbo"], lerna: ["lerna"] },
};

const isUnknown = ({ effects }: Part): boolean => effects.includes(UNKNOWN_EFFECT);

function sideBySide(all: Part[]): boolean {
  const parts = all.filter(({ script }) => !onlyPrints(script) && !script.endsWith(" --version"));
  const overlaps = (one: Part, at: number): boolean =>
    !interfere(one.effects, parts[at + 1]?.effects ?? [UNKNOWN_EFFECT]);
  return parts.some((one, at) => one.package || overlaps(one, at));
}

/** Takes commands apart. */
export class Splitter {
  constructor(
    private readonly files: RepoFiles,
    private readonly options: SplitOptions,
  ) {}

  /** The task's parts where some can run side by side, and else the task as one part. */
  split(task: ShellTask): Part[] {
    const { name, argv, script, cwd, env } = task;
    const whole = { name, argv, script, cwd };
    const links = chainOf(shellText(task));
    const changesRules = Object.keys(env).some((variable) => /^p?npm_config_.*(script|workspace)/i.test(variable));
    if (!links || task.id || changesRules || cwd.includes("${{") || isInstall(script) || receives(task))
      return [{ ...whole, effects: [UNKNOWN_EFFECT] }];
    const found = links.flatMap((link) => this.command(link, { cwd, inside: [] }));
    // An install is reused for far longer than what follows it in the step.
    const canSplit = this.options.depth !== "none";
    const hasInstall = links.length > 1 && links.some(({ text }) => isInstall(text));
    return canSplit && hasInstall ? found : this.either(whole, found, canSplit);
  }

  /**
   * An install whose `prepare` only builds, as two parts, so that a change to the sources keeps the dependencies. Any
   * other script might edit those.
   */
  installThenBuild({ name, argv, script, cwd, env, id }: ShellTask): Part[] | undefined {
    const [manager = ""] = argv;
    const isPlain = /^p?npm (ci|install|i)( --(no-)?(frozen-lockfile|audit|fund|package-lock|offline))*$/.test(script);
    const settings = [this.settingsIn(cwd), ...Object.keys(env)].join("\n");
    const changesScripts = /ignore.?scripts|script.?shell|NODE_ENV|production|omit/i.test(settings);
    // A folder may be a member of a workspace, and a link to the package itself needs its build.
    const isLinked = cwd !== "." || /"(file|link|portal|workspace):/.test(this.files.text("package.json"));
    if (!isPlain || id || changesScripts || isLinked || this.options.depth === "none") return;
    const others = ["preprepare", "postprepare", "dependencies"].some((one) => Object.hasOwn(this.scriptsIn(cwd), one));
    if (others || !this.scriptsIn(cwd).prepare || readWorkspace(this.files, cwd, manager)?.packages.length) return;
    const call = { manager, scripts: ["prepare"], args: [], together: false };
    const effects = this.script("prepare", call, { cwd, inside: [] }).flatMap((part) => part.effects);
    if (!effects.every(({ kind }) => kind === "builds" || kind === "reads")) return;
    const build = `${manager} run prepare`;
    return [
      { name, argv, script, cwd, effects: [UNKNOWN_EFFECT], preparesLater: true },
      { name: build, argv: build.split(" "), script: build, cwd, effects: [UNKNOWN_EFFECT] },
    ];
  }

  private either(whole: Omit<Part, "effects">, parts: Part[], canSplit: boolean = true): Part[] {
    if (canSplit && sideBySide(parts)) return parts;
    return [{ ...whole, effects: parts.flatMap(({ effects }) => effects) }];
  }

  private command(link: Link, place: Place): Part[] {
    const whole = { name: link.text, argv: this.argvOf(link, place), script: link.text, cwd: place.cwd };
    if (this.lacksRunner(link, place.cwd)) return [{ ...whole, effects: [UNKNOWN_EFFECT] }];
    const everywhere = workspaceCall(this.files, link.words, place.cwd);
    if (everywhere) return this.packages(everywhere, link.words, place) ?? [{ ...whole, effects: [UNKNOWN_EFFECT] }];

    const bare = link.words.slice(link.words.findIndex((word) => !/^(\w+=.*|cross-env|env)$/.test(word)));
    const call = scriptCall(bare, place.manager);
    const names = call ? this.namesIn(call, place.cwd) : [];
    if (!call || names.length === 0) {
      return [{ ...whole, effects: [effectOf(this.files, link, place.cwd)], isLifted: place.manager !== undefined }];
    }
    const parts = names.flatMap((name) => this.script(name, call, place));
    const isPlain = bare.length === link.words.length && call.args.length === 0;
    return this.either(whole, parts, isPlain && !(call.together && parts.some(isUnknown)));
  }

  /** Parts take a task runner's place. One that is not installed must still fail. */
  private lacksRunner({ words }: Link, cwd: string): boolean {
    const runner = words[0] === "npx" ? undefined : words.slice(0, 3).find((word) => Object.hasOwn(RUNNERS, word));
    const manifests = [cwd, "."].flatMap((folder) => readManifest(this.files, join(folder, "package.json")) ?? []);
    const declared = manifests.flatMap((manifest) => Object.keys(dependenciesOf(manifest)));
    return runner !== undefined && !RUNNERS[runner]?.some((name) => declared.includes(name));
  }

  private scriptsIn(cwd: string): Record<string, string> {
    return readManifest(this.files, join(cwd, "package.json"))?.scripts ?? {};
  }

  /** None unless each name and pattern finds a script, since a command that fails must go on failing. */
  private namesIn({ scripts }: ScriptCall, cwd: string): string[] {
    const found = scripts.map((pattern) => scriptsNamed(pattern, Object.keys(this.scriptsIn(cwd))));
    return found.some((names) => names.length === 0) ? [] : [...new Set(found.flat())];
  }

  private script(name: string, { manager, args }: ScriptCall, { cwd, inside }: Place): Part[] {
    const argv = [manager, "run", name];
    const whole = { name: argv.join(" "), argv, script: commandLine(argv), cwd };
    const scripts = this.scriptsIn(cwd);
    const stages = [`pre${name}`, name, `post${name}`].filter((stage) => Object.hasOwn(scripts, stage));
    const chains = stages.map((stage) => chainOf(`${scripts[stage]} ${stage === name ? commandLine(args) : ""}`));
    const id = join(cwd, name);
    if (inside.includes(id) || stages.some((stage) => scripts[stage]?.includes("\n")) || chains.includes(undefined)) {
      return [{ ...whole, effects: [UNKNOWN_EFFECT] }];
    }
    const links = chains.flatMap((chain) => chain ?? []);
    const parts = links.flatMap((link) => this.command(link, { cwd, manager, inside: [...inside, id] }));
    const [only] = links;
    if (only && parts.length === 1 && parts.every(isUnknown)) {
      return [{ ...whole, effects: [effectByName(this.files, name, only, cwd)] }];
    }
    const losesVariables = this.options.readsScriptVariables && parts.some(({ isLifted }) => isLifted);
    return this.either(
      whole,
      parts,
      !losesVariables && (stages.length === 1 || (sideBySide(parts) && this.runsHooks(manager, cwd))),
    );
  }

  private settingsIn(cwd: string): string {
    const paths = [...new Set([".npmrc", join(cwd, ".npmrc"), "pnpm-workspace.yaml"])];
    return paths.map((path) => this.files.text(path)).join("\n");
  }

  /** Whether `pre` and `post` scripts are certain to run. */
  private runsHooks(manager: string, cwd: string): boolean {
    if (/ignore-?scripts|pre-?post-?scripts/i.test(this.settingsIn(cwd))) return false;
    const pinned = readManifest(this.files, "package.json")?.packageManager ?? "";
    return manager === "npm" || (manager === "pnpm" && Number(/^pnpm@(\d+)/.exec(pinned)?.[1]) >= 9);
  }

  /** A command from a script goes through its package manager, which gives it the script's PATH. */
  private argvOf({ text, words }: Link, { cwd, manager }: Place): string[] {
    const isLiteral = commandLine(words) === text && !words[0]?.includes("=");
    if (!manager || words[0] === manager) return isLiteral ? words : bash(text);
    // npm would hand that setting on, and any npx in the command would fail on it.
    if (manager === "npm") return ["npm", "exec", "-c", `unset npm_config_call; ${text}`];
    if (manager === "bun") return ["bun", "run", "sh", "-c", text];
    if (manager === "pnpm") return ["pnpm", "exec", ...(isLiteral ? words : ["sh", "-c", text])];
    return isBerry(this.files, cwd) ? ["yarn", "exec", text] : ["yarn", "exec", "--", "sh", "-c", text];
  }

  private leavingsOf(name: string, { script, cwd, effects }: Pick<Part, "script" | "cwd" | "effects">): Part["leaves"] {
    const isNamedACheck = /^(test|e2e|lint|types|type-?check|check)\b/.test(name);
    const writes = ({ kind }: Effect): boolean => kind === "builds" || (kind === "unknown" && !isNamedACheck);
    if (!effects.some(writes)) return "nothing";
    return isPortable(script, effects) && !usesNetwork(this.files, { script, cwd, env: {} }) ? "files" : "anything";
  }

  private packages(call: WorkspaceCall, [program = ""]: string[], place: Place): Part[] | undefined {
    const isManager = /^(npm|pnpm|yarn|bun)$/.test(program);
    const manager = isManager ? program : managerOf(this.files, place.cwd);
    const workspace = this.options.depth === "packages" ? readWorkspace(this.files, place.cwd, manager) : undefined;
    if (!workspace) return undefined;
    const takesRoot = call.mayTakeRoot || /include-?workspace-?root/i.test(this.settingsIn(place.cwd));
    const own = Object.keys(this.scriptsIn(place.cwd)).filter((name) => !place.inside.includes(join(place.cwd, name)));
    if (takesRoot && own.some((name) => call.scripts.has(name))) return undefined;

    const packages = call.sorted ? dependenciesFirst(workspace.packages) : workspace.packages;
    const parts: Part[] = [];
    for (const [name, selects] of call.scripts) {
      const selected = packages.filter((one) => selects(one, packages));
      const having = selected.filter(({ manifest }) => Object.hasOwn(manifest.scripts, name));
      if (having.length < selected.length && !call.optional) return undefined;
      for (const one of having) {
        const [argv, cwd] = [[manager, "run", name], one.folder];
        const inner = this.script(name, { manager, scripts: [name], args: [], together: false }, { ...place, cwd });
        const [effects, ignore] = [inner.flatMap((part) => part.effects), unrelatedTo(one, workspace)];
        parts.push({
          name: `${one.name} ${name}`,
          argv,
          script: commandLine(argv),
          cwd,
          effects,
          package: one,
          leaves: this.leavingsOf(name, { script: commandLine(argv), cwd, effects }),
          ignore,
        });
      }
    }
    return parts.length > 0 ? parts : undefined;
  }
}
