# Usage, from the project's root: sh scripts/bun.sh <script> [arguments]
# Finds Bun as the launcher does.
drover_root=$PWD
drover_entry=$1
shift
. ./bin/launch.sh
