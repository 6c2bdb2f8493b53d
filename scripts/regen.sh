#!/bin/sh
# Takes a new contract into snapshots/, regenerates docs/reference/ and prints what changed.
#
#   scripts/regen.sh [ENGINE_CHECKOUT | FILE | URL] [--internal FILE|URL]
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
[ $# -gt 0 ] || set -- "$root/../beakr-engine"
exec cargo run --quiet --manifest-path "$root/Cargo.toml" -p beakr-codegen --features cli -- \
  --snapshot "$root/snapshots" snapshot refresh "$@"
