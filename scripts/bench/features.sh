#!/usr/bin/env bash
# Times each everyday command, MCP tool, SDK flow and screen against the local engine, at 1,000 and 10,000 files.
# Usage: scripts/bench/features.sh [--all] [--files N] [FOLDER...]. Needs Linux, GNU time and Python 3.11.
# The documents come from the folders: by default the sources of the crates that Cargo has fetched, and Rust's manuals.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
built=${CARGO_TARGET_DIR:-$root/target}/release
[[ -n ${BEAKR_BIN:-} ]] || (cd "$root" && cargo build --release -p beakr-cli -p beakr-codegen --features beakr-codegen/cli)
[[ -n ${BEAKR_FLOWS_BIN:-} ]] || cargo build --release --manifest-path "$root/Cargo.toml" -p beakr-tests --bin flows
folders=("${CARGO_HOME:-$HOME/.cargo}"/registry/src/* "$(rustc --print sysroot)/share/doc/rust/html")
for word in "$@"; do
  [[ ! -d $word ]] || folders=()
done
exec python3 -B "$root/scripts/bench/features/main.py" "$(realpath "${BEAKR_BIN:-$built/beakr}")" \
  "$(realpath "${BEAKR_FLOWS_BIN:-$built/flows}")" "${folders[@]}" "$@"
