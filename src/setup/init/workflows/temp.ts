import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { follow } from "../../../scripts/shell/reach.ts";
import { placeholder } from "../../../scripts/shell-task.ts";
import type { WorkflowStep } from "./schema.ts";

// Not the end of a longer path or of a URL's host, as in `./tmp`, `"$ROOT"/tmp` and `https://host/tmp`.
const TEMP = /(?:(?<![\w.~*})/-]|[\w})]")|(?<=\s-[a-zA-Z]|:\/\/+))(?:\/var)?\/tmp(?![\w.-])(\/[\w.-]+)?/g;
const IN_A_CONTAINER = /\b(docker|podman)\b.* (run|exec)\b(\\\n|.)*/;
const ON_THE_HOST = /(-v|--volume|source|src|>|--env-file)[ =]*["']?$/;

/** The folders in /tmp that the repository's own scripts name. The steps have to go on agreeing with those. */
export function fixedInTemp(files: RepoFiles, steps: WorkflowStep[], cwd: string = "."): string[] {
  const texts = steps.flatMap((step) => {
    const { scripts, sources } = follow(files, {
      script: step.run ?? "",
      cwd: step["working-directory"] ?? cwd,
      env: {},
    });
    return [...scripts.flatMap(({ text, via }) => (via ? text : [])), ...sources];
  });
  return texts.flatMap((text) => [...text.matchAll(TEMP)].flatMap(([, name]) => name ?? []));
}

/** A runner's /tmp is new for each job, and this machine's is not. */
export function withOwnTemp(text: string, fixed: string[] = []): string {
  const containers = [...text.matchAll(new RegExp(IN_A_CONTAINER, "g"))];
  return text.replace(TEMP, (whole, name: string | undefined = "", at: number) => {
    const isContainers =
      containers.some((call) => at > call.index && at < call.index + call[0].length) &&
      !ON_THE_HOST.test(text.slice(0, at));
    // X11's and the databases' sockets are the machine's.
    const stays = isContainers || fixed.includes(name) || /^\/\.(X|s\.)|^\/mysql\.sock/.test(name);
    return stays ? whole : placeholder("temp") + name;
  });
}
