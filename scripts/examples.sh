#!/usr/bin/env bash
# Runs each program in sdk/examples/ against the local engine, and checks what it prints.
set -euo pipefail
cd "$(dirname "$0")/.."

# The whole workspace, so that this shares one build of the SDK with the tests.
cargo build --quiet --locked --workspace --bins --examples
built=$(cd "${CARGO_TARGET_DIR:-target}/debug" && pwd)
examples=$(basename -s .rs sdk/examples/*.rs)

scratch=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
cd "$scratch"
isolated=(env -i "HOME=$scratch" "BEAKR_HOME=$scratch/state" BEAKR_NO_KEYRING=1 BEAKR_NO_UPDATE_CHECK=1)

"${isolated[@]}" "${BEAKR_BIN:-$built/beakr}" local serve --port 0 --json >engine.json &
server=$!
until grep -qs bk_ engine.json; do
  kill -0 "$server"
  sleep 0.1
done
isolated+=("BEAKR_BASE_URL=$(grep -m1 -oE 'http://[0-9.:]+' engine.json)")
isolated+=("BEAKR_API_KEY=$(grep -m1 -oE 'bk_[A-Za-z0-9_-]+' engine.json)")

# example NAME EXPECTED ARGUMENT...
example() {
  echo "== example: $1"
  "${isolated[@]}" "$built/examples/$1" "${@:3}" | tee "$1.out"
  grep -qF -- "$2" "$1.out" || { echo "The example $1 did not print: $2" >&2; exit 1; }
}

mkdir -p docs/sales
echo "The launch is on 3 March, in Basel." >docs/launch.md
echo "Acme renews its contract on 12 May." >docs/sales/acme.md
example search "12 May" docs "When does Acme renew?"
example ask "[1] " "Where is the launch?"
example blocking "refused with" "Pears ripen in September" saved/
grep -q "Pears ripen" saved/example-*.md

for name in $examples; do
  [ -f "$name.out" ] || { echo "scripts/examples.sh does not run the example $name." >&2; exit 1; }
done
