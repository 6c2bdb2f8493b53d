#!/usr/bin/env bash
# Runs cargo-semver-checks on each library that a release holds, against the release in RELEASED or the one given.
# The tool has no package, so the first run builds it under target/tools/, which takes several minutes.
set -euo pipefail
cd "$(dirname "$0")/.."

RELEASED=47f65e7
baseline=${1:-$RELEASED}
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
  # The tool passes over what the docs hide. Released programs and generated crates use those items too.
  sed -i.old 's/#\[doc(hidden)\]/#[doc]/g' "$work/$2"/*.json
}

mkdir "$work/source"
git archive "$baseline" | tar -x -C "$work/source"
# Under another version, Cargo does not mistake the old crates for the present ones.
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$work/source/Cargo.toml")
sed -i.old "s/version = \"$version\"/version = \"0.0.1\"/" "$work/source/Cargo.toml"
describe "$work/source" before
describe "$root" after

# The examples of that release are programs written against it. CI builds and runs them, so they must stay as they were.
status=0
git diff --exit-code --diff-filter=MD "$baseline" -- sdk/examples || status=1
for before in "$work"/before/*.json; do
  name=$(basename "$before")
  [ "$name" != beakr_tests.json ] || continue
  echo "== ${name%.json}"
  cargo semver-checks --baseline-rustdoc "$before" --current-rustdoc "$work/after/$name" --release-type minor || status=1
done
exit "$status"
