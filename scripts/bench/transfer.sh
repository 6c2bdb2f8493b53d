#!/usr/bin/env bash
# Uploads and downloads one large file, and fails if either takes 100 MiB of resident memory or changes a byte.
# The local engine runs as a process of its own, so only the client is measured.
# Usage: scripts/bench/transfer.sh [MEBIBYTES=500]. Needs GNU or BSD time.
set -euo pipefail

mebibytes=${1:-500}
if [[ -z ${BEAKR_BIN:-} ]]; then
  root=$(cd "$(dirname "$0")/../.." && pwd)
  cargo build --release --manifest-path "$root/Cargo.toml" -p beakr-cli
  BEAKR_BIN=$root/target/release/beakr
fi
beakr=$(realpath "$BEAKR_BIN")
timer=$(type -P time) || { echo "This needs the time program." >&2; exit 1; }

# shellcheck source=scripts/scratch-engine.sh
. "$(dirname "$0")/../scratch-engine.sh" "$beakr"

# measure LABEL ARGUMENT...: runs beakr, whose output goes to LABEL.out.
measure() {
  local seconds kibibytes
  if [[ $OSTYPE == darwin* ]]; then
    "${isolated[@]}" "$timer" -l -o usage "$beakr" "${@:2}" >"$1.out"
    read -r seconds kibibytes < <(awk '/ real/ { s = $1 } /maximum resident/ { print s, int($1 / 1024) }' usage)
  else
    "${isolated[@]}" "$timer" -f '%e %M' -o usage "$beakr" "${@:2}" >"$1.out"
    read -r seconds kibibytes <usage
  fi
  printf '%-8s  %s MiB  %s s  peak resident %s MiB\n' "$1" "$mebibytes" "$seconds" $(((kibibytes + 1023) / 1024))
  ((kibibytes < 100 * 1024))
}

head -c $((mebibytes << 20)) /dev/urandom >sent.h5
measure upload upload sent.h5 --mine --no-knowledge --fields id
measure download files download "$(cat upload.out)" --out received.h5
cmp sent.h5 received.h5
