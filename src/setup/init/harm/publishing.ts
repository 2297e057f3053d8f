import { basename } from "node:path";
import { INERT, programOf, type Words } from "../../../scripts/shell/commands.ts";
import { isInstall } from "../../../scripts/shell/kinds.ts";
import type { Reached } from "../../../scripts/shell/reach.ts";

const VERB = /^((re|pre|post|un)?(deploy|publish|release)(s|ing|ment)?|push|upload|ship(it)?|promote|rollout)$/;
const ABOUT_CHECKING = /^(test|tests|check|lint|verify|validate|build|assemble|bundle|compile)$/;
const TOOL =
  /^(semantic-release|release-(it|please|plz)|goreleaser|gh-pages|ghp-import|pkg-pr-new|vercel|netlify(-cli)?|surge|heroku|flyctl|railway|codecov(cli)?|coveralls|chromatic|shipjs|sentry-cli|ansible-playbook|s3cmd|rclone|lftp)$/;
// Names too short or common to count anywhere but as the program. Here they would use the developer's own logins.
const PROGRAM = /^(np|gh|glab|tea|aws|az|gcloud|gsutil|doctl|kubectl|eb|fly|ssh|scp|sftp|ftp|fastlane|mike|argocd)$/;
const PHRASE = new RegExp(
  [
    /\b(terraform|tofu|terragrunt|pulumi|cdk|helm|helmfile|skaffold)\b.* (apply|destroy|up|upgrade|install|sync|run)\b/,
    /\b(docker|podman|npm|helm registry) login\b|\b(npm|pnpm|yarn|lerna|changeset) (version \w|dist-tag|deprecate)/,
    /\b(cargo|gem) yank\b|\beas (submit|update)\b|\b(skopeo|crane) (copy|cp)\b|\bnotarytool\b|\bjib(:build)?$/,
    /^rsync .*(\S:|\$)|type=registry|push=true| --(push|upload\S*)( |=|$)|^(?!docker).* --publish(?![ =]never)/,
    /\bauto (canary|next|latest|comment|label)\b|\b(wrangler|supabase)\b.* --(remote|linked)\b|\bwrangler (secret|delete)\b/,
    /\b(nexus-staging|central-publishing):|\b(serverless|sls) remove\b|\bnpm (owner|access) /,
    /^(?!pipenv).* --deploy( |$)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
);
const SENDS = / (-X ?|--request[ =]|--method[ =])(POST|PUT|PATCH|DELETE)| --(data|form|json|post)|hook|deploy/i;
// `-f` only makes curl fail on an error, and `-F` sends a form.
const SENDING_FLAG = / -[a-zA-Z]*[dFT]/;
const LOOK_ALIKE =
  /^(\S*(lsb|os)[_-]release|ctest)( |$)|^(npm|pnpm|cargo|deno|jsr) publish .*--dry-run( |$)|^gh (release download|--version)\b/;
const LOOPBACK = /\b(localhost|127\.0\.0\.1|0\.0\.0\.0)\b/;
const TAKES_A_NAME = /^(-c|--?config(uration)?|--(profile|mode|preset|target|package|features|buildtype))$/;

function partsOf(name: string): string[] {
  return (
    name
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .match(/[a-z]+/g) ?? []
  );
}

/** For the name of a job, a step or a workflow: "Build and deploy" mentions it, "Deploy docs" also starts with it. */
export function mentionsPublishing(name: string): boolean {
  return partsOf(name).some((part) => VERB.test(part));
}

export function startsWithPublishing(name: string): boolean {
  const parts = partsOf(name);
  return VERB.test(parts[0] ?? "") && !parts.some((part) => ABOUT_CHECKING.test(part));
}

/** A subcommand, script or target. `build:release` is a build, and `build-and-deploy` is not. */
function namesPublishing(name: string): boolean {
  const parts = partsOf(name);
  return mentionsPublishing(name) && (!ABOUT_CHECKING.test(parts[0] ?? "") || parts.includes("and"));
}

function publishes(words: Words): boolean {
  const program = programOf(words);
  const text = [program, ...words.slice(1)].join(" ");
  if (
    LOOK_ALIKE.test(text) ||
    INERT.test(program) ||
    isInstall(text) ||
    /^(command|which|type|git stash|(apt-get|apt|brew) .*install)\b/.test(text)
  )
    return false;
  if (/^(curl|wget|https?)$/.test(program))
    return (SENDS.test(text) || SENDING_FLAG.test(text)) && !LOOPBACK.test(text);
  if (PROGRAM.test(program) || PHRASE.test(text) || words.some((word) => TOOL.test(programOf([word])))) return true;
  return words.some((word, at) => {
    if (at > 0 && (/^[-$]|=|^Release$/.test(word) || TAKES_A_NAME.test(words[at - 1] ?? ""))) return false;
    const isScript = /\.(sh|bash|[cm]?[jt]s|py|rb|pl|ps1)$/.test(word) && !/[._](test|spec)\./.test(word);
    return (at === 0 || isScript || !/[/.]/.test(word)) && namesPublishing(basename(word));
  });
}

/** Why these commands could publish, deploy, push or release. In doubt, they could. */
export function publishingReason(reached: Reached[]): string | undefined {
  const found = reached.find(({ words }) => publishes(words));
  if (!found) return undefined;
  // Only the program is named, so that the config holds no such command even in a comment, and no argument's secret.
  return `it calls ${programOf(found.words)}${found.via ? `, in ${found.via}` : ""}`;
}

export function isPublishingAction(name: string): boolean {
  if (/(upload|download)-artifact|upload-sarif|test-result/.test(name)) return false;
  return (
    mentionsPublishing(name) ||
    /pages|login|credentials|\/auth$|commit$|auto-commit|create-pull|changesets|releaser|ssh|scp|ftp|vercel|netlify|wrangler|codecov|coveralls/i.test(
      name,
    )
  );
}
