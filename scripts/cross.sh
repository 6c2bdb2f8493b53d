#!/usr/bin/env bash
# Checks the code for macOS and Windows from Linux: clippy for both, on every target of the workspace, and then the
# quick start under Wine (wine.sh says what that needs).
#
#   scripts/cross.sh [aarch64-apple-darwin] [x86_64-pc-windows-msvc] [wine]    all three by default
#
# It installs Rust with those standard libraries, and zig as their C compiler, from conda-forge under target/cross/.
set -euo pipefail
cd "$(dirname "$0")/.."

mkdir -p "${CARGO_TARGET_DIR:=target}/cross"
cross=$(cd "$CARGO_TARGET_DIR/cross" && pwd)
targets=("$@")
[ ${#targets[@]} -gt 0 ] || targets=(aarch64-apple-darwin x86_64-pc-windows-msvc wine)

[ -x "$cross/tools/bin/zig" ] ||
  micromamba create --yes --quiet --prefix "$cross/tools" --channel conda-forge \
    rust=1.96.0 rust-src rust-std-aarch64-apple-darwin rust-std-x86_64-pc-windows-msvc zig=0.15.2
export PATH=$cross/tools/bin:$PATH CARGO_TARGET_DIR=$cross/build CARGO_INCREMENTAL=0 ZIG_GLOBAL_CACHE_DIR=$cross/zig

for target in "${targets[@]}"; do
  echo "== $target"
  case $target in
    wine) scripts/wine.sh; continue ;;
    *-darwin) zig_target=aarch64-macos ;;
    *) zig_target=x86_64-windows-gnu ;;
  esac
  # The cc crate passes Rust's name for the target, which zig does not know.
  cat >"$cross/cc-$target" <<WRAPPER
#!/usr/bin/env bash
kept=()
for word in "\$@"; do [[ \$word == --target=* ]] || kept+=("\$word"); done
exec zig cc -target $zig_target "\${kept[@]}"
WRAPPER
  # For Windows it speaks to the archiver as to Microsoft's.
  printf '#!/bin/sh\ncase "$*" in *-out:*) exec zig lib "$@" ;; *) exec zig ar "$@" ;; esac\n' >"$cross/ar"
  chmod +x "$cross/cc-$target" "$cross/ar"
  env "CC_${target//-/_}=$cross/cc-$target" "AR_${target//-/_}=$cross/ar" \
    cargo clippy --locked --workspace --all-targets --target "$target" -- -D warnings
done
