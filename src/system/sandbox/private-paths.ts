import { existsSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { namesIn, physical } from "../files.ts";
import { userPath, words } from "../user-paths.ts";

/** On Linux, confined code has empty ones of its own. */
export const SYSTEM_TEMPS: string[] = ["/tmp", "/var/tmp"].map(physical);

/** Homes, and the usual places for projects. */
const COVERED = words("/home /Users /root /mnt /media /run/media /srv /Volumes /var/www /workspace /workspaces");

/** Nothing would run without these, even where one is the home or holds a clone. */
const SYSTEM_FOLDER =
  /^(\/private)?\/(|s?bin|lib\w*|dev|etc|run|nix|opt(\/homebrew|\/local)?|usr(\/local)?(\/(s?bin|lib|share))?|var(\/lib)?|Applications|Library)$/;

// What follows stays hidden inside a toolchain or a granted folder, and where a link or a variable has moved it.
const IN_HOME = words(`
  .ssh .gnupg .git-credentials .git-credential-cache .gitconfig .netrc .authinfo .password-store .pki .vault-token
  .npmrc .yarnrc .yarnrc.yml .bunfig.toml .pypirc .pip/pip.conf .gem/credentials .bundle/config .composer/auth.json
  .cargo/credentials .cargo/credentials.toml .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties
  .nuget/NuGet .aws .azure .oci .boto .s3cfg .fly .pulumi .terraformrc .terraform.d .docker .kube .colima .lima
  .orbstack .1password .pgpass .my.cnf .Xauthority .env .mozilla .thunderbird snap/firefox snap/chromium .var/app
  .codex .gemini .cache/huggingface/token .zsh_sessions .bash_sessions
  .profile .bashrc .bash_profile .bash_login .zshrc .zshenv .zprofile .zlogin .envrc
`);
const IN_HOME_BY_PATTERN = /^\.claude|^\..*history$/;

const IN_CONFIG = words(`
  gh hub git glab-cli tea github-copilot gcloud doctl hcloud rclone containers helm op 1Password sops pip pypoetry
  uv/uv.toml pnpm/rc pnpm/auth.ini composer/auth.json claude anthropic google-chrome chromium BraveSoftware
  microsoft-edge vivaldi opera mozilla Slack Code/User fish environment.d
`);
const IN_DATA = words("keyrings kwalletd python_keyring fish/fish_history atuin uv/credentials");

const IN_TOOLCHAINS = words(".rbenv/vars .nodenv/vars .dotnet/corefx .local/share/gem/credentials");

const IN_MAC_LIBRARY = [
  ...words("Keychains Cookies Safari Mail Messages Containers/com.apple.Safari Containers/com.docker.docker"),
  "Group Containers",
  ...words("Google/Chrome Chromium Firefox BraveSoftware Arc Slack Claude Code/User tea pypoetry")
    .concat("Microsoft Edge")
    .map((name) => `Application Support/${name}`),
];

const SYSTEM = words(`
  /run/user /run/secrets /run/dbus /run/systemd/private /run/screen /run/docker /run/docker.sock /var/run/docker.sock
  /run/podman /run/containerd /run/libvirt /run/WSL /Library/Keychains
`);

/** Variables that move one of the above. */
const MOVED_BY = words(`
  SSH_AUTH_SOCK XDG_RUNTIME_DIR XAUTHORITY GNUPGHOME GH_CONFIG_DIR GIT_CONFIG_GLOBAL NETRC NPM_CONFIG_USERCONFIG
  npm_config_userconfig AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CONFIG_DIR
  CLOUDSDK_CONFIG GOOGLE_APPLICATION_CREDENTIALS DOCKER_CONFIG DOCKER_HOST KUBECONFIG CLAUDE_CONFIG_DIR CODEX_HOME
  PASSWORD_STORE_DIR HISTFILE
`);

function below(folders: (string | undefined)[], names: string[]): string[] {
  return folders.flatMap((folder) => (folder ? names.map((name) => join(folder, name)) : []));
}

/** Folders of which only toolchains are shown. A clone among `hidden` adds the folder that it lies in. */
export function coveredFolders(hidden: string[]): string[] {
  const clones = hidden.filter((path) => existsSync(join(path, ".git"))).map(physical);
  const folders = [homedir(), tmpdir(), ...SYSTEM_TEMPS, ...COVERED, ...clones.map((clone) => dirname(clone))];
  return folders.filter((folder) => !SYSTEM_FOLDER.test(physical(folder)));
}

/** The user's credentials, and sockets that act for them. */
export function privatePaths(): string[] {
  const { env } = process;
  const home = homedir();
  const matching = (folder: string, pattern: RegExp): string[] => namesIn(folder).filter((name) => pattern.test(name));
  const moved = MOVED_BY.flatMap((name) => env[name]?.replace(/^unix:\/\//, "").split(":") ?? []);
  return [
    ...below([home], [...IN_HOME, ...matching(home, IN_HOME_BY_PATTERN)]),
    ...below([join(home, ".config"), env.XDG_CONFIG_HOME], IN_CONFIG),
    ...below([join(home, ".local/share"), env.XDG_DATA_HOME], IN_DATA),
    ...below([join(home, "Library")], IN_MAC_LIBRARY),
    ...below([env.CARGO_HOME], ["credentials", "credentials.toml"]),
    ...below([env.GRADLE_USER_HOME], ["gradle.properties"]),
    ...IN_TOOLCHAINS.map((usual) => userPath(env, usual)),
    ...SYSTEM,
    ...moved.filter((path) => /^\/(?!\/|dev\/)/.test(path) && path !== "/tmp" && path !== home),
  ];
}
