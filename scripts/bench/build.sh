#!/usr/bin/env bash
# Times the build of beakr-sdk alone, from nothing and after an edit, in a scratch copy of the checkout.
# It fails if editing hand-written code runs the generator again.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git -C "$root" ls-files -z | tar -C "$root" --null -T - -cf - | tar -C "$work" -xf -
cd "$work"
export CARGO_TARGET_DIR=$work/target
cargo fetch --quiet --locked

build() {
  TIMEFORMAT="$1: %1R s"
  time cargo build --quiet --locked -p beakr-sdk
}

echo "Crates: $(cargo tree -p beakr-sdk --edges normal,build --prefix none | cut -d' ' -f1,2 | sort -u | wc -l)"
build "From nothing"
touch built
echo '// An edit.' >>sdk/src/text.rs
build "After an edit"
if [ -n "$(find target/debug/build -path '*beakr-sdk-*' -name output -newer built)" ]; then
  echo "The edit ran the generator again." >&2
  exit 1
fi
