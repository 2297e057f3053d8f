# Usage, from the project's root: sh scripts/bun.sh <script> [arguments]
# Finds Bun as the launcher does, because node_modules/.bin/bun is a stub where install scripts are off.
drover_root=$PWD
drover_entry=$1
shift
. ./bin/launch.sh
