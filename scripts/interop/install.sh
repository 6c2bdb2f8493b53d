#!/bin/sh
# Publishes the real binary as the release workflow does, on Python's web server, then installs and updates it.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
[ "$(uname -s)" = Linux ] || { echo "Skipped: this publishes a Linux binary." && exit; }
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT

: >"$work/log"
python3 -u -m http.server 0 --bind 127.0.0.1 --directory "$work" >"$work/log" 2>&1 &
server=$!
until port=$(grep -Eo 'port [0-9]+' "$work/log"); do
  kill -0 "$server"
  sleep 0.1
done
url=http://127.0.0.1:${port#port }/releases

version=$("$BEAKR_BIN" --version | cut -d ' ' -f 2)
release=$work/releases/download/v$version
mkdir -p "$release" "$work/releases/latest" "$work/home"
cp "$BEAKR_BIN" "$release/beakr-$(uname -m)-unknown-linux-musl"
"$root/scripts/release-files.sh" "$release" "$version" "$url"
ln -s "$release" "$work/releases/latest/download"

cd "$work"
scratch() { env -i HOME="$work/home" BEAKR_NO_KEYRING=1 "$@"; }
curl --fail --silent --noproxy '*' "$url/latest/download/install.sh" | scratch PATH="$PATH" sh -s -- --no-setup
scratch PATH="$work/home" BEAKR_RELEASES_URL="$url" home/.local/bin/beakr update --force --json | tee outcome
grep -Eq '"updated": ?true' outcome
grep -Eq '"refreshed": ?true' outcome
cmp "$BEAKR_BIN" home/.local/bin/beakr
echo "install.sh and update installed beakr $version."
