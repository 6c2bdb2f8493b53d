#!/usr/bin/env bash
# Times the MCP server against a loopback stand-in for the API: start to tool list, the same with an API that never
# answers, and what a call adds to the bare request. Usage: scripts/bench/mcp.sh [STARTS [CALLS]]
set -euo pipefail
cd "$(dirname "$0")/../.."

if [ -z "${BEAKR_BIN:-}" ]; then
  cargo build --release --locked -p beakr-cli
  export BEAKR_BIN=$PWD/target/release/beakr
fi
exec node scripts/bench/mcp.mjs "${1:-50}" "${2:-2000}"
