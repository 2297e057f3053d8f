# Sourced by the commands beside it: runs $drover_entry of the package at $drover_root on the Bun it depends on.
# Names carry a prefix because assigning to a variable that the user exported would change it for their checks.

# Sets $drover_found to the nearest node_modules/$2 at or above the folder $1, as Node would resolve it.
drover_resolve() {
  drover_found=$1
  until [ -d "$drover_found/node_modules/$2" ]; do
    [ -d "$drover_found/.." ] && ! [ "$drover_found" -ef "$drover_found/.." ] || return 1
    drover_found=$drover_found/..
  done
  drover_found=$drover_found/node_modules/$2
}

# Sets $drover_bun. drover depends on Bun's builds, and not on the package `bun`, whose install script npm warns of.
drover_find_bun() {
  drover_resolve "$drover_root" @oven || return
  set -- "$drover_found"/bun-*/bin/bun
  drover_bun=$1
  [ $# = 1 ] && [ -x "$1" ] && return

  # Where `bun` is installed too, that script moves the binary to bun.exe, and links bunx.exe to it.
  if drover_resolve "$drover_root" bun; then
    drover_bun=$drover_found/bin/bun.exe
    ! [ -e "$1" ] && [ "$drover_bun" -ef "${drover_bun%.exe}x.exe" ] && return
    set -- "$@" "$drover_bun"
  fi
  # Some installers fetch several builds (glibc, musl), and only running one shows that it fits.
  for drover_bun in "$@"; do
    "$drover_bun" --version >/dev/null 2>&1 </dev/null && return
  done
  return 1
}

if ! drover_find_bun; then
  echo "drover: found no Bun that runs on this machine among the dependencies of $drover_root." >&2
  echo "Install drover again with its optional dependencies (in a clone of drover: npm ci)." >&2
  exit 2
fi

# Without these flags the current folder's .env, bunfig.toml and tsconfig.json would apply to drover itself.
exec "$drover_bun" --no-env-file --no-install --config=/dev/null --tsconfig-override="$drover_root/tsconfig.json" \
  "$drover_root/$drover_entry" "$@"
