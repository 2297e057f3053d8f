import { anyOf, binLineOf, lineOf, programOf } from "../../../scripts/shell/commands.ts";
import { CHATTER, isInstall } from "../../../scripts/shell/kinds.ts";
import type { Reached, Runnable } from "../../../scripts/shell/reach.ts";
import { placesOf } from "../../../scripts/shell/trace.ts";
import { isOwnPlace } from "./strays.ts";

const SYSTEM_PACKAGES = anyOf(
  /apt(-get|-key|-fast|itude)?|add-apt-repository|apt-add-repository|dpkg(?! --print| -[lsL])|yum|dnf|apk|pacman|zypper/,
  /snap|brew(?! --prefix)|port install|choco|playwright install(-deps|.* --with-deps)/,
);
// A job's scratch home does not protect these: it shares the user's toolchains, download caches, daemons and processes.
const SHARED = anyOf(
  /systemctl|service \S+ (start|stop|restart)|launchctl|sysctl (-w|\S+=\S+)|xcode-select (-s|--switch)|defaults write/,
  /crontab|mount|swapoff|useradd|usermod|locale-gen|update-\w+|ldconfig|security|ssh-add|pkill|killall|reboot|shutdown/,
  /(git|conda) config .*--system|uv pip \w+ .*--system|gem update .*--system|uv (python install|self)|poetry self/,
  /rustup (default \S+|update|override|install|self|set|\w+ (add|install|remove|uninstall|set))/,
  /(nvm|fnm|n|pyenv|rbenv|rvm|asdf|sdk|volta|mise|conda|mamba|micromamba) (env )?((un)?install|global|use|create|update|alias|remove|clean|prune)/,
  /(npm|yarn|pnpm|pip3?|uv|bun pm|poetry|pdm|cypress) (cache|store) (clean|clear|purge|prune|rm|remove)|go clean .*-(mod)?cache/,
  /(pre-commit|prek) (clean|gc)|composer clear-?cache|dotnet nuget locals .*(-c|--clear)|(playwright|uv python) uninstall/,
  /(docker|podman)( \w+)? (prune|rmi|rm|kill|stop)|(docker|podman)[ -]compose .*\b(down|rm|stop|kill)/,
  /(docker|podman) .*(--privileged|docker\.sock|(-v|--volume)[ =]\/(etc|usr|var)?:\S*)|(kind|k3d|minikube) (create|delete|start|cluster)/,
);
const SYSTEM_PATH = /["']?\/(usr|etc|opt|var(?!\/tmp)|lib|bin|Applications|Library)\b/.source;
const WRITES_OUTSIDE = new RegExp(
  [
    `>\\s*${SYSTEM_PATH}`,
    `^(rm|mv|tee|chmod|chown|mkdir|touch|sed .*-i\\S*) (.* )?${SYSTEM_PATH}`,
    `^(cp|ln|install|rsync) .* ${SYSTEM_PATH}\\S*$`,
    `^(tar|unzip|curl|wget) .*(-\\w*[CdoOP]|--output|--directory)[ =]${SYSTEM_PATH}`,
  ].join("|"),
);
const READS_A_SCRIPT = /^((ba|z)?sh( -s\b.*| -| *<.*)?|python3? -( .*)?|python3?)$/;
const INSTALLS_A_BUILD =
  /^((g?make|ninja|meson|just|task)( \S+)* install(-strip)?|cmake .*(--install|--target install)|python\S* setup\.py install)( |$)/;
const INSTALLS_A_FILE =
  /^(cp|mv|ln|install|rsync) .* \/(usr|opt|lib|bin)\b\S*$|^(dpkg -i|(apt|apt-get|dnf|yum) .*install) .*\.(deb|rpm)\b/;
const FETCHES = /^(curl|wget|git clone|gh release download) |^ln .* \/\S+ \S+$/;
// A generated Makefile need not know of a bare `PREFIX`.
const PREFIX = /(?:\bprefix|INSTALL_PREFIX(?::PATH)?|DESTDIR|--destdir)[= ]((?:\$\{\{ \S+ \}\}|\$\(.*?\)|\S)+)/g;

/** The first of these commands that changes the machine, beyond the job's own folders. */
export function machineChange(reached: Reached[]): Reached | undefined {
  const lines = reached.map(({ words }) => lineOf(words));
  return reached.find(({ words, asRoot, via }, at) => {
    const line = lines[at] ?? "";
    if (asRoot || SYSTEM_PACKAGES.test(binLineOf(words)) || SHARED.test(line) || WRITES_OUTSIDE.test(line)) return true;
    // `curl | sh` installs who knows where.
    const downloads = [at - 1, at + 1].some(
      (near) => /^(curl|wget) /.test(lines[near] ?? "") && reached[near]?.via === via,
    );
    return downloads && READS_A_SCRIPT.test(line);
  });
}

/** Whether it installs a build, in a way that cannot be followed, and no task of the job sends that to its own folders. */
export function installsABuild(reached: Reached[], job: Runnable[]): boolean {
  const follows = (at: number): boolean =>
    reached[at + 1]?.via !== reached[at]?.via && /^the ta(rget|sk) "/.test(reached[at + 1]?.via ?? "");
  const installs = reached.some(({ words }, at) => INSTALLS_A_BUILD.test(lineOf(words)) && !follows(at));
  const places = job.flatMap(({ script, env }) => {
    const lines =
      script.replace(/\\\n/g, " ").match(/\b(configure|[cg]?make|meson|ninja|setup\.py|DESTDIR)\b[^\n;&|]*/g) ?? [];
    const chosen = [...lines.join("\n").matchAll(PREFIX)].map(([, place = ""]) => place);
    return [...chosen, ...(env.DESTDIR ? [env.DESTDIR] : [])].flatMap((place) => placesOf(place, env));
  });
  return installs && !(places.length > 0 && places.every(isOwnPlace));
}

/** Whether it puts the commit's own work on the machine, where later steps would find the user's copy instead. */
export function installsOwnWork(reached: Reached[], wholeStep: Reached[]): boolean {
  const has = (commands: Reached[], kind: RegExp): boolean => commands.some(({ words }) => kind.test(lineOf(words)));
  return has(reached, INSTALLS_A_BUILD) || (has(reached, INSTALLS_A_FILE) && !has(wholeStep, FETCHES));
}

const HOUSEWORK =
  /^(curl|wget|tar|unzip|gunzip|gpg|chmod|lsb_release|uname|dpkg|command|which|type|export|sleep|df|free|exit|true|cat|tee|grep|head|cut|awk|sha256sum|pushd|popd|\[\[?|\]\]?|test|for|case|esac|:)$/;

/** Downloading, unpacking and looking around, which have no point once the install that they serve is left out. */
export function isHousework({ words }: Reached): boolean {
  const line = lineOf(words);
  return (
    !/GITHUB_(ENV|OUTPUT)/.test(line) &&
    (HOUSEWORK.test(programOf(words)) || CHATTER.test(line) || !/^[\w./$]/.test(line))
  );
}

const STARTS_A_SERVER =
  /^((systemctl|service|brew services|pg_ctl\w*) .*\b(re)?start|\S*(docker|podman).* (up|run .*(-d|--detach)))\b/;

/** Whether later steps would look for a server that these commands start, and might find the user's own. */
export function startsAServer(reached: Reached[]): boolean {
  return reached.some(({ words }) => STARTS_A_SERVER.test(lineOf(words)));
}

/** Whether all that these commands do is to set a machine up, so that leaving them out loses no check. */
export function onlyProvisions(reached: Reached[]): boolean {
  const scripts = reached.flatMap(({ via }) => via?.split("/").at(-1) ?? []);
  return (
    !startsAServer(reached) &&
    reached.every((one) => {
      const line = lineOf(one.words);
      return (
        isHousework(one) ||
        isInstall(line) ||
        SYSTEM_PACKAGES.test(binLineOf(one.words)) ||
        [SYSTEM_PACKAGES, SHARED, WRITES_OUTSIDE, READS_A_SCRIPT].some((kind) => kind.test(line)) ||
        /^(echo|rm|mv|cp|ln|mkdir|sed|install|chown|touch|source|\.) /.test(line) ||
        /^((ba)?sh )?\S*(install|setup|deps|llvm)\S*( |$)/.test(line) ||
        scripts.some((name) => line.includes(name))
      );
    })
  );
}
