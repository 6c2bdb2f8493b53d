#!/usr/bin/env bash
# Runs cargo-semver-checks on the libraries that the user docs show, against the release in RELEASED or the one given.
# The tool has no package, so the first run builds it under target/tools/, which takes several minutes.
set -euo pipefail
cd "$(dirname "$0")/.."

RELEASED=fd6f4f7
baseline=${1:-$RELEASED}
# The part of a version that a break moves: 1 of 1.3.2, and 0.3 of 0.3.2.
series() { sed -En 's/^version = "(0\.[0-9]+|[1-9][0-9]*)\..*/\1/p'; }
if [ "$(git show "$baseline:Cargo.toml" | series)" != "$(series <Cargo.toml)" ]; then
  echo "The version has moved far enough for any change."
  exit
fi
root=$PWD
mkdir -p "${CARGO_TARGET_DIR:=target}"
CARGO_TARGET_DIR=$(cd "$CARGO_TARGET_DIR" && pwd)
export CARGO_TARGET_DIR
export PATH=$CARGO_TARGET_DIR/tools/bin:$PATH
command -v cargo-semver-checks >/dev/null ||
  CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CARGO_PROFILE_RELEASE_LTO=off \
    cargo install --quiet --locked --root "$CARGO_TARGET_DIR/tools" cargo-semver-checks@0.51.0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Only rustdoc is let use its unstable JSON output. Set for Cargo too, the variable would rebuild every dependency.
printf '#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@"\n' >"$work/rustdoc"
chmod +x "$work/rustdoc"

# describe FOLDER NAME: both sides share one build of their dependencies, which the tool's own builds would not.
describe() {
  (cd "$1" && RUSTDOC=$work/rustdoc \
    RUSTDOCFLAGS='-Z unstable-options --output-format json --document-private-items --document-hidden-items --cap-lints allow' \
    cargo doc --quiet --workspace --lib --no-deps)
  mkdir "$work/$2"
  mv "$CARGO_TARGET_DIR"/doc/beakr_*.json "$work/$2"
}

mkdir "$work/source"
git archive "$baseline" | tar -x -C "$work/source"
# Under another version, Cargo does not mistake the old crates for the present ones.
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$work/source/Cargo.toml")
sed -i.old "s/version = \"$version\"/version = \"0.0.1\"/" "$work/source/Cargo.toml"
describe "$work/source" before
describe "$root" after

status=0
for name in beakr_runtime beakr_sdk beakr_local beakr_mcp; do
  echo "== $name"
  cargo semver-checks --baseline-rustdoc "$work/before/$name.json" --current-rustdoc "$work/after/$name.json" \
    --release-type minor || status=1
done
exit "$status"
