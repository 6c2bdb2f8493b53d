#!/usr/bin/env bash
# Runs the release binary beside curl, the Python client and progenitor, and writes the table in
# docs/performance.md. It needs Linux, GNU time, curl, openssl, npm and Python 3, and a machine that is otherwise idle.
# Usage: scripts/bench.sh [call|https|help|mcp|hook|upload|rows|generate|emitted|run]...   (a part is printed, not written)
set -euo pipefail
cd "$(dirname "$0")/.."

mkdir -p "${CARGO_TARGET_DIR:-target}"
target=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)
peers=$target/bench

if [ -z "${BEAKR_BIN:-}" ]; then
  cargo build --release --locked -p beakr-cli -p beakr-codegen --features beakr-codegen/cli
fi
export BEAKR_BIN=${BEAKR_BIN:-$target/release/beakr}
export BEAKR_CODEGEN_BIN=${BEAKR_CODEGEN_BIN:-$target/release/beakr-codegen}
export PYTHON_CLIENT_BIN=$peers/python/bin/beakr PROGENITOR_BIN=$peers/progenitor/bin/cargo-progenitor
CURL_BIN=$(command -v curl)
export CURL_BIN

if [ ! -x "$PYTHON_CLIENT_BIN" ]; then
  python3 -m venv "$peers/python"
  "$peers/python/bin/pip" install --quiet beakr-cli==0.3.3
fi
if [[ ! -x $PROGENITOR_BIN && ($# -eq 0 || " $* " == *" generate "*) ]]; then
  cargo install --locked --root "$peers/progenitor" --version '^0.15' cargo-progenitor
fi
if [ -z "${OXIDE_CONTRACT:-}" ] && [ -f ../shared/third-party/oxide.json ]; then
  export OXIDE_CONTRACT=$PWD/../shared/third-party/oxide.json
fi

if [[ $# -eq 0 || " $* " == *" emitted "* || " $* " == *" run "* ]]; then
  export EMITTED_CONTRACT=$peers/package/generated/api.github.com.json MCP2CLI_BIN=$peers/mcp2cli/bin/mcp2cli
  [ -x "$MCP2CLI_BIN" ] || { python3 -m venv "$peers/mcp2cli" && "$peers/mcp2cli/bin/pip" install --quiet mcp2cli==3.8.0; }
  [ -f "$EMITTED_CONTRACT" ] ||
    (cd "$peers" && tar -xzf "$(npm pack --silent @octokit/openapi@24.0.0)" package/generated/api.github.com.json)
fi

if [[ $# -eq 0 || " $* " == *" emitted "* ]]; then
  export FASTMCP_PYTHON=$peers/fastmcp/bin/python
  [ -x "$peers/fastmcp/bin/fastmcp" ] || { python3 -m venv "$peers/fastmcp" && "$peers/fastmcp/bin/pip" install --quiet fastmcp==4.2.11; }
  if [ -z "${EMITTED_BIN:-}" ]; then
    "$BEAKR_CODEGEN_BIN" emit --contract "$EMITTED_CONTRACT" --out "$peers/hub" --cli hub 2>"$peers/hub.log"
    TIMEFORMAT="Building the program from GitHub's document took %0R s."
    time cargo build --quiet --release --features cli --manifest-path "$peers/hub/Cargo.toml" --target-dir "$target"
  fi
  export EMITTED_BIN=${EMITTED_BIN:-$target/release/hub}
fi

cargo build --quiet --locked --workspace --all-targets
"$target/debug/speed" "$@" | tee "$peers/table.md"
[ $# -eq 0 ] || exit 0

awk -v table="$peers/table.md" '
  /<!-- end of the table -->/ { inside = 0 }
  !inside { print }
  /<!-- scripts\/bench.sh writes this table -->/ { inside = 1; print ""; while ((getline row < table) > 0) print row; print "" }
' docs/performance.md >"$peers/performance.md"
mv "$peers/performance.md" docs/performance.md
