# rustup changes a toolchain in place, and the toolchains are the user's. One that they lack is only a download.
# This runs before the real rustup, which is "$next".
line= option= names= additions=
for word; do
  case $option:$word in
    -c:* | --component:*) additions="$additions component=$word" option= ;;
    -t:* | --target:*) additions="$additions target=$word" option= ;;
    --profile:*) option= ;;
    :-c | :--component | :-t | :--target | :--profile) option=$word ;;
    :--component=* | :--target=*) additions="$additions ${word#--}" ;;
    :-c?*) additions="$additions component=${word#-c}" ;;
    :-t?*) additions="$additions target=${word#-t}" ;;
    :-h | :--help) exec "$next" "$@" ;;
    :[-+]*) ;;
    *) line="$line$word " ;;
  esac
done

case $line in
  "toolchain install ") ;;
  "toolchain install "* | "toolchain add "* | "toolchain update "*) names=${line#* * } ;;
  "update " | "upgrade " | "up ") skip "$@" ;;
  "install "* | "update "* | "upgrade "* | "up "*) names=${line#* } ;;
  "self "* | "uninstall "* | "toolchain link "*) skip "$@" ;;
  toolchain\ * | component\ * | target\ *)
    case ${line#* } in "uninstall "* | "remove "* | "rm "* | "delete "* | "del "*) skip "$@" ;; esac ;;
esac

[ -z "$names" ] || {
  for name in $names; do
    if "$next" toolchain list | grep -Eq "^$name(-[a-z]| |\$)"; then
      echo "drover: $name is your own toolchain, and was not updated." >&2
    else
      "$next" toolchain install --no-self-update "$name" || exit
    fi
    for addition in $additions; do
      "$next" "${addition%%=*}" add --toolchain "$name" $(echo "${addition#*=}" | tr , ' ') || exit
    done
    case " $* " in *" --override "*) "$next" override set "$name" || exit ;; esac
  done
  exit 0
}
