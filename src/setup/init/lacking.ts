import { TOML_CONFIG_FILE } from "../../config/names.ts";
import { commandsIn } from "../../scripts/shell/commands.ts";
import { onlyPrints } from "../../scripts/shell/kinds.ts";
import type { DraftJob } from "./draft.ts";

/** A step that `init` would write today, and that the config does not have. */
export interface Lack {
  job: string;
  name: string;
  script: string;
}

function stringsIn(data: unknown): string[] {
  if (typeof data === "string") return [data];
  if (Array.isArray(data) && data.every((item) => typeof item === "string")) return [data.join(" ")];
  return typeof data === "object" && data !== null ? Object.values(data).flatMap(stringsIn) : [];
}

/** Words alone, so that a command reads the same as shell text, as a list, and within TypeScript. */
function wordsOf(text: string): string {
  const bare = text.replace(/\$\{\{.*?\}\}|ctx\.(worktree|sha|cacheDir)|["'\\]/g, " ");
  return ` ${(bare.match(/[\w./:@=*-]+/g) ?? []).filter((word) => word !== "run").join(" ")} `;
}

function commandsOf(file: string, text: string): string[] {
  if (file !== TOML_CONFIG_FILE)
    return [text.replace(/^[^\S\r\n]*\/\/.*|\bname: *(["'`]).*?\1/gm, "").replaceAll("\\n", "\n")];
  try {
    const { checks } = Bun.TOML.parse(text) as { checks?: Record<string, unknown>[] };
    return (checks ?? []).flatMap(({ run, script, cwd }) => stringsIn({ run, script, cwd }));
  } catch {
    // `drover check` says what is wrong with it.
    return [];
  }
}

/** Compares texts, since `init` runs no code: a command that a TypeScript config puts together is not recognised. */
export function lackingIn(file: string, text: string, jobs: DraftJob[]): Lack[] {
  const texts = commandsOf(file, text).map(wordsOf);
  const has = (words: string): boolean => texts.some((one) => one.includes(wordsOf(words))) || !wordsOf(words).trim();
  return jobs.flatMap((job) =>
    job.tasks
      .filter(({ script, cwd }) => {
        const isThere = commandsIn(script).every((words) => has(words.join(" "))) && (cwd === "." || has(cwd));
        return !isThere && !onlyPrints(script);
      })
      .map(({ name, script }) => ({ job: job.name, name, script })),
  );
}
