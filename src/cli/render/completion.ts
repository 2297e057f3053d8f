// Each script finds the place in the command tree that the typed words lead to, and offers that place's words.
import type { Command } from "commander";

export type CompletionShell = "bash" | "zsh" | "fish";

type Word = [word: string, description: string];

/** A command, such as `drover task new`, or the value of one of its options, such as `drover task new --base`. */
interface Place {
  path: string;
  words: Word[];
}

function choices(names: readonly string[] = []): Word[] {
  return names.map((name) => [name, ""]);
}

function placesOf(command: Command, path: string, inherited: Command["options"] = []): Place[] {
  const help = command.createHelp();
  const subcommands = help.visibleCommands(command).filter((sub) => command.commands.includes(sub));
  const options = [...inherited, ...help.visibleOptions(command)];
  const words = [
    ...subcommands.map((sub): Word => [sub.name(), sub.description()]),
    ...command.registeredArguments.flatMap(({ argChoices }) => choices(argChoices)),
    ...options.map(({ long, flags, description }): Word => [long ?? flags, description]),
  ];
  const values = options
    .filter(({ required }) => required)
    .flatMap(({ short, long, argChoices }) =>
      [short, long].flatMap((flag) => (flag ? [{ path: `${path} ${flag}`, words: choices(argChoices) }] : [])),
    );
  // A subcommand takes its parent's switches, such as --json.
  const shared = command.parent ? command.options.filter(({ long }) => long === "--json" || long === "--dry-run") : [];
  return [{ path, words }, ...values, ...subcommands.flatMap((sub) => placesOf(sub, `${path} ${sub.name()}`, shared))];
}

function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

function shellWalk(places: Place[], typed: string, offer: (words: Word[]) => string): string {
  return `  local place=drover word
  local -a offered
  for word in ${typed}; do
    case $place in *' -'*) place=\${place% *}; continue ;; esac
    case "$place $word" in
      ${places.map(({ path }) => quote(path)).join("|")}) place="$place $word" ;;
    esac
  done
  case $place in
${places.map(({ path, words }) => `    ${quote(path)}) offered=(${offer(words)}) ;;`).join("\n")}
  esac`;
}

function bash(places: Place[]): string {
  return `_drover() {
${shellWalk(places, `"\${COMP_WORDS[@]:1:COMP_CWORD-1}"`, (words) => words.map(([word]) => word).join(" "))}
  COMPREPLY=($(compgen -W "\${offered[*]}" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -F _drover drover`;
}

function zsh(places: Place[]): string {
  const offer = (words: Word[]): string => words.map((word) => quote(word.filter(Boolean).join(":"))).join(" ");
  return `#compdef drover
_drover() {
${shellWalk(places, `"\${(@)words[2,CURRENT-1]}"`, offer)}
  [[ $PREFIX == -* ]] || offered=(\${offered:#-*})
  _describe drover offered
}
# From a file on fpath this is the function's body; otherwise it registers the function.
if [[ $funcstack[1] == _drover ]]; then _drover; else compdef _drover drover; fi`;
}

function fish(places: Place[]): string {
  const rules = places.flatMap(({ path, words }) =>
    words.map(([word, description]) => {
      const offer = word.startsWith("--") ? `-l ${word.slice(2)}` : `-a ${word}`;
      return `complete -c drover -n "__drover_at ${quote(path)}" ${offer} -d ${quote(description)}`;
    }),
  );
  return `function __drover_at
  set -l place drover
  for word in (commandline -opc)[2..-1]
    if string match -q '* -*' $place
      set place (string replace -r ' [^ ]*$' '' $place)
    else if contains "$place $word" ${places.map(({ path }) => quote(path)).join(" ")}
      set place "$place $word"
    end
  end
  test $place = $argv[1]
end
complete -c drover -f
${rules.join("\n")}`;
}

export function completionScript(shell: CompletionShell, program: Command): string {
  return { bash, zsh, fish }[shell](placesOf(program, "drover"));
}
