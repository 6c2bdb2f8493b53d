#!/bin/sh
# Checks what users will get: every published crate packages and builds, and the quick start works
# outside the checkout, from the packaged crates and from `cargo install --git`. So does `emit`.
#
# It checks the last commit, so the working tree must be clean. Builds use the dev profile and one target folder.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$root/target}" CARGO_PROFILE_DEV_DEBUG=false
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# quick_start NAME BINARY
quick_start() {
  echo "== The quick start, from $1"
  home=$work/home-$1
  mkdir -p "$home/notes"
  printf '# Launch\n\nThe launch moved to March because the audit ran late.\n' >"$home/notes/launch.md"
  (cd "$home" && HOME=$home BEAKR_BIN=$2 "$root/scripts/quickstart.sh" notes "Why did the launch move?" >answer)
  cat "$home/answer"
  grep -q 'moved to March' "$home/answer"
  grep -Fq 'notes/launch.md' "$home/answer"
}

echo "== cargo package"
cd "$root"
rm -f "$CARGO_TARGET_DIR"/package/*.crate
cargo package --locked --workspace --exclude beakr-tests

# The crates are not on a registry yet, so each stands in for itself there.
mkdir -p "$work/crates/.cargo"
cd "$work/crates"
echo '[patch.crates-io]' >.cargo/config.toml
for crate in "$CARGO_TARGET_DIR"/package/*.crate; do
  tar -xzmf "$crate"
  dir=$(basename "$crate" .crate)
  name=${dir%%-[0-9]*}
  [ "$name" = beakr-cli ] || echo "$name = { path = \"$dir\" }" >>.cargo/config.toml
done
(cd beakr-cli-* && cargo build)
cp "$CARGO_TARGET_DIR/debug/beakr" "$work/beakr"
quick_start packages "$work/beakr"
(cd beakr-codegen-* && cargo build --features cli)
cp "$CARGO_TARGET_DIR/debug/beakr-codegen" "$work/beakr-codegen"

echo "== cargo install --git"
cd "$work"
cargo install --debug --locked --root "$work/git" --git "file://$root" --rev "$(git -C "$root" rev-parse HEAD)" beakr-cli
quick_start git "$work/git/bin/beakr"

echo "== emit, with the generator's sources gone"
cargo install --debug --locked --root "$work/git" --git "file://$root" --rev "$(git -C "$root" rev-parse HEAD)" beakr-codegen --features cli
rm -rf "$work/crates"
cp "$root/codegen/tests/sample/openapi.yaml" .
./beakr-codegen emit --contract openapi.yaml --out from-package --cli pets
git/bin/beakr-codegen emit --contract openapi.yaml --out from-git --cli pets
diff -r --exclude Cargo.lock from-package from-git
(cd from-package && cargo test --quiet --all-features)
echo "Ready to release."
