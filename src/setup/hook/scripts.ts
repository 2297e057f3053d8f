// The shell that install-hook writes. It uses only builtins and git, which git puts on a hook's PATH, however bare.

/** The clone's git setting that says where drover is, so that no hook holds a machine's path. */
export const LOCATION_KEY = "drover.bin";

/** Added to the name of a hooks folder, it names the folder that keeps the pre-push hook which drover replaced. */
export const KEPT_SUFFIX = ".before-drover";

const WARNING = "drover could not run, so no result was posted. Install it, then run: drover post <commit>";

const RUN_DROVER = `run_drover() {
  drover=node_modules/.bin/drover
  [ -x "$drover" ] || drover=$(git config ${LOCATION_KEY}) || true
  [ -x "$drover" ] || drover=$(command -v drover) || return
  "$drover" hook pre-push "$@"
}`;

const CALL_DROVER = `run_drover "$@" ||
  echo "${WARNING}" >&2`;

/** For a repository with no other pre-push hook. It is fit to commit. */
export const PLAIN_HOOK: string = `#!/bin/sh
# Posts drover's results for the commits being pushed. It never stops a push.
${RUN_DROVER}

${CALL_DROVER}
`;

// drover goes last: the other hook may refuse the push, or take longer than drover waits for the commit to arrive.
function chained(findOther: string): string {
  return `#!/bin/sh
# Written by drover install-hook. Runs the other pre-push hook, then posts drover's results.
${findOther}

${RUN_DROVER}

refs=
while IFS= read -r ref; do
  refs="$refs$ref
"
done

if [ -x "$other" ]; then
  printf %s "$refs" | "$other" "$@" || exit
fi
printf %s "$refs" | ${CALL_DROVER}
`;
}

export const WRAPPING_HOOK: string = chained(`other=\${0%/*}${KEPT_SUFFIX}/pre-push`);

// Looked up at every run, so that a later change to the global setting takes effect.
const FIND_SHADOWED = `other=$(
  git config --global --includes --type=path core.hooksPath ||
    git config --system --includes --type=path core.hooksPath ||
    echo "$(git rev-parse --git-common-dir)/hooks"
)/\${0##*/}`;

/** Stands in for a hook that the clone's own core.hooksPath hides. */
export function forwardingHook(name: string): string {
  if (name === "pre-push") return chained(FIND_SHADOWED);
  return `#!/bin/sh
# Written by drover install-hook. Runs the hook that git would run without this clone's core.hooksPath.
${FIND_SHADOWED}
[ -x "$other" ] || exit 0
exec "$other" "$@"
`;
}

const COMMAND = `"$(git config ${LOCATION_KEY} || echo drover)" hook pre-push`;
const OR_WARN = `|| echo "drover could not run, so no result was posted" >&2`;

/** For the top of someone's own hook. It leaves git's input unread for the lines below it. */
export const LINE_TO_ADD: string = `refs=$(mktemp) && { cat >"$refs"; ${COMMAND} "$@" <"$refs" ${OR_WARN}; exec <"$refs"; rm "$refs"; }`;

/** lefthook skips a command when HEAD has nothing new, whatever is being pushed, unless it has a file of its own. */
export function lefthookLines(anyFile: string): string {
  return `pre-push:
  commands:
    drover:
      files: echo ${anyFile}
      run: '${COMMAND} "{1}" "{2}" ${OR_WARN} # {files}'
      use_stdin: true`;
}

/** Whether a hook or a hook manager's config runs drover, under either of its names, outside a comment. */
export function callsDrover(text: string | undefined): boolean {
  return /^(?![ \t]*#).*(drover|local-check).*\bhook\W+pre-push\b/im.test(text ?? "");
}
