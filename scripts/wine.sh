#!/usr/bin/env bash
# Links the program for Windows and runs the quick start under Wine, in a network namespace that has only loopback.
# scripts/cross.sh runs it, with its own Rust. It needs Debian's wine, wine64, gcc-mingw-w64-x86-64-win32 and iproute2.
#
# Releases are linked by Microsoft's tools, which Linux lacks. So this is the GNU target, with a standard library that
# is built from source.
set -euo pipefail
cd "$(dirname "$0")/.."

target=x86_64-pc-windows-gnu
built=$CARGO_TARGET_DIR/$target/debug

link() {
  local object sysroot objects
  sysroot=$(rustc --print sysroot)
  objects=$sysroot/lib/rustlib/$target/lib
  mkdir -p "$objects"
  export RUSTC_BOOTSTRAP=1
  # The linker wants these two, which Cargo does not build.
  for object in rsbegin rsend; do
    [ -f "$objects/$object.o" ] ||
      rustc --target $target --emit obj -o "$objects/$object.o" "$sysroot/lib/rustlib/src/rust/library/rtstartup/$object.rs"
  done
  cargo build --locked -Z build-std --target $target -p beakr-cli
  # Rust takes its random numbers from a library that Wine 8 lacks.
  x86_64-w64-mingw32-gcc -shared -o "$built/bcryptprimitives.dll" -x c - <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T size) { return RtlGenRandom(bytes, size); }
C
}

run() {
  ip link set lo up
  scratch=$(mktemp -d)
  export HOME=$scratch WINEPREFIX=$scratch/wine WINEDEBUG=-all BEAKR_BIN=$scratch/beakr BEAKR_NO_KEYRING=1 LC_ALL=C.UTF-8
  trap 'wineserver --kill || true; rm -rf "$scratch"' EXIT
  wineboot --init 2>/dev/null
  printf '#!/usr/bin/env bash\nexec wine %q "$@"\n' "$built/beakr.exe" >"$BEAKR_BIN"
  chmod +x "$BEAKR_BIN"
  scripts/quickstart.sh | tee "$scratch/said"
  grep -q 'cli\.md' "$scratch/said"
}

if [ "${1:-}" = --isolated ]; then
  run
  exit
fi
link
isolate=(unshare --net)
[ "$(id -u)" -eq 0 ] || isolate+=(--map-root-user)
"${isolate[@]}" scripts/wine.sh --isolated
