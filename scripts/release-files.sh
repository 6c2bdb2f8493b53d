#!/bin/sh
# Adds VERSION, install.sh and SHA256SUMS to a folder of binaries, which makes it a release.
#
#   scripts/release-files.sh DIR VERSION RELEASES_URL
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
cd "$1"
echo "$2" >VERSION
awk -v url="$3" '$0 == "RELEASES_URL=\"\"" { $0 = "RELEASES_URL=\"" url "\""; found = 1 } 1; END { exit !found }' \
  "$root/install.sh" >install.sh
sha256sum beakr-* install.sh >SHA256SUMS
