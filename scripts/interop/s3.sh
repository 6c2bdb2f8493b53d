#!/usr/bin/env bash
# Sends parts and whole files to presigned URLs of moto, an independent S3 server, and fetches them back.
set -euo pipefail
cd "$(dirname "$0")/../.."
: "${BEAKR_BIN:?run this through scripts/interop.sh}"

packages=('moto[s3]==5.2.7' flask==3.1.3 flask-cors==6.0.5)
tools=$PWD/target/interop/s3
if [ "$(cat "$tools/installed" 2>/dev/null)" != "${packages[*]}" ]; then
  python3 -m venv "$tools/venv"
  "$tools/venv/bin/pip" install --quiet --disable-pip-version-check "${packages[@]}"
  echo "${packages[*]}" >"$tools/installed"
fi

check=$PWD/scripts/interop/s3/check.py
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
env -i "HOME=$scratch" "BEAKR_HOME=$scratch/state" BEAKR_NO_KEYRING=1 BEAKR_NO_UPDATE_CHECK=1 \
  AWS_EC2_METADATA_DISABLED=true "$tools/venv/bin/python" -B "$check" "$BEAKR_BIN"
