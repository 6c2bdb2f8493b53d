#!/usr/bin/env bash
# Checks against outside programs and data: every script in scripts/interop/, or only those named.
# Each installs what it needs under target/interop/.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -z "${BEAKR_BIN:-}" ]; then
  cargo build --quiet --locked --workspace --all-targets
  BEAKR_BIN=$(cd "${CARGO_TARGET_DIR:-target}/debug" && pwd)/beakr
fi
export BEAKR_BIN

names=("$@")
if [ ${#names[@]} -eq 0 ]; then
  for script in scripts/interop/*.sh; do names+=("$(basename "$script" .sh)"); done
fi

failed=()
for name in "${names[@]}"; do
  echo "== interop: $name"
  bash "scripts/interop/$name.sh" || failed+=("$name")
done
if [ ${#failed[@]} -gt 0 ]; then
  echo "Failed: ${failed[*]}" >&2
  exit 1
fi
