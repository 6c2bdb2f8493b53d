#!/usr/bin/env bash
# Does the job of each screen of `beakr web` in headless Chromium, with a scratch home, in a network namespace that has
# only loopback.
#
# CHROMIUM names the browser if `chromium` is not on the PATH. SHOTS=FOLDER saves a picture of each screen there.
set -euo pipefail
cd "$(dirname "$0")/../.."
: "${BEAKR_BIN:?run this through scripts/interop.sh}"

if ! chromium=$(command -v "${CHROMIUM:-chromium}") || ! hash ip unshare 2>/dev/null; then
  echo "This needs Linux, with Chromium, ip and unshare: apt-get install chromium iproute2 util-linux" >&2
  exit 1
fi

package=playwright-core@1.64.1
tools=$PWD/target/interop/web
if [ "$(cat "$tools/installed" 2>/dev/null)" != "$package" ]; then
  mkdir -p "$tools"
  npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$tools" "$package"
  echo "$package" >"$tools/installed"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' - \
  env -i PATH=/usr/bin:/bin "HOME=$scratch" "TMPDIR=$scratch" "TOOLS=$tools" "BEAKR_BIN=$BEAKR_BIN" "CHROMIUM=$chromium" \
  "SHOTS=${SHOTS:-}" "$(node -p process.execPath)" --test-reporter=spec scripts/interop/web/checks.mjs
