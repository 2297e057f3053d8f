import type { Draft, DraftCheck } from "./draft.ts";
import { installInputs } from "./install-inputs.ts";
import { comment, group, listLiteral, recordLiteral, stringLiteral } from "./literal.ts";
import { dependenciesOf, readManifest } from "./manifest.ts";
import { describeOmissions } from "./omissions.ts";
import type { RepoFiles } from "./repo-files.ts";
import { installsWithPip } from "./shell/kinds.ts";
import { reach } from "./shell/reach.ts";

const CONTEXT_MEMBERS: Record<string, string> = {
  env: "env: Record<string, string | undefined>",
  sha: "sha: string",
  worktree: "worktree: string",
  cacheDir: "cacheDir: string",
  exec: "exec(command: string[], options?: object): Promise<void>",
  capture: "capture(command: string[]): Promise<{ stdout: string }>",
};

const VIRTUAL_ENVIRONMENT = `// pip installs into a fresh environment, not into your own.
async (ctx: Context) => {
  ctx.env.VIRTUAL_ENV = ctx.cacheDir + "/venv";
  await ctx.exec(["python3", "-m", "venv", "--clear", ctx.env.VIRTUAL_ENV]);
  const path = await ctx.capture(["printenv", "PATH"]);
  ctx.env.PATH = ctx.env.VIRTUAL_ENV + "/bin:" + path.stdout.trim();
}`;

export function needsVirtualEnvironment(files: RepoFiles, { checks }: Draft): boolean {
  return checks.some((check) => reach(files, check).some(({ words }) => installsWithPip(words)));
}

/** The variables that every check has alike, which are then written once. */
function sharedEnv([first, ...rest]: DraftCheck[]): Record<string, string> {
  const shared = Object.entries(first?.env ?? {}).filter(([name, value]) =>
    rest.every(({ env }) => env[name] === value),
  );
  return { CI: "true", ...Object.fromEntries(shared) };
}

function renderRun({ argv, cwd, env }: DraftCheck, shared: Record<string, string>): string {
  const own = Object.entries(env).filter(([name, value]) => shared[name] !== value);
  const options = [
    ...(cwd === "." ? [] : [`cwd: ${stringLiteral(cwd)}`]),
    ...(own.length > 0 ? [`env: ${recordLiteral(Object.fromEntries(own))}`] : []),
  ];
  if (options.length === 0 && !argv.join().includes("\uE000")) return listLiteral(argv);
  return `(ctx: Context) => ctx.exec(${[listLiteral(argv), ...(options.length > 0 ? [group("{", options)] : [])].join(", ")})`;
}

function renderCheck(files: RepoFiles, check: DraftCheck, shared: Record<string, string>): string {
  const keys = [`name: ${stringLiteral(check.name)}`];
  if (check.needs) keys.push(`needs: ${listLiteral(check.needs)}`);
  keys.push(`run: ${renderRun(check, shared)}`);
  if (check.timeoutMinutes) keys.push(`timeout: "${check.timeoutMinutes}m"`);
  const reuse = installInputs(files, check);
  if (reuse) {
    keys.push(
      `// Reused until these change. Remove them if the install comes to run scripts or read other files.\ninputs: ${listLiteral(reuse.inputs)}`,
      `outputs: ${listLiteral(reuse.outputs)}`,
      'env: ["NODE_ENV"]',
      'key: (ctx: Context) => ctx.capture(["npm", "version"])',
    );
  }
  return group("{", keys);
}

function renderBody(files: RepoFiles, draft: Draft): string {
  const shared = sharedEnv(draft.checks);
  const setups = [`(ctx: Context) => void Object.assign(ctx.env, ${recordLiteral(shared)})`];
  if (needsVirtualEnvironment(files, draft)) setups.push(VIRTUAL_ENVIRONMENT);
  if (draft.simulator) setups.push("phone.setup");
  const checks = draft.checks.map((check) => renderCheck(files, check, shared));
  const order = "// The checks share one checkout. One without `needs` waits for all those before it.";
  return group("{", [`setup: ${group("[", setups)}`, `${order}\nchecks: ${group("[", checks)}`]);
}

/** The text of the config. The project's own type check and formatter will see it too. */
export function renderConfig(files: RepoFiles, draft: Draft): string {
  const manifest = readManifest(files, "package.json");
  const packages = manifest ? dependenciesOf(manifest) : {};
  const body = renderBody(files, draft);
  const header = [
    comment(`What \`drover check\` runs on a commit. Made by \`drover init\` from ${draft.from.join(", ")}.`),
    ...describeOmissions(draft.omissions).flatMap(({ title, lines }, at) => [
      "//",
      ...(at === 0 ? ["// A green status says nothing about what is listed here."] : []),
      comment(title),
      ...lines.map((line) => comment(line, "- ")),
    ]),
  ];
  const members = Object.entries(CONTEXT_MEMBERS).filter(([name]) => body.includes(`ctx.${name}`));
  const statements = [
    ...(draft.simulator ? ['import { xcode } from "drover";'] : []),
    "drover" in packages
      ? 'import type { Config, Context } from "drover";'
      : `interface Context {\n${members.map(([, member]) => `  ${member};\n`).join("")}}`,
    ...(draft.simulator ? [`const phone = xcode({ simulator: ${recordLiteral(draft.simulator)} });`] : []),
    `export default ${body}${"drover" in packages ? " satisfies Config" : ""};`,
  ];
  const unformatted = [
    ...("@biomejs/biome" in packages ? ["// biome-ignore format: generated\n"] : []),
    ...("prettier" in packages ? ["// prettier-ignore\n"] : []),
  ].join("");
  return `${[header.join("\n"), ...statements.map((statement) => unformatted + statement)].join("\n\n")}\n`;
}
