import { join } from "node:path";
import { type DraftCheck, freeName, type Task } from "./draft.ts";
import { commandsIn } from "./shell/commands.ts";
import { isInstall, onlyReads } from "./shell/kinds.ts";

/** Commands that run one after another, once the sequences in `needs` have passed. */
export interface Sequence {
  id: string;
  needs: Sequence[];
  tasks: Task[];
}

const AFFECTS_INSTALLS = /^(NODE|NPM|YARN|PNPM|BUN|PIP|UV|POETRY|CARGO|BUNDLE|COMPOSER)_|^GO|SKIP|INSTALL/i;

function identityOf({ script, env }: Task): string {
  const relevant = Object.entries(env).filter(([name]) => AFFECTS_INSTALLS.test(name) || script.includes(name));
  return JSON.stringify([script, relevant.sort()]);
}

/** An install replaces what the last one of its kind left in that folder. Others, as pip, only add. */
function placeOf(task: Task): string {
  const program = commandsIn(task.script).findLast((words) => isInstall(words.join(" ")))?.[0] ?? "";
  const folder = join(task.cwd, commandsIn(task.script).find(([first]) => first === "cd")?.[1] ?? ".");
  if (!/^(npm|pnpm|yarn|bun|uv|poetry|pipenv|pdm|bundle|composer)$/.test(program))
    return `${task.cwd} ${identityOf(task)}`;
  return `${folder} ${program.replace(/^(pnpm|yarn|bun)$/, "npm")}`;
}

/**
 * Makes checks of jobs that each had a machine to themselves and now share a checkout. An install is done once, and
 * only commands that merely read run side by side: any other waits for all before it, and all after it wait for it.
 */
export function arrange(sequences: Sequence[]): DraftCheck[] {
  const checks: DraftCheck[] = [];
  const installed = new Map<string, DraftCheck>();
  const ends = new Map<Sequence, DraftCheck[]>();
  const upstream = new Map<DraftCheck, Set<DraftCheck>>();
  const several = sequences.filter(({ tasks }) => tasks.length > 0).length > 1;
  const endsOf = (sequence: Sequence): DraftCheck[] => ends.get(sequence) ?? sequence.needs.flatMap(endsOf);

  function add(task: Task, name: string, after: DraftCheck[]): DraftCheck {
    const reads = onlyReads(task.script);
    const rivals = checks.filter((other) => !reads || !onlyReads(other.script));
    const all = new Set([...after, ...rivals].flatMap((other) => [other, ...(upstream.get(other) ?? [])]));
    const unimplied = rivals.filter((rival) => ![...all].some((other) => upstream.get(other)?.has(rival)));
    const needs = [...new Set([...after, ...unimplied])].map((other) => other.name);
    // Without `needs` it waits just as long, and --keep-going runs it after another job's failure.
    const check = {
      ...task,
      name: freeName(name, checks),
      needs: after.length > 0 || (reads && checks.length > 0) ? needs : undefined,
    };
    upstream.set(check, all);
    checks.push(check);
    return check;
  }

  for (const sequence of sequences) {
    let after = sequence.needs.flatMap(endsOf);
    for (const task of sequence.tasks) {
      const installs = isInstall(task.script);
      const earlier = installs ? installed.get(placeOf(task)) : undefined;
      if (earlier && identityOf(earlier) === identityOf(task)) {
        after = [earlier, ...after];
        continue;
      }
      const prefixed = several && !installs && sequence.id !== "" && sequence.id !== task.name.toLowerCase();
      const check = add(task, prefixed ? `${sequence.id}: ${task.name}` : task.name, after);
      if (installs) installed.set(placeOf(task), check);
      after = [check];
    }
    ends.set(sequence, after);
  }
  return checks;
}
