#!/bin/sh
# Times `beakr-codegen emit` on one document, into an empty folder each time. It needs hyperfine.
#
#   scripts/bench/emit.sh [DOCUMENT]    by default Oxide's, from OXIDE_CONTRACT
#
# BEAKR_CODEGEN_BIN is the binary, by default a release build. RUNS is the number of runs.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
document=${1:-${OXIDE_CONTRACT:-$root/../shared/third-party/oxide.json}}
codegen=${BEAKR_CODEGEN_BIN:-${CARGO_TARGET_DIR:-$root/target}/release/beakr-codegen}
[ -n "${BEAKR_CODEGEN_BIN:-}" ] || cargo build --release --manifest-path "$root/Cargo.toml" -p beakr-codegen --features cli

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$codegen" "$work/beakr-codegen"
cp "$document" "$work/contract"
cd "$work"
hyperfine --shell=none --warmup 1 --runs "${RUNS:-10}" --prepare 'rm -rf sdk' \
  './beakr-codegen emit --contract contract --out sdk'
