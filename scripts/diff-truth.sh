#!/usr/bin/env bash
# Checks `beakr-codegen diff` against cargo-semver-checks, on crates emitted from mutations of one document.
# Usage: scripts/diff-truth.sh [COUNT] [SEED]. scripts/semver.sh installs the tool.
set -euo pipefail
cd "$(dirname "$0")/.."

mkdir -p "${CARGO_TARGET_DIR:=target}"
CARGO_TARGET_DIR=$(cd "$CARGO_TARGET_DIR" && pwd)
export CARGO_TARGET_DIR
export PATH=$CARGO_TARGET_DIR/tools/bin:$PATH
command -v cargo-semver-checks >/dev/null || {
  echo "cargo-semver-checks was not found. To fix: run scripts/semver.sh" >&2
  exit 1
}
if [ -z "${BEAKR_CODEGEN:-}" ]; then
  cargo build --quiet --workspace --features beakr-codegen/cli --bin beakr-codegen
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Only rustdoc is let use its unstable JSON output. Set for Cargo too, the variable would rebuild every dependency.
printf '#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@"\n' >"$work/rustdoc"
chmod +x "$work/rustdoc"
RUSTDOC=$work/rustdoc RUSTDOCFLAGS='-Z unstable-options --output-format json --document-private-items --document-hidden-items --cap-lints allow' \
  python3 scripts/diff-truth/check.py "${BEAKR_CODEGEN:-$CARGO_TARGET_DIR/debug/beakr-codegen}" "$work" "${1:-40}" "${2:-1}"
