#!/bin/sh
# Installs beakr and runs `beakr setup`. Run with --help for the options.
#
# Everything is in functions and the last line calls one, so a download that is cut short runs nothing.
set -eu

# The release workflow writes its own repository's address here.
RELEASES_URL=""

usage() {
  cat <<'EOF'
Usage: install.sh [--version X.Y.Z] [--dir DIR] [--no-setup] [FLAGS OF `beakr setup`...]

  --version X.Y.Z  The release to install (BEAKR_VERSION; default: the latest)
  --dir DIR        Where the program goes (BEAKR_INSTALL_DIR; default: ~/.local/bin)
  --no-setup       Only install the program

BEAKR_RELEASES_URL names a mirror of the releases. Where no binary fits, Cargo builds one.
EOF
}

say() { printf '%s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null 2>&1; }

fail() {
  say "Error: $1"
  [ $# -lt 2 ] || say "To fix: $2"
  exit 1
}

# download PATH FILE
download() {
  if has curl; then
    curl --fail --silent --show-error --location --proto-redir =https --retry 2 --output "$2" "$releases/$1"
  elif has wget; then
    wget -q -O "$2" "$releases/$1"
  else
    fail "Neither curl nor wget is installed." "install one of them"
  fi || fail "Cannot download $1." "check the version and your connection"
}

sha256() {
  if has sha256sum; then
    sha256sum <"$1"
  elif has shasum; then
    shasum -a 256 <"$1"
  else
    fail "Neither sha256sum nor shasum is installed, so the download cannot be checked." "install one of them"
  fi
}

# The file name of this machine's binary.
asset() {
  case $(uname -m) in
    x86_64 | amd64) arch=x86_64 ;;
    aarch64 | arm64) arch=aarch64 ;;
    *) arch=other ;;
  esac
  case $(uname -s) in
    Linux) echo "beakr-$arch-unknown-linux-musl" ;;
    Darwin) echo "beakr-$arch-apple-darwin" ;;
    MINGW* | MSYS* | CYGWIN*) echo "beakr-$arch-pc-windows-msvc.exe" ;;
    *) echo "beakr-$arch-other" ;;
  esac
}

# build CARGO_INSTALL_ARGUMENTS...
build() {
  has cargo || fail "No binary fits this machine, and Cargo is not installed." "install Rust from https://rustup.rs"
  say "Building beakr from source. This takes some minutes."
  cargo install --locked --root "$work/cargo" "$@" </dev/null || fail "The build failed."
  mv "$work/cargo/bin/$program" "$work/$program"
}

from_release() {
  # The checksums come from the same place as the binary, so the connection is what is trusted.
  printf '%s\n' "$releases" | grep -Eq '^(https://|http://(127\.0\.0\.1|localhost)(:[0-9]+)?(/|$))' ||
    fail "The release address is not usable." "give an https:// address"
  if [ -z "$version" ]; then
    download latest/download/VERSION "$work/VERSION"
    version=$(tr -d '[:space:]' <"$work/VERSION")
  fi
  version=${version#v}
  case $version in
    '' | [!0-9]* | *[!0-9A-Za-z.+-]*) fail "That is not a version." "give one such as 1.2.3" ;;
  esac
  download "download/v$version/SHA256SUMS" "$work/SHA256SUMS"
  expected=$(tr -d '*\r' <"$work/SHA256SUMS" | awk -v name="$name" '$2 == name { print tolower($1); exit }')
  if [ -z "$expected" ]; then
    build --git "${releases%/releases}" --tag "v$version" beakr-cli
    return
  fi
  download "download/v$version/$name" "$work/$program"
  actual=$(sha256 "$work/$program")
  [ "${actual%% *}" = "$expected" ] || fail "$name does not match its checksum, so nothing was changed." "try again later"
}

from_checkout() {
  checkout=$(dirname "$0")
  { [ -f "$0" ] && [ -f "$checkout/cli/Cargo.toml" ]; } ||
    fail "This copy of install.sh has no release address." "use the one attached to a release, or run it in a checkout"
  [ -z "$version" ] || fail "A checkout builds only its own version." "check out the tag v${version#v}"
  build --path "$checkout/cli"
}

main() {
  releases=${BEAKR_RELEASES_URL:-$RELEASES_URL}
  releases=${releases%/}
  version=${BEAKR_VERSION:-}
  dir=${BEAKR_INSTALL_DIR:-$HOME/.local/bin}
  setup=yes
  # Our own options are taken out, and the rest go round to the back, in order, for `setup`.
  left=$#
  while [ "$left" -gt 0 ]; do
    word=$1
    shift
    left=$((left - 1))
    case $word in
      --version | --dir)
        [ "$left" -gt 0 ] || fail "$word needs a value."
        word=$word=$1
        shift
        left=$((left - 1))
        ;;
    esac
    case $word in
      --version=*) version=${word#*=} ;;
      --dir=*) dir=${word#*=} ;;
      --no-setup) setup= ;;
      --help | -h) usage && return ;;
      *) set -- "$@" "$word" ;;
    esac
  done

  name=$(asset)
  case $name in *.exe) program=beakr.exe ;; *) program=beakr ;; esac
  # The work is done beside the program, because a rename is atomic only within one file system.
  { mkdir -p "$dir" && dir=$(cd "$dir" && pwd) && work=$(mktemp -d "$dir/.beakr-XXXXXX"); } ||
    fail "Cannot write to $dir." "choose another folder with --dir"
  trap 'rm -rf "$work"' EXIT
  trap 'exit 130' HUP INT TERM

  if [ -n "$releases" ]; then from_release; else from_checkout; fi
  chmod 755 "$work/$program"
  installed=$("$work/$program" --version </dev/null) || fail "The program does not run here, so nothing was changed."
  mv -f "$work/$program" "$dir/$program"
  say "Installed $installed as $dir/$program."
  case :$PATH: in *:"$dir":*) ;; *) say "$dir is not on your PATH. Add it in your shell's profile." ;; esac

  [ -n "$setup" ] || return 0
  # When this script is piped to sh, standard input is the script, so questions need the terminal itself.
  if [ -t 2 ] && (: </dev/tty) 2>/dev/null; then input=/dev/tty; else input=/dev/null; fi
  "$dir/$program" setup "$@" <"$input"
}

main "$@"
