// The shell that install-hook writes. It uses only builtins and git, which git puts on a hook's PATH, however bare.

/** The clone's git setting that says where drover is, so that no hook holds a machine's path. */
export const LOCATION_KEY = "drover.bin";

/** The clone's git setting without which the post-commit hook does nothing, so that committing it decides for nobody. */
export const ON_COMMIT_KEY = "drover.onCommit";

/** Added to the name of a hooks folder, it names the folder that keeps the hooks which drover replaced. */
export const KEPT_SUFFIX = ".before-drover";

/** One of git's hooks, in each form that drover may join it. */
export interface Hook {
  name: "pre-push" | "post-commit";
  /** For a repository with no other hook of this name. It is fit to commit. */
  plain: string;
  /** Runs the hook that `findOther` puts in `$other`, and then drover. */
  chained(findOther: string): string;
  /** For the top of someone's own hook. */
  line: string;
  lefthookLines(anyFile: string): string;
}

const FIND_DROVER = `  drover=node_modules/.bin/drover
  [ -x "$drover" ] || drover=$(git config ${LOCATION_KEY}) || true
  [ -x "$drover" ] || drover=$(command -v drover) || return`;

const DROVER = `"$(git config ${LOCATION_KEY} || echo drover)"`;

const RUN_PRE_PUSH = `run_drover() {
${FIND_DROVER}
  "$drover" hook pre-push "$@"
}`;
const CALL_PRE_PUSH = `run_drover "$@" ||
  echo "drover could not run, so no result was posted. Install it, then run: drover post <commit>" >&2`;
const OR_NOT_POSTED = `|| echo "drover could not run, so no result was posted" >&2`;

export const PRE_PUSH: Hook = {
  name: "pre-push",
  plain: `#!/bin/sh
# Posts drover's results for the commits being pushed. It never stops a push.
${RUN_PRE_PUSH}

${CALL_PRE_PUSH}
`,
  // drover goes last: the other hook may refuse the push, or take longer than drover waits for the commit to arrive.
  chained: (findOther) => `#!/bin/sh
# Written by drover install-hook. Runs the other pre-push hook, then posts drover's results.
${findOther}

${RUN_PRE_PUSH}

refs=
while IFS= read -r ref; do
  refs="$refs$ref
"
done

if [ -x "$other" ]; then
  printf %s "$refs" | "$other" "$@" || exit
fi
printf %s "$refs" | ${CALL_PRE_PUSH}
`,
  // It leaves git's input unread for the lines below it.
  line: `refs=$(mktemp) && { cat >"$refs"; ${DROVER} hook pre-push "$@" <"$refs" ${OR_NOT_POSTED}; exec <"$refs"; rm "$refs"; }`,
  // lefthook skips a command when HEAD has nothing new, whatever is being pushed, unless it has a file of its own.
  lefthookLines: (anyFile) => `pre-push:
  commands:
    drover:
      files: echo ${anyFile}
      run: '${DROVER} hook pre-push "{1}" "{2}" ${OR_NOT_POSTED} # {files}'
      use_stdin: true`,
};

const IS_OFF = `[ "$(git config --local --bool ${ON_COMMIT_KEY})" != true ]`;
const OR_NOT_STARTED = `|| echo "drover could not run, so no check was started" >&2`;
const RUN_POST_COMMIT = `run_drover() {
${FIND_DROVER}
  "$drover" hook post-commit
}

${IS_OFF} ||
  run_drover ${OR_NOT_STARTED}`;
const POST_COMMIT_LINE = `${IS_OFF} || ${DROVER} hook post-commit ${OR_NOT_STARTED}`;

export const POST_COMMIT: Hook = {
  name: "post-commit",
  plain: `#!/bin/sh
# Starts a check of each commit, for those who have run: drover install-hook --on-commit
${RUN_POST_COMMIT}
`,
  chained: (findOther) => `#!/bin/sh
# Written by drover install-hook. Runs the other post-commit hook, then starts a check of the commit.
${findOther}
[ ! -x "$other" ] || "$other" "$@"

${RUN_POST_COMMIT}
`,
  line: POST_COMMIT_LINE,
  lefthookLines: () => `post-commit:
  commands:
    drover:
      run: '${POST_COMMIT_LINE}'`,
};

export function wrappingHook({ name, chained }: Hook): string {
  return chained(`other=\${0%/*}${KEPT_SUFFIX}/${name}`);
}

// Looked up at every run, so that a later change to the global setting takes effect.
export const FIND_SHADOWED: string = `other=$(
  git config --global --includes --type=path core.hooksPath ||
    git config --system --includes --type=path core.hooksPath ||
    echo "$(git rev-parse --git-common-dir)/hooks"
)/\${0##*/}`;

/** Stands in for a hook that the clone's own core.hooksPath hides. */
export const FORWARDING_HOOK: string = `#!/bin/sh
# Written by drover install-hook. Runs the hook that git would run without this clone's core.hooksPath.
${FIND_SHADOWED}
[ -x "$other" ] || exit 0
exec "$other" "$@"
`;

/** Whether a hook or a hook manager's config runs drover, under either of its names, outside a comment. */
export function callsDrover({ name }: Hook, text: string | undefined): boolean {
  return new RegExp(String.raw`^(?![ \t]*#).*(drover|local-check).*\bhook\W+${name}\b`, "im").test(text ?? "");
}
