#!/usr/bin/env bash
# Scores the five memory suites against a scratch local engine, or against the sandbox named by BEAKR_BASE_URL
# and a bk_test_ key in BEAKR_API_KEY. Usage: scripts/bench/memory.sh [--dry-run]
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
if [[ -z ${BEAKR_BIN:-} && -z ${BEAKR_API_KEY:-} && $# -eq 0 ]]; then
  cargo build --release --manifest-path "$root/Cargo.toml" -p beakr-cli
  export BEAKR_BIN=$root/target/release/beakr
fi
exec cargo run --quiet --manifest-path "$root/Cargo.toml" -p beakr-tests --bin memory -- "$@"
